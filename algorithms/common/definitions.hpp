// The pieces that the definitions of several operations share.
#pragma once

#include "checks.hpp"

namespace flag::algorithms {

// A new matrix whose elements all have this value.
inline Matrix constant(double value, Type type, Dim m, Dim n, Device device, const Site& site = {}) {
  Matrix C(type, m, n, device, site);
  set(value, C, site);
  return C;
}

// Counts the flops of an operation whose multiply-adds are a product of its dimensions: ("nnk", 2) stands for n² k / 2.
inline core::Hook<double(const Call&)> flops_of(const char* dimensions, double divisor = 1) {
  return [=](const Call& call) {
    double product = 1;
    for (const char dimension : std::string_view(dimensions)) product *= static_cast<double>(extent(call, dimension));
    return multiply_adds(call, product / divisor);
  };
}

// Reduces an operation that stays the same if one of its operands is replaced by its transpose or adjoint, which turns
// an upper triangle into a lower one.
template <std::size_t Operand, View (*Flip)(const View&)>
void flip_if_upper(Call& call) {
  if (View& A = call.operands[Operand]; A.is(View::upper)) A = Flip(A);
}

// Of TRSM and TRMM.
inline std::vector<Parameter> triangular_parameters() {
  return {{'A', Access::read, 'm', 'm', Structure::triangular}, {'B', Access::update, 'm', 'n'}};
}

// Reduces a triangular solve or product. An upper triangle, read from its last row and column, is a lower one.
inline void reduce_to_lower(Call& call) {
  if (!call.operands[0].is(View::upper)) return;
  call.operands[0] = reverse(call.operands[0]);
  call.operands[1] = reverse_rows(call.operands[1]);
}

// ‖I − A X‖ / (n ‖A‖ ‖X‖ ε)
inline double inverse_residual(const View& A, const View& X) {
  const Matrix error(A.type(), A.length(), A.width(), A.device());
  gemm(-1, A, X, 0, error);
  shift_diagonal(1, error);
  return scaled_norm(error, norm1(A) * norm1(X)) / static_cast<double>(std::max<Dim>(A.length(), 1));
}

}  // namespace flag::algorithms
