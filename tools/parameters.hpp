// What the tools ask of an operation's parameters.
#pragma once

#include <flamegpu/api/operation.hpp>

#include "tools/reject.hpp"

namespace flag::tools {

// Not a vector, and not an output whose size follows from the others.
inline bool is_matrix(const Parameter& parameter) {
  return parameter.rows != '1' && parameter.cols != '1' && !parameter.shape;
}
inline bool is_input_matrix(const Parameter& parameter) {
  return parameter.access == Access::read && is_matrix(parameter);
}

// One integer, such as a rank.
inline bool is_count(const Parameter& parameter) {
  return parameter.elements == Elements::pivots && parameter.rows == '1' && parameter.cols == '1';
}

inline Side side_named(std::string_view name) {
  if (name != "left" && name != "right") reject("the side is left or right, and not '{}'", name);
  return name == "left" ? left : right;
}

}  // namespace flag::tools
