// How a leaf runs as a step: at once on the host, and elsewhere as part of its queue's list, which is one launch.
#pragma once

#include <flamegpu/api/operation.hpp>
#include <flamegpu/device/queue.hpp>
#include <flamegpu/memory/storage.hpp>

namespace flag::core {

inline bool in_batch() { return this_thread().scope.batch != nullptr; }

// Whether a small call should be a step, although its back end has a routine for it. A call that stands alone gains
// nothing by that.
inline bool may_fuse(const Call& call) {
  const ScopeState& scope = this_thread().scope;
  return scope.batch ||
         (checked_storage(call.operands[0]).device.backend()->fuses && (scope.depth > 1 || scope.in_task));
}

// Runs a step on the call's operands, or returns false if the back end takes no such step.
bool run_step(const Call& call, FLAG_Step step);

// Runs the call on copies on the host, for a back end that has no routine for it.
bool run_on_host(const Call& call);

// For a call that is about to reach a routine other than `steps`, in a batch or under a Stop. It throws in a batch, and
// otherwise waits for the Stop's tests and says whether the call must be skipped.
bool is_held_back(const Call& call);

}  // namespace flag::core
