#include "../common/vector_operations.hpp"

namespace flag::algorithms {
namespace {

void pme(Rows x, Rows y, View rho) {
  submit_to("dot", {x.T, y.T, rho});
  submit_to("dot", {x.B, y.B, rho});
}

bool leaf(const Call& call) {
  const auto [x, y, rho, none] = reduced(call).operands;
  dots(1, x, y, 1, rho, call.site);
  return true;
}

double residual(const Call& before, const Call& after) {
  const auto [x, y, rho, none] = reduced(before).operands;
  return product_residual(1, transpose(y), x, 1, rho, after.operands[2]);
}

}  // namespace

Operation define_dot() {
  return {.name = "dot",
          .summary = "dot product, r := xᵀ y + r",
          .parameters = {{'x', Access::read, 'n', '1'}, {'y', Access::read, 'n', '1'}, {'r', Access::update, '1', '1'}},
          .leaf = leaf,
          .pmes = {{"n", pme}},
          .flops = flops_of("n"),
          .residual = residual,
          .notation = "r + xᵀ y",
          .syntax = "dots(1, x, y, 1, r);"};
}

}  // namespace flag::algorithms
