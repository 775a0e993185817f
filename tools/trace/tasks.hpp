// What --tile adds to flag trace: a plan's task graph, its timeline, and its predicted times.
#pragma once

#include "cli/tiling.hpp"

namespace flag::cli {

struct TaskRequest {
  Tiling tiling;
  std::string backend;
  std::vector<Dim> workers;

  void declare(Options& options);
  // Throws if the options make no sense together.
  void check() const;
};

// Throws if the graph would be too large to keep. `call` has its plan.
void require_drawable(const Call& call, const Blocks& blocks);

// Runs the call, and gives its figures. With `drawing`, the key of that name has what only the page needs.
Json traced_tasks(const Call& call, const Device& device, const Blocks& blocks, std::span<const Dim> workers,
                  bool drawing);

// One line for each plan, which has those figures under "blocks".
std::string tasks_table(const Json& plans);

}  // namespace flag::cli
