// Putting a failed trial into words.
#pragma once

#include "tools/check/check.hpp"

namespace flag::derive {

// Those that do not hold what the invariant asks after an iteration. The first is the one to mend first.
std::vector<Cell> wrong_blocks(const Trial& trial, const Invariant& invariant, const Iteration& iteration);

// The first thing that went wrong. `invariant` may be null, and `problem` says what the trial ran on.
Verdict explain(const Trial& trial, const Invariant* invariant, const std::string& problem);

struct Line {
  std::string text;
  Statement statement;
  std::size_t steps = 1;
};

// One line for each call, and for each inner loop that works on parts of the blocks.
std::vector<Line> lines_of(std::span<const Step> steps, const Partitioning& blocks);

}  // namespace flag::derive
