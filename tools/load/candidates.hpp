// Which of a file's functions may be an operation's loop.
#pragma once

#include <flamegpu/flag.hpp>

#include "tools/load/source_text.hpp"

namespace flag::tools::loops {

// Whether the function takes the operation's operands and then a block size. Nothing if it does not take those.
std::optional<bool> takes_block_size(const SourceText& file, const SourceFunction& function,
                                     const Operation& operation);

// The functions that take the operation's operands. If any of those partitions a matrix, the others are left out.
std::vector<const SourceFunction*> candidates_in(const SourceText& file, const Operation& operation);

}  // namespace flag::tools::loops
