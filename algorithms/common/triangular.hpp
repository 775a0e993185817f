// What TRSM and TRMM share.
#pragma once

#include "checks.hpp"

namespace flag::algorithms {

inline std::vector<Parameter> triangular_parameters() {
  return {{'A', Access::read, 'm', 'm', Structure::triangular}, {'B', Access::update, 'm', 'n'}};
}

// An upper triangle, read from its last row and column, is a lower one.
inline void reduce_to_lower(Call& call) {
  if (!call.operands[0].is(View::upper)) return;
  call.operands[0] = reverse(call.operands[0]);
  call.operands[1] = reverse_rows(call.operands[1]);
}

inline double triangular_flops(const Call& call) {
  return multiply_adds(call, std::pow(extent(call, 'm'), 2) * static_cast<double>(extent(call, 'n')) / 2);
}

}  // namespace flag::algorithms
