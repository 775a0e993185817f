// The single edits that might mend a loop.
#pragma once

#include <flamegpu/derive/trial.hpp>

namespace flag::derive {

// The likeliest mistakes come first.
std::vector<Edit> candidate_edits(const Trial& failed, const Derivation& derivation);

}  // namespace flag::derive
