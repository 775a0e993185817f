// Assigns each task to a stream. The sooner a factorization needs a task, the more urgent its stream.
#pragma once

#include <flamegpu/tasks/gpu/streams.hpp>
#include <flamegpu/tasks/graph.hpp>

namespace flag::tasks {

// The class for each task, if the tasks are issued in program order on the given devices.
std::vector<StreamClass> stream_classes_of(const Graph& graph, std::span<const Device> devices, Dim tile);

// Random classes, for a shuffled graph. Streams run at their own pace, so the tasks run in a random legal order.
std::vector<StreamClass> random_stream_classes(const Graph& graph);

}  // namespace flag::tasks
