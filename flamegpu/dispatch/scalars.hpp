// What is done about alpha and beta before a call's operation sees them.
#pragma once

#include <flamegpu/dispatch/parameters.hpp>

namespace flag::core {

// Multiplies the call's main output by the factor.
void scale_output(const Call& call, const Scalar& factor);

// The call with numbers in place of the scalars whose values can be read without waiting.
Call with_known_scalars(const Call& call);

// Whether the call only scales its output, because alpha is 0 or an input is empty.
inline bool adds_nothing(const Call& call) {
  const Operation& operation = *call.operation;
  if (operation.scalars < Scalars::alpha) return false;
  return call.alpha.is(0) || std::any_of(call.operands.begin(), call.operands.begin() + operation.parameters.size(),
                                         [](const View& operand) { return operand.empty(); });
}

// Calls `run` with the call's scalars resolved, unless scaling the output is all that there is to do.
inline void unless_trivial(const Call& given, const auto& run) {
  const auto go = [&](const Call& call) {
    adds_nothing(call) ? scale_output(call, has_beta(*call.operation) ? call.beta : 0) : run(call);
  };
  given.alpha.is_view() || given.beta.is_view() ? go(with_known_scalars(given)) : go(given);
}

}  // namespace flag::core
