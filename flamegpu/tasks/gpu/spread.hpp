// What the executor on GPUs knows of a matrix that stays spread over them.
#pragma once

#include <flamegpu/api/spread.hpp>
#include <flamegpu/tasks/executor.hpp>

namespace flag::blocks {

// For matrices with block columns of `options.tile`, and ordinary ones on `home`.
std::unique_ptr<Executor> on_spread(Device home, const Blocks& options);

// Null unless the checked view's storage is spread over GPUs.
const Spread* layout_of(const View& A);

// The devices of `sibling`'s back end with those numbers. It throws if one is not there, or is named twice.
std::vector<Device> devices_beside(Device sibling, const std::vector<int>& numbers, const Site& site);

}  // namespace flag::blocks
