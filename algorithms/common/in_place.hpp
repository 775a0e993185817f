// What the operations on one triangle, in place, share.
#pragma once

#include "triangular.hpp"

namespace flag::algorithms {

// Each of these operations commutes with transposition, and the transpose of an upper triangle is a lower one.
inline void transpose_if_upper(Call& call) {
  if (View& A = call.operands[0]; A.is(View::upper)) A = transpose(A);
}

[[noreturn]] inline void reject_operand(const Call& call, const std::string& why) {
  const View& A = call.operands[0];
  throw Error(FLAG_ERROR_ARGUMENT, call.site.in(call.operation->name.c_str()),
              "A (" + std::to_string(A.length()) + " x " + std::to_string(A.width()) + ") " + why);
}

// Pivots are counted in the order of the storage.
inline void reject_reversed(const Call& call) {
  const View& A = call.operands[0];
  if (A.is(View::reversed) && A.length() > 1) reject_operand(call, "is a reversed view; factor a copy of it");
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
