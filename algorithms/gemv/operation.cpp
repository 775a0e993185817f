#include "../common/blas_leaf.hpp"
#include "../common/matrix_vector.hpp"

namespace flag {
namespace algorithms {
namespace {

void by_rows(Scalar alpha, Rows A, View x, Rows y) {
  gemv(alpha, A.T, x, 1, y.T);
  gemv(alpha, A.B, x, 1, y.B);
}

void by_columns(Scalar alpha, Columns A, Rows x, View y) {
  gemv(alpha, A.L, x.T, 1, y);
  gemv(alpha, A.R, x.B, 1, y);
}

bool leaf(const Call& call) { return backend::gemv(call) || offer_gemm(call, false); }

}  // namespace

std::vector<Variant> gemv_variants();

Operation define_gemv() {
  return {.name = "gemv",
          .summary = "matrix times vector, y := α A x + β y",
          .parameters = {{'A', Access::read, 'm', 'n'}, {'x', Access::read, 'n', '1'}, {'y', Access::update, 'm', '1'}},
          .scalars = Scalars::alpha_beta,
          .leaf = leaf,
          .pmes = {{"m", by_rows}, {"n", by_columns}},
          .variants = gemv_variants(),
          .flops = flops_of("mn"),
          .residual = matrix_vector_residual,
          .bytes = matrix_vector_bytes,
          .settings = matrix_vector_settings(),
          .spread_leaf = multiply_spread,
          .kind = Operation::Kind::matrix_vector,
          .notation = "β y + α A x",
          .peer = {"gemv"}};
}

}  // namespace algorithms

void gemv(const Scalar& alpha, const View& A, const View& x, const Scalar& beta, const View& y, const Plan& plan,
          Site site) {
  static const Operation& self = library_operation("gemv");
  algorithms::submit_product(self, alpha, A, x, beta, y, plan, site);
}

}  // namespace flag
