// Running one task on this rank's back end.
#pragma once

#include <flamegpu/device/queue.hpp>
#include <flamegpu/memory/proxy_call.hpp>

namespace flag::distributed {

// `on_host` says where an operand lies in host memory, or gives a null address if the operand is in its own storage. If
// the back end is a GPU, operands in host memory are copied there and back. Returns the task's status slots, which have
// been read.
std::vector<core::StatusSlot> run_locally(const Call& call, const std::function<core::Place(const View&)>& on_host);

// Lets a worker thread run on all of OpenMP's places. OMP_PROC_BIND would otherwise bind every worker to the first.
void unbind_worker();

}  // namespace flag::distributed
