#include "../common/product.hpp"

namespace flag {
namespace algorithms {
namespace {

void by_triangle(Quadrants L, Rows B) {
  trmm(left, 1, L.BR, B.B);
  gemm(1, L.BL, B.T, 1, B.B);
  trmm(left, 1, L.TL, B.T);
}

void by_columns(View L, Columns B) {
  trmm(left, 1, L, B.L);
  trmm(left, 1, L, B.R);
}

}  // namespace

std::vector<Variant> trmm_variants();

Operation define_trmm() {
  return {.name = "trmm",
          .summary = "triangular product, B := α A B",
          .parameters = triangular_parameters(),
          .scalars = Scalars::alpha,
          .reduce = reduce_to_lower,
          .leaf = backend::trmm,
          .pmes = {{"m", by_triangle}, {"n", by_columns}},
          .variants = trmm_variants(),
          .flops = flops_of("mmn", 2),
          .residual = triangular_product_residual,
          .operand_names = "LB",
          .kind = Operation::Kind::matrix_matrix,
          .notation = "α A B",
          .syntax = "trmm(side, alpha, A, B)",
          .peer = {"trmm"}};
}

}  // namespace algorithms

void trmm(Side side, const Scalar& alpha, const View& A, const View& B, const Plan& plan, Site site) {
  static const Operation& self = library_operation("trmm");
  submit({.operation = &self, .operands = {A, B}, .alpha = alpha, .side = side, .plan = plan, .site = site.in("trmm")});
}

}  // namespace flag
