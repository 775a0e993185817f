#pragma once

#include <flamegpu/api/matrix.hpp>

#include <functional>

namespace flag::cli {

// A square matrix, known by its 1-norm and by solves with it.
struct Invertible {
  double norm = 0;
  std::function<void(const View& X)> solve{}, solve_adjoint{};  // X := A⁻¹ X, and X := A⁻ᴴ X
};

// An estimate of 1 / (‖A‖₁ ‖A⁻¹‖₁) from a few solves, which is never too small. It is 0 if they overflow.
double reciprocal_condition(const Invertible& A, Type type, Dim n, Device device);

}  // namespace flag::cli
