// GEMV, SYMV and HEMV on a spread matrix, with one pass of each GPU over all the block columns that it holds.
#pragma once

#include <flamegpu/api/call.hpp>
#include <flamegpu/api/spread.hpp>

namespace flag::blocks {

// For a reduced call whose first operand has that layout. False, with y as it was, if it is not such a product or
// should be cut into tasks.
bool multiply_spread(const Call& call, const Spread& layout);

}  // namespace flag::blocks
