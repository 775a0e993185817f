// SYR2K and HER2K, which differ only in what is conjugated.
#pragma once

#include "product.hpp"

namespace flag::algorithms {

// False if the back end has no routine for the call as it lies, so that its GEMM should do the work.
bool offer_rank_2k(const Call& call, bool conjugates);

template <bool Hermitian>
struct Rank2K {
  static constexpr auto update = Hermitian ? her2k : syr2k;
  static View flipped(const View& A) { return Hermitian ? adjoint(A) : transpose(A); }
  static Scalar second(const Scalar& alpha) { return Hermitian ? conjugate(alpha) : alpha; }

  static void by_triangle(Scalar alpha, Rows A, Rows B, Quadrants C) {
    update(alpha, A.T, B.T, 1, lower(C.TL), {}, {});
    gemm(alpha, A.B, flipped(B.T), 1, C.BL);
    gemm(second(alpha), B.B, flipped(A.T), 1, C.BL);
    update(alpha, A.B, B.B, 1, lower(C.BR), {}, {});
  }

  static void by_inner_dimension(Scalar alpha, Columns A, Columns B, View C) {
    update(alpha, A.L, B.L, 1, C, {}, {});
    update(alpha, A.R, B.R, 1, C, {}, {});
  }

  static void check(const Call& call) {
    const Scalar& beta = call.beta;
    const bool in_memory = beta.is_view() && beta.view().type() != Type::constant;
    if (Hermitian && (in_memory ? is_complex(beta.view().type()) : number(beta).imag() != 0)) {
      throw Error(FLAG_ERROR_TYPE, call.site, "beta is complex, and must be real to keep C Hermitian");
    }
  }

  static bool leaf(const Call& call) {
    if (offer_rank_2k(call, Hermitian)) return true;
    // The second product is the flip of the first, so one square product has all the arithmetic.
    if (!fits_square_workspace(call.operands[2])) return false;
    const Call plain = reduced(call);
    const View& C = plain.operands[2];
    const Matrix W(C.type(), C.length(), C.width(), C.device());
    gemm(plain.alpha, plain.operands[0], flipped(plain.operands[1]), 0, W);
    if (!plain.beta.is(1)) scal(plain.beta, C);
    axpy(1, W, C);
    axpy(1, flipped(W), C);
    if (Hermitian) make_diagonal_real(C);
    return true;
  }

  // The update is the one product (alpha A | alpha' B) (B | A)'.
  static double residual(const Call& before, const Call& after) {
    const Call given = reduced(before);
    const auto beside = [](const Scalar& alpha, const View& A, const Scalar& beta, const View& B) {
      const Dim n = A.length(), k = A.width();
      Matrix both = constant(0, A.type(), n, 2 * k, A.device());
      axpy(alpha, A, both.block(0, 0, n, k));
      axpy(beta, B, both.block(0, k, n, k));
      return both;
    };
    const View &A = given.operands[0], &B = given.operands[1];
    const Matrix C = copy_of(given.operands[2]);
    if (Hermitian) make_diagonal_real(C);
    return product_residual(1, beside(given.alpha, A, second(given.alpha), B), flipped(beside(1, B, 1, A)), given.beta,
                            lower(C), reduced(after).operands[2]);
  }

  static Operation define(const char* name, const char* summary) {
    return {.name = name,
            .summary = summary,
            .parameters = {{'A', Access::read, 'n', 'k'},
                           {'B', Access::read, 'n', 'k'},
                           {'C', Access::update, 'n', 'n', Hermitian ? Structure::hermitian : Structure::symmetric}},
            .scalars = Scalars::alpha_beta,
            .check = check,
            .reduce = flip_if_upper<2, flipped>,
            .leaf = leaf,
            .pmes = {{"n", by_triangle}, {"k", by_inner_dimension}},
            .flops = flops_of("nnk"),
            .residual = residual,
            .kind = Operation::Kind::matrix_matrix,
            .notation = Hermitian ? "β C + α A Bᴴ + ᾱ B Aᴴ" : "β C + α A Bᵀ + α B Aᵀ",
            .peer = {name}};
  }
};

}  // namespace flag::algorithms
