// What the stages read from an operation's definition and from a plan.
#pragma once

#include <flamegpu/api/operation.hpp>

namespace flag::core {

// The letters of an operand's rows and columns, as the caller gave it.
inline std::pair<char, char> dimensions_of(const Parameter& parameter, Side side) {
  return side == left ? std::pair(parameter.rows, parameter.cols) : std::pair(parameter.cols, parameter.rows);
}

// A parameter's shape rule, as it applies to the operand that the caller gave.
inline Parameter::Shape shape_for(const Parameter& parameter, const Call& call) {
  const auto [rows, cols] = parameter.shape(call);
  return call.side == left ? Parameter::Shape{rows, cols} : Parameter::Shape{cols, rows};
}

inline bool has_beta(const Operation& operation) { return operation.scalars >= Scalars::alpha_beta; }
inline bool names_leaf(const Plan& plan) { return plan.is_default() || plan.variant() == "leaf"; }

const Variant* find_variant(const Operation& operation, std::string_view name);

// The numbers that a plan's settings stand for. Throws if the operation lacks a setting or a value.
FLAG_Tuning tuning_of(const Operation& operation, const Plan& plan, const Site& site);

}  // namespace flag::core
