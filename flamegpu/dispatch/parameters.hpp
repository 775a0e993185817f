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
  auto [rows, cols] = parameter.shape(call);
  for (Dim* size : {&rows, &cols}) *size = *size == Parameter::Shape::any ? *size : std::max<Dim>(*size, 0);
  return call.side == left ? Parameter::Shape{rows, cols} : Parameter::Shape{cols, rows};
}

inline bool has_beta(const Operation& operation) { return operation.scalars >= Scalars::alpha_beta; }
inline bool names_leaf(const Plan& plan) { return plan.is_default() || plan.variant() == "leaf"; }

const Variant* find_variant(const Operation& operation, std::string_view name);
// The first variant that takes a block size, or the first that takes none. Failing that, the first of all, or null.
const Variant* first_variant(const Operation& operation, bool blocked);

// Makes the operation's `check` enforce its types and constraints too. Throws if those make no sense.
void add_domain_check(Operation& operation, const Site& site);

// The numbers that a plan's settings stand for. Throws if the operation lacks a setting or a value.
FLAG_Tuning tuning_of(const Operation& operation, const Plan& plan, const Site& site);

}  // namespace flag::core
