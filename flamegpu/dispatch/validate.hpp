#pragma once

#include <flamegpu/api/operation.hpp>

namespace flag::core {

// Throws unless the call is one that its operation can run.
void check_call(const Call& call);

// Submits the call with another scalar, if one needs that: a machine constant's value in the call's precision, or a
// copy of an element that the call overwrites.
std::optional<Dim> submit_with_settled_scalars(const Call& call);

// The letters of an operand's rows and columns, as the caller gave it.
inline std::pair<char, char> dimensions_of(const Parameter& parameter, Side side) {
  return side == left ? std::pair(parameter.rows, parameter.cols) : std::pair(parameter.cols, parameter.rows);
}

inline bool has_beta(const Operation& operation) { return operation.scalars >= Scalars::alpha_beta; }

const Variant* find_variant(const Operation& operation, std::string_view name);

}  // namespace flag::core
