#pragma once

#include "../common/rank_revealing.hpp"

namespace flag::algorithms {

// The call's tolerance, given the factors in its A.
inline Matrix qr_piv_tolerance(const Call& call) {
  const View& A = call.operands[0];
  return tolerance_for(call, diagonal_of(A), 2 * std::max(A.length(), A.width()));
}

// Writes the call's rank, given the factors in its A.
void find_rank(const Call& call);

std::vector<Variant> qr_piv_variants();

}  // namespace flag::algorithms
