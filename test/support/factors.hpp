// The reference for LU and QR, in LAPACK's conventions.
#pragma once

#include "support/dense.hpp"

#include <utility>

namespace test {

// L\U, and a column of native pivots.
std::pair<Dense, Dense> pivoted_lu(Dense A);
// P B, or Pᵀ B. Pivots that point outside B are skipped.
Dense swapped(const Dense& pivots, Dense B, bool backward = false);

// U\R, and the whole triangle T.
std::pair<Dense, Dense> householder_qr(Dense A, bool hermitian = false);
// The square Q of U\R and the diagonal of a whole triangle, one reflector at a time.
Dense product_of_reflectors(const Dense& factors, const Dense& T);

}  // namespace test
