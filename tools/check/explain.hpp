// Putting a failed trial into words, and suggesting edits.
#pragma once

#include "tools/check/check.hpp"

namespace flag::tools::loops {

// Describes the first thing that went wrong, with the calls that led to it. `invariant` may be null.
Verdict explain(const Trial& trial, const Invariant* invariant);

// The single edits to the recorded statements that might fix the loop, with those for the likeliest mistakes first.
std::vector<Edit> candidate_edits(const Trial& failed);

// One line of a loop's listing.
struct Line {
  std::string text;
  std::span<const Step> steps;  // those that it stands for
};

// One line for each call, and for each inner loop that works on parts of the blocks.
std::vector<Line> lines_of(std::span<const Step> steps, const Partitioning& blocks);

}  // namespace flag::tools::loops
