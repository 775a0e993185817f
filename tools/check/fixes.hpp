// The single edits that might fix a loop.
#pragma once

#include "tools/check/trial.hpp"

namespace flag::tools::loops {

// Edits to the statements that a failed trial recorded, with those for the likeliest mistakes first.
std::vector<Edit> candidate_edits(const Trial& failed);

}  // namespace flag::tools::loops
