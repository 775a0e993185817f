// SYMM and HEMM, which differ only in whether the triangle that is not stored is conjugated.
#pragma once

#include "product.hpp"

namespace flag::algorithms {

// False if the back end has no routine for the call as it lies, so that its GEMM should do the work.
bool offer_symm(const Call& call, bool conjugates);

template <bool Hermitian>
struct SymmetricProduct {
  static constexpr auto multiply = Hermitian ? hemm : symm;
  static View flipped(const View& A) { return Hermitian ? adjoint(A) : transpose(A); }

  static void by_triangle(Scalar alpha, Quadrants A, Rows B, Rows C) {
    multiply(left, alpha, lower(A.TL), B.T, 1, C.T, {}, {});
    gemm(alpha, flipped(A.BL), B.B, 1, C.T);
    gemm(alpha, A.BL, B.T, 1, C.B);
    multiply(left, alpha, lower(A.BR), B.B, 1, C.B, {}, {});
  }

  static void by_columns(Scalar alpha, View A, Columns B, Columns C) {
    multiply(left, alpha, A, B.L, 1, C.L, {}, {});
    multiply(left, alpha, A, B.R, 1, C.R, {}, {});
  }

  static bool leaf(const Call& call) {
    if (offer_symm(call, Hermitian)) return true;
    if (!fits_square_workspace(call.operands[0])) return false;
    const Call plain = reduced(call);
    gemm(plain.alpha, filled(plain.operands[0], Hermitian), plain.operands[1], plain.beta, plain.operands[2]);
    return true;
  }

  static double residual(const Call& before, const Call& after) {
    const Call given = reduced(before);
    return product_residual(given.alpha, filled(given.operands[0], Hermitian), given.operands[1], given.beta,
                            given.operands[2], reduced(after).operands[2]);
  }

  static Operation define(const char* name, const char* summary) {
    return {.name = name,
            .summary = summary,
            .parameters = {{'A', Access::read, 'm', 'm', Hermitian ? Structure::hermitian : Structure::symmetric},
                           {'B', Access::read, 'm', 'n'},
                           {'C', Access::update, 'm', 'n'}},
            .scalars = Scalars::alpha_beta,
            .reduce = flip_if_upper<0, flipped>,
            .leaf = leaf,
            .pmes = {{"m", by_triangle}, {"n", by_columns}},
            .flops = flops_of("mmn"),
            .residual = residual,
            .kind = Operation::Kind::matrix_matrix,
            .notation = "β C + α A B",
            .syntax = name + std::string("(side, alpha, A, B, beta, C)"),
            .peer = {name}};
  }
};

}  // namespace flag::algorithms
