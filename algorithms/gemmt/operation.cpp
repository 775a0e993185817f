#include "../common/product.hpp"

namespace flag {
namespace algorithms {
namespace {

void by_triangle(Scalar alpha, Rows A, Columns B, Quadrants C) {
  gemmt(alpha, A.T, B.L, 1, lower(C.TL));
  gemm(alpha, A.B, B.L, 1, C.BL);
  gemmt(alpha, A.B, B.R, 1, lower(C.BR));
}

void by_inner_dimension(Scalar alpha, Columns A, Rows B, View C) {
  gemmt(alpha, A.L, B.T, 1, C);
  gemmt(alpha, A.R, B.B, 1, C);
}

// The upper triangle of A B is the lower one of Bᵀ Aᵀ.
void reduce(Call& call) {
  auto& [A, B, C, none] = call.operands;
  if (C.is(View::upper)) std::tie(A, B, C) = std::tuple(transpose(B), transpose(A), transpose(C));
}

double residual(const Call& before, const Call& after) {
  const auto [A, B, C, none] = reduced(before).operands;
  return product_residual(before.alpha, A, B, before.beta, C, reduced(after).operands[2]);
}

Dim with_blas(const Call& call, Lapack& lapack) {
  const auto& [A, B, C, none] = call.operands;
  return lapack("gemmt", Lapack::uplo(C), Lapack::trans(A), Lapack::trans(B), C.length(), A.width(), number(call.alpha),
                A, Lapack::ld(A), B, Lapack::ld(B), number(call.beta), C, Lapack::ld(C));
}

}  // namespace

bool gemmt_leaf(const Call& call);
std::vector<Variant> gemmt_variants();

Operation define_gemmt() {
  return {.name = "gemmt",
          .summary = "matrix product into one triangle, C := α A B + β C",
          .parameters = {{'A', Access::read, 'n', 'k'},
                         {'B', Access::read, 'k', 'n'},
                         {'C', Access::update, 'n', 'n', Structure::symmetric}},
          .scalars = Scalars::alpha_beta,
          .reduce = reduce,
          .leaf = gemmt_leaf,
          .pmes = {{"n", by_triangle}, {"k", by_inner_dimension}},
          .variants = gemmt_variants(),
          .flops = flops_of("nnk", 2),
          .residual = residual,
          .kind = Operation::Kind::matrix_matrix,
          .notation = "β C + α A B",
          .peer = {.routine = "gemmt", .lapack = with_blas}};
}

}  // namespace algorithms

void gemmt(const Scalar& alpha, const View& A, const View& B, const Scalar& beta, const View& C, const Plan& plan,
           Site site) {
  static const Operation& self = library_operation("gemmt");
  submit({&self, {A, B, C}, alpha, beta, left, plan, site.in("gemmt")});
}

}  // namespace flag
