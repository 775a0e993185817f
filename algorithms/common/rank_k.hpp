// HERK and SYRK, which differ only in whether the second factor is conjugated.
#pragma once

#include "product.hpp"

namespace flag::algorithms {

template <bool Hermitian>
struct RankK {
  static void update(const Scalar& alpha, const View& A, const View& C, const Plan& plan = {}, Site site = {}) {
    (Hermitian ? herk : syrk)(alpha, A, 1, C, plan, site);
  }
  static View flipped(const View& A) { return Hermitian ? adjoint(A) : transpose(A); }

  static void by_triangle(Scalar alpha, Rows A, Quadrants C) {
    update(alpha, A.T, lower(C.TL));
    gemm(alpha, A.B, flipped(A.T), 1, C.BL);
    update(alpha, A.B, lower(C.BR));
  }

  static void by_inner_dimension(Scalar alpha, Columns A, View C) {
    update(alpha, A.L, C);
    update(alpha, A.R, C);
  }

  // The loops compute C := alpha A A' + Ĉ on the lower triangle, where ' is the adjoint or the transpose. Each has a
  // twin that runs backwards. A part that an invariant does not mention is as it was.
  template <Direction Way>
  static void by_rows(Scalar alpha, View A, View C, Plan plan) {
    for (auto [a, c] : sweep(rows(A), diagonal(C), Way, plan.block())) {
      auto [A0, A1, A2] = a;
      auto [C00, C01, C02, C10, C11, C12, C20, C21, C22] = c;
      gemm(alpha, A1, flipped(A0), 1, C10);  // C10 := C10 + α A1 A0'
      update(alpha, A1, C11, plan.inner());  // C11 := C11 + α A1 A1'
    }
  }

  template <Direction Way>
  static void by_columns(Scalar alpha, View A, View C, Plan plan) {
    for (auto [a, c] : sweep(rows(A), diagonal(C), Way, plan.block())) {
      auto [A0, A1, A2] = a;
      auto [C00, C01, C02, C10, C11, C12, C20, C21, C22] = c;
      gemm(alpha, A2, flipped(A1), 1, C21);  // C21 := C21 + α A2 A1'
      update(alpha, A1, C11, plan.inner());  // C11 := C11 + α A1 A1'
    }
  }

  template <Direction Way>
  static void by_updates(Scalar alpha, View A, View C, Plan plan) {
    for (auto [A0, A1, A2] : sweep(columns(A), Way, plan.block())) {
      update(alpha, A1, C, plan.inner());  // C := C + α A1 A1'
    }
  }

  // With blocks of 1, the same calls are the dot, matrix-vector and rank-1 products of the unblocked loops.
  template <auto Blocked>
  static void unblocked(Scalar alpha, View A, View C) {
    Blocked(alpha, A, C, Plan().with_default_block(1));
  }

  static std::vector<Variant> variants() {
    const std::string prime = Hermitian ? "ᴴ" : "ᵀ";
    const std::string top = "CTL = ĈTL + α AT AT" + prime;
    const std::string beside = "CBL = ĈBL + α AB AT" + prime;
    const std::string bottom = "CBR = ĈBR + α AB AB" + prime;
    std::vector<Variant> list;
    add<by_rows<forward>>(list, top);
    add<by_columns<forward>>(list, top + ", " + beside);
    add<by_columns<backward>>(list, bottom);
    add<by_rows<backward>>(list, beside + ", " + bottom);
    add<by_updates<forward>>(list, "C = Ĉ + α AL AL" + prime);
    add<by_updates<backward>>(list, "C = Ĉ + α AR AR" + prime);
    std::ranges::sort(list, {}, [](const Variant& each) { return std::pair(each.name.size(), each.name); });
    return list;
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
            .reduce = flip_if_upper<1, flipped>,
            .leaf = Hermitian ? backend::herk : backend::syrk,
            .pmes = {{"n", by_triangle}, {"k", by_inner_dimension}},
            .variants = variants(),
            .flops = flops_of("nnk", 2),
            .residual = residual,
            .settings = product_settings(),
            .kind = Operation::Kind::matrix_matrix,
            .notation = Hermitian ? "β C + α A Aᴴ" : "β C + α A Aᵀ",
            .peer = {name}};
  }

 private:
  template <auto Blocked>
  static void add(std::vector<Variant>& list, const std::string& invariant) {
    const std::string name = "var" + std::to_string(list.size() / 2 + 1);
    list.push_back({name, Blocked, invariant});
    list.push_back({"unb_" + name, unblocked<Blocked>, invariant});
  }
};

}  // namespace flag::algorithms
