// A FLAME@lab function as a variant. To the tools it is a loop that partitions its operands and writes them directly.
#pragma once

#include "tools/check/check.hpp"
#include "tools/matlab/octave.hpp"

namespace flag::tools::matlab {

// Throws std::invalid_argument if the function does not fit the operation. `folder` is as for Octave, and each run has
// `seconds` of processor time. The operands must be on the host.
Body body_of(const Files& files, const Operation& operation, const std::string& folder, double seconds);
// What the checker needs to know of such a function's signature.
loops::ByValue conventions_of(const loops::SourceText& file, const Operation& operation);

}  // namespace flag::tools::matlab
