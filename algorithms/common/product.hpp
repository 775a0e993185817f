// What the products share.
#pragma once

#include "definitions.hpp"

namespace flag::algorithms {

inline std::complex<double> number(const Scalar& scalar) {
  return scalar.is_view() ? value_of(scalar.view()) : scalar.value();
}

// Of GEMM and the rank-k updates. A GPU takes the kernel that comes nearest.
inline std::vector<Setting> product_settings() {
  return {{"rows", "rows of C that a GPU's thread block takes", {"32", "64", "128"}},
          {"columns", "columns of C that it takes", {"32", "64", "128"}}};
}

// Whether a leaf may take a full square of workspace for the triangle A. A GPU prefers fewer, larger calls.
inline bool fits_square_workspace(const View& A) { return A.length() <= (A.device().on_host() ? 128 : 512); }

// The full Hermitian or symmetric matrix that a lower triangle stands for.
inline Matrix filled(const View& A, bool hermitian) {
  Matrix full(A.type(), A.length(), A.width(), A.device());
  copy(A, lower(full));
  hermitian ? hermitianize(lower(full)) : symmetrize(lower(full));
  return full;
}

// ‖alpha A B + beta C − result‖ / ((|alpha| ‖A‖ ‖B‖ + |beta| ‖C‖) ε), on the triangle that C names, if any.
// It forms the transposed product, so that it does not repeat the steps of the routine that it checks.
inline double product_residual(const Scalar& alpha, const View& A, const View& B, const Scalar& beta, const View& C,
                               const View& result) {
  const Matrix storage = copy_of(transpose(C));
  const View error = transpose(storage).with(C.object().flags & View::triangle);
  const auto weight = [](const Scalar& factor, double norm) {
    return number(factor) == 0.0 ? 0 : std::abs(number(factor)) * norm;
  };
  const double scale = weight(alpha, norm1(A) * norm1(B)) + weight(beta, norm1(error));
  gemm(alpha, A, B, beta, general(error));
  axpy(-1, result, error);
  return scaled_norm(error, scale);
}

// ‖alpha B − L X‖ / (‖L‖ ‖X‖ ε), for TRSM and TRSV.
inline double triangular_solve_residual(const Call& before, const Call& after) {
  const Call given = reduced(before);
  const Matrix L = copy_of(given.operands[0]);
  const Matrix error = copy_of(given.operands[1]);
  const Matrix X = copy_of(reduced(after).operands[1]);
  if (number(given.alpha) == 0.0) return scaled_norm(X, 0);
  gemm(-1, L, X, given.alpha, error);
  return scaled_norm(error, norm1(L) * norm1(X));
}

// Of TRMM and TRMV.
inline double triangular_product_residual(const Call& before, const Call& after) {
  const Call given = reduced(before);
  const Matrix B = copy_of(given.operands[1]);
  return product_residual(given.alpha, copy_of(given.operands[0]), B, 0, B, reduced(after).operands[1]);
}

}  // namespace flag::algorithms
