// The single edits that might mend a loop.
#pragma once

#include "tools/check/trial.hpp"

namespace flag::derive {

// The likeliest mistakes come first.
std::vector<Edit> candidate_edits(const Trial& failed, const Derivation& derivation);

}  // namespace flag::derive
