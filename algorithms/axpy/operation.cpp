#include "../common/vector_operations.hpp"

namespace flag::algorithms {
namespace {

void pme(Scalar alpha, Rows x, Rows y) {
  submit_to("axpy", {x.T, y.T}, alpha);
  submit_to("axpy", {x.B, y.B}, alpha);
}

bool leaf(const Call& call) {
  axpy(call.alpha, call.operands[0], call.operands[1], call.site);
  return true;
}

// x is multiplied by a 1 x 1 matrix, so that a GEMM kernel does the checking.
double residual(const Call& before, const Call& after) {
  const auto [x, y, none, nor] = reduced(before).operands;
  return product_residual(before.alpha, x, constant(1, x.type(), 1, 1, x.device()), 1, y, reduced(after).operands[1]);
}

Dim with_blas(const Call& call, Lapack& lapack) {
  const auto& [x, y, none, nor] = call.operands;
  return lapack("axpy", x.length(), number(call.alpha), x, Dim{1}, y, Dim{1});
}

}  // namespace

Operation define_axpy() {
  return {.name = "axpy",
          .summary = "scaled vector addition, y := α x + y",
          .parameters = {{'x', Access::read, 'n', '1'}, {'y', Access::update, 'n', '1'}},
          .scalars = Scalars::any_alpha,
          .leaf = leaf,
          .pmes = {{"n", pme}},
          .flops = flops_of("n"),
          .residual = residual,
          .notation = "y + α x",
          .syntax = "axpy(alpha, x, y);",
          .peer = {.routine = "axpy", .lapack = with_blas}};
}

}  // namespace flag::algorithms
