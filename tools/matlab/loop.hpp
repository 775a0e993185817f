// A FLAME@lab function as a variant. To the tools it is a loop that partitions its operands and writes them directly.
#pragma once

#include "tools/matlab/octave.hpp"

namespace flag::tools::matlab {

// Throws std::invalid_argument if the function does not fit the operation. `folder` is as for Octave, and each run has
// `seconds` of processor time. The operands must be on the host.
Body body_of(const Files& files, const Operation& operation, const std::string& folder, double seconds);

}  // namespace flag::tools::matlab
