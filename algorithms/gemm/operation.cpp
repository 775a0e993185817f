#include "../common/product.hpp"

namespace flag {
namespace algorithms {
namespace {

void by_rows(Scalar alpha, Rows A, View B, Rows C) {
  gemm(alpha, A.T, B, 1, C.T);
  gemm(alpha, A.B, B, 1, C.B);
}

void by_columns(Scalar alpha, View A, Columns B, Columns C) {
  gemm(alpha, A, B.L, 1, C.L);
  gemm(alpha, A, B.R, 1, C.R);
}

void by_inner_dimension(Scalar alpha, Columns A, Rows B, View C) {
  gemm(alpha, A.L, B.T, 1, C);
  gemm(alpha, A.R, B.B, 1, C);
}

double residual(const Call& before, const Call& after) {
  const Call given = reduced(before);
  return product_residual(given.alpha, given.operands[0], given.operands[1], given.beta, given.operands[2],
                          reduced(after).operands[2]);
}

}  // namespace

std::vector<Variant> gemm_variants();

Operation define_gemm() {
  return {.name = "gemm",
          .summary = "matrix product, C := α A B + β C",
          .parameters = {{'A', Access::read, 'm', 'k'}, {'B', Access::read, 'k', 'n'}, {'C', Access::update, 'm', 'n'}},
          .scalars = Scalars::alpha_beta,
          .leaf = backend::gemm,
          .pmes = {{"m", by_rows}, {"n", by_columns}, {"k", by_inner_dimension}},
          .variants = gemm_variants(),
          .flops = flops_of("mnk"),
          .residual = residual,
          .settings = product_settings(),
          .kind = Operation::Kind::matrix_matrix,
          .notation = "β C + α A B",
          .peer = {"gemm"}};
}

}  // namespace algorithms

void gemm(const Scalar& alpha, const View& A, const View& B, const Scalar& beta, const View& C, const Plan& plan,
          Site site) {
  static const Operation& self = library_operation("gemm");
  submit(
      {.operation = &self, .operands = {A, B, C}, .alpha = alpha, .beta = beta, .plan = plan, .site = site.in("gemm")});
}

}  // namespace flag
