#include "../common/vector_operations.hpp"

namespace flag::algorithms {
namespace {

void by_rows(Scalar alpha, Rows x, View y, Rows A) {
  submit_to("ger", {x.T, y, A.T}, alpha);
  submit_to("ger", {x.B, y, A.B}, alpha);
}

void by_columns(Scalar alpha, View x, Rows y, Columns A) {
  submit_to("ger", {x, y.T, A.L}, alpha);
  submit_to("ger", {x, y.B, A.R}, alpha);
}

bool leaf(const Call& call) {
  const auto [x, y, A, none] = reduced(call).operands;
  ger(call.alpha, x, y, A, call.site);
  return true;
}

double residual(const Call& before, const Call& after) {
  const auto [x, y, A, none] = reduced(before).operands;
  return product_residual(before.alpha, x, transpose(y), 1, A, reduced(after).operands[2]);
}

// A is read and written.
double bytes(const Call& call) {
  const auto m = static_cast<double>(extent(call, 'm')), n = static_cast<double>(extent(call, 'n'));
  return (2 * m * n + m + n) * static_cast<double>(size_of(call.operands[0].type()));
}

Dim with_blas(const Call& call, Lapack& lapack) {
  const auto& [x, y, A, none] = call.operands;
  return lapack(is_complex(A.type()) ? "geru" : "ger", A.length(), A.width(), number(call.alpha), x, Dim{1}, y, Dim{1},
                A, Lapack::ld(A));
}

}  // namespace

Operation define_ger() {
  return {.name = "ger",
          .summary = "rank-1 update, A := α x yᵀ + A",
          .parameters = {{'x', Access::read, 'm', '1'}, {'y', Access::read, 'n', '1'}, {'A', Access::update, 'm', 'n'}},
          .scalars = Scalars::any_alpha,
          .leaf = leaf,
          .pmes = {{"m", by_rows}, {"n", by_columns}},
          .flops = flops_of("mn"),
          .residual = residual,
          .bytes = bytes,
          .kind = Operation::Kind::matrix_vector,
          .notation = "A + α x yᵀ",
          .syntax = "ger(alpha, x, y, A);",
          .peer = {.routine = "ger", .lapack = with_blas}};
}

}  // namespace flag::algorithms
