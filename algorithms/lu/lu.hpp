#pragma once

#include "../common/panel.hpp"

namespace flag::algorithms {

// Brings the columns beyond the pivots from Â to U, once those before them are factored.
inline void finish_columns(const View& A, const View& p) {
  const Dim k = p.length();
  apply_pivots(p, right_of(A, k));
  trsm(left, 1, unit(lower(A.block(0, 0, k, k))), top_of(right_of(A, k), k));
}

std::vector<Variant> lu_variants();

}  // namespace flag::algorithms
