// How near a matrix is to one of lower rank.
#pragma once

#include "linear_system.hpp"

namespace flag::algorithms {

// Products with the computed pseudoinverse of an m x n matrix S, where m >= n. Both work in place on m rows.
struct Inverse {
  std::function<void(const View& B)> apply;          // its first n rows := S⁺ B
  std::function<void(const View& B)> apply_adjoint;  // B := S⁺ᴴ times its first n rows
};

struct Condition {
  double rcond = 0;  // an estimate of 1 / (‖S‖₁ ‖S⁺‖₁)
  // Whether the inverse undoes S where S shrinks vectors most. If not, S is singular or its factors are too rough.
  bool resolved = false;
};

// S is equilibrated, so that no product here leaves the range of its type unless S is singular.
Condition estimate_condition(const View& S, const Inverse& inverse, const Site& site);

}  // namespace flag::algorithms
