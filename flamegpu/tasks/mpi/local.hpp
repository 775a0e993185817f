// Running one task on this rank's back end.
#pragma once

#include <flamegpu/device/queue.hpp>
#include <flamegpu/memory/proxy_call.hpp>

namespace flag::distributed {

// `on_host` says where an operand lies in host memory, or gives a null corner if it is in its own storage. On a GPU the
// others are copied there and back. Returns the watches of the task's pivots, which have been read.
std::vector<core::StatusSlot> run_locally(const Call& call, const std::function<core::Place(const View&)>& on_host);

// For a worker, before each task. OMP_PROC_BIND would tie all workers to OpenMP's first place.
void roam_all_places();

}  // namespace flag::distributed
