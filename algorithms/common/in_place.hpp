// What the operations on one triangle, in place, share.
#pragma once

#include "triangular.hpp"

namespace flag::algorithms {

// Each of these operations commutes with transposition, and the transpose of an upper triangle is a lower one.
inline void transpose_if_upper(Call& call) {
  if (View& A = call.operands[0]; A.is(View::upper)) A = transpose(A);
}

// For n³ / Divisor multiply-adds.
template <int Divisor>
double cubic_flops(const Call& call) {
  return multiply_adds(call, std::pow(extent(call, 'n'), 3) / Divisor);
}

// ‖I − A X‖ / (n ‖A‖ ‖X‖ ε)
inline double inverse_residual(const View& A, const View& X) {
  const Matrix error(A.type(), A.length(), A.width(), A.device());
  gemm(-1, A, X, 0, error);
  shift_diagonal(1, error);
  return scaled_norm(error, norm1(A) * norm1(X)) / static_cast<double>(std::max<Dim>(A.length(), 1));
}

}  // namespace flag::algorithms
