#include "../common/product.hpp"

namespace flag {
namespace algorithms {
namespace {

void by_triangle(Quadrants L, Rows B) {
  trsm(left, 1, L.TL, B.T);
  gemm(-1, L.BL, B.T, 1, B.B);
  trsm(left, 1, L.BR, B.B);
}

void by_columns(View L, Columns B) {
  trsm(left, 1, L, B.L);
  trsm(left, 1, L, B.R);
}

}  // namespace

std::vector<Variant> trsm_variants();

Operation define_trsm() {
  return {.name = "trsm",
          .summary = "triangular solve, B := α A⁻¹ B",
          .parameters = triangular_parameters(),
          .scalars = Scalars::alpha,
          .reduce = reduce_to_lower,
          .leaf = backend::trsm,
          .pmes = {{"m", by_triangle}, {"n", by_columns}},
          .variants = trsm_variants(),
          .flops = flops_of("mmn", 2),
          .residual = triangular_solve_residual,
          .operand_names = "LB",
          .result = "X",
          .kind = Operation::Kind::matrix_matrix,
          .notation = "α A⁻¹ B",
          .syntax = "trsm(side, alpha, A, B)",
          .peer = {"trsm"}};
}

}  // namespace algorithms

void trsm(Side side, const Scalar& alpha, const View& A, const View& B, const Plan& plan, Site site) {
  static const Operation& self = library_operation("trsm");
  submit({.operation = &self, .operands = {A, B}, .alpha = alpha, .side = side, .plan = plan, .site = site.in("trsm")});
}

}  // namespace flag
