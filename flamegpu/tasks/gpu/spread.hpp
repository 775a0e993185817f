// The layout of a matrix that is spread over several GPUs, as their executor sees it.
#pragma once

#include <flamegpu/api/spread.hpp>
#include <flamegpu/tasks/executor.hpp>

namespace flag::tasks {

// The layout of A's storage, or null if that is not spread over GPUs. A must be alive.
const Spread* layout_of(const View& A);

// The devices of `sibling`'s back end with those numbers. It throws if one is not there, or is named twice.
std::vector<Device> devices_beside(Device sibling, const std::vector<int>& numbers, const Site& site);

}  // namespace flag::tasks
