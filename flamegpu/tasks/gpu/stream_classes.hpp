// Which lane each task takes. A task is as urgent as the first factorization that needs it is near.
#pragma once

#include <flamegpu/tasks/gpu/streams.hpp>
#include <flamegpu/tasks/graph.hpp>

namespace flag::blocks {

// For tasks that are issued in program order, each on the device given for it.
std::vector<Role> roles_of(const Graph& graph, std::span<const Device> devices, Dim tile);

// For a shuffled graph. Lanes run at their own pace, so this gives the tasks a random legal order.
std::vector<Role> random_roles(const Graph& graph);

}  // namespace flag::blocks
