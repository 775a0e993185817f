// HERK and SYRK, which differ only in whether the second factor is conjugated.
#pragma once

#include "product.hpp"
#include "rank_k_variants.hpp"

namespace flag::algorithms {

template <bool Hermitian>
struct RankK {
  static constexpr auto update = RankKLoops<Hermitian>::update;
  static constexpr auto flipped = RankKLoops<Hermitian>::flipped;

  static void by_triangle(Scalar alpha, Rows A, Quadrants C) {
    update(alpha, A.T, lower(C.TL), {}, {});
    gemm(alpha, A.B, flipped(A.T), 1, C.BL);
    update(alpha, A.B, lower(C.BR), {}, {});
  }

  static void by_inner_dimension(Scalar alpha, Columns A, View C) {
    update(alpha, A.L, C, {}, {});
    update(alpha, A.R, C, {}, {});
  }

  // The upper triangle of C is the lower one of its flip, which gets the same update.
  static void reduce(Call& call) {
    if (View& C = call.operands[1]; C.is(View::upper)) C = flipped(C);
  }

  static double residual(const Call& before, const Call& after) {
    const Call given = reduced(before);
    const View& A = given.operands[0];
    const Matrix C = copy_of(given.operands[1]);
    if (Hermitian) hermitianize(lower(C));
    return product_residual(given.alpha, A, flipped(A), given.beta, lower(C), reduced(after).operands[1]);
  }

  static Operation define(const char* name, const char* summary) {
    return {.name = name,
            .summary = summary,
            .parameters = {{'A', Access::read, 'n', 'k'},
                           {'C', Access::update, 'n', 'n', Hermitian ? Structure::hermitian : Structure::symmetric}},
            .scalars = Hermitian ? Scalars::real_alpha_beta : Scalars::alpha_beta,
            .reduce = reduce,
            .leaf = Hermitian ? backend::herk : backend::syrk,
            .pmes = {{"n", by_triangle}, {"k", by_inner_dimension}},
            .variants = RankKLoops<Hermitian>::variants(),
            .flops = flops_of("nnk", 2),
            .residual = residual,
            .settings = product_settings(),
            .kind = Operation::Kind::matrix_matrix,
            .notation = Hermitian ? "β C + α A Aᴴ" : "β C + α A Aᵀ",
            .peer = {name}};
  }
};

}  // namespace flag::algorithms
