// The part of a trace that runs by blocks: a plan's task graph, its timeline, and its predicted times.
#pragma once

#include "tools/trace/trace.hpp"

namespace flag::tools::loops {

// Throws if the graph would be too large to keep. `call` has its plan.
void require_drawable(const Call& call, const Blocks& blocks);

// Runs the call by blocks, and gives its figures. What only the page needs is under the key "drawing".
Json traced_tasks(const Call& call, const Blocks& blocks, const TraceOptions& options);

}  // namespace flag::tools::loops
