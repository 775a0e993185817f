// Benchmarks on several ranks, which all make these calls alike. A turn lasts until the slowest rank has finished.
#pragma once

#include "tools/compare/tiling.hpp"
#include "tools/compare/timing.hpp"

namespace flag::compare {

// ScaLAPACK as a peer. It is missing if any rank lacks it.
peers::Peer scalapack_on_all_ranks(int threads);

// One result for each candidate, on random operands of order n or around the given first one. FLAG's candidates run on
// their own tiles and this grid, and a peer on its best block size and grid.
std::vector<Result> benchmark_on_ranks(const Case& setting, Dim n, const std::optional<FromFirstRank>& first,
                                       int grid_rows, std::span<const Candidate> candidates, Schedule schedule);

}  // namespace flag::compare
