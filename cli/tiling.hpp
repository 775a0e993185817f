// --tile, --devices and --distributed, which make a subcommand run by blocks.
#pragma once

#include "cli/command.hpp"
#include "tools/compare/tiling.hpp"

namespace flag::cli {

struct Tiling : compare::Tiling {
  // With `several`, --tile takes a list.
  void declare(Options& options, bool several = false);
  void declare_distributed(Options& options);
  // Joins the other ranks, if --distributed asks for that.
  void start() const;
};

// Such as "tiles of 256 on devices 0, 1".
std::string describe(const Blocks& blocks);
// Adds the keys `tile` and `devices`, which are null if they were not given.
void add_keys(Json& object, const std::optional<Blocks>& blocks);

// Runs `work` in a scope, which is tiled if there are blocks, and gives the info of what it factors.
Dim by_blocks(const std::optional<Blocks>& blocks, const std::function<void()>& work);

}  // namespace flag::cli
