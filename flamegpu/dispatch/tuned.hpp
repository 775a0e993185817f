// What dispatch needs of the tuning file. tuning/ provides it.
#pragma once

#include <flamegpu/api/tuning.hpp>

#include <atomic>

namespace flag::tuning {

// No entry serves a call with a shorter first operand. It starts at 0, so that the first call reads the file.
extern std::atomic<Dim> shortest_tuned;

inline bool may_apply(const Call& call) {
  return call.operands[0].length() >= shortest_tuned.load(std::memory_order_relaxed);
}

// For a call that has been checked. Null if it should run on the defaults.
const Runner* runner_for(const Call& call);

}  // namespace flag::tuning
