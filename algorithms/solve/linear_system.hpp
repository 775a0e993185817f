// What refinement and the factorizations that use it share.
#pragma once

#include "../common/panel.hpp"

namespace flag::algorithms {

// An operation that does nothing, and is there for its checks. Its first operand, A, has m rows.
inline const Operation* checks_only(Structure structure, char columns, std::vector<Parameter> others) {
  others.insert(others.begin(), {'A', Access::read, 'm', columns, structure});
  return &made_of_calls(helper("solve", std::move(others), [](const Call&) { return true; }));
}

// Throws unless B := A⁻¹ B makes sense.
inline void check_system(const View& A, const View& B, const Site& site) {
  static const Operation* const general = checks_only(Structure::general, 'm', {{'B', Access::update, 'm', 'r'}});
  static const Operation* const hermitian = checks_only(Structure::hermitian, 'm', {{'B', Access::update, 'm', 'r'}});
  submit({.operation = A.is(View::triangle) ? hermitian : general, .operands = {A, B}, .site = site});
}

// Y := alpha A X + beta Y, where a triangle stands for a Hermitian matrix.
inline void multiply(double alpha, const View& A, const View& X, double beta, const View& Y, const Site& site) {
  if (X.width() == 1) return (A.is(View::triangle) ? hemv : gemv)(alpha, A, X, beta, Y, {}, site);
  A.is(View::triangle) ? hemm(left, alpha, A, X, beta, Y, {}, site) : gemm(alpha, A, X, beta, Y, {}, site);
}

// |re| + |im| of each element, which is within √2 of the modulus and needs no square root.
inline Matrix magnitudes(const View& A, const Site& site) {
  const auto absolute = [&](auto part) {
    Matrix M(real_type(A.type()), A.length(), A.width(), A.device(), site);
    part(A, M, site);
    absolute_value(M, site);
    return M;
  };
  Matrix M = absolute(real_part);
  if (is_complex(A.type())) axpy(1, absolute(imag_part), M, site);
  return M;
}

// Keeps a quotient of zeros from being NaN.
inline Matrix min_normal_numbers(Type type, Dim m, Dim n, Device device, const Site& site) {
  return constant(core::min_normal(type), type, m, n, device, site);
}

// The column of alpha times each column sum of the real M. None of them is zero.
inline Matrix column_sums(double alpha, const View& M, const Site& site) {
  Matrix sums = min_normal_numbers(M.type(), M.width(), 1, M.device(), site);
  gemv(alpha, transpose(M), constant(1, M.type(), M.length(), 1, M.device(), site), 1, sums, {}, site);
  return sums;
}

// |A| M for a real M, with no copy of all of A.
Matrix absolute_product(const View& A, const View& M, const Site& site);

// The equations K X = B, for a square K that need not be stored.
struct Equations {
  std::function<void(const View& X, const View& R)> subtract_product;  // R := R − K X
  std::function<Matrix(const View& M)> absolute_product;               // |K| M
  std::function<void(const View& R)> solve_roughly;                    // R := K⁻¹ R
};

// With K = A, which must outlive them.
Equations equations_of(const View& A, std::function<void(const View& R)> solve_roughly, const Site& site);

// B := K⁻¹ B
Refinement refine(const Equations& equations, const View& B, const Site& site);

}  // namespace flag::algorithms
