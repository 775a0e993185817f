// A race on several ranks, which all call this alike. A turn lasts until the slowest rank has finished.
#pragma once

#include <flamegpu/distributed/distributed.hpp>

#include "tools/compare/benchmark.hpp"

namespace flag::compare {

// Makes the problem anew, distributed as asked. A race holds one at a time.
using Deal = std::function<Problem(const distributed::Layout& layout, const Device& device)>;

// One row for each entrant. FLAG's run on their tiles and this grid, and a peer on its best block size and grid.
std::vector<Row> run_on_ranks(Dim n, const Deal& deal, int grid_rows, std::span<const Entrant> entrants,
                              const Schedule& schedule);

}  // namespace flag::compare
