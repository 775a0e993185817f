// One device's share of GEMV, SYMV or HEMV on a spread matrix.
#pragma once

#include <flamegpu/api/call.hpp>

namespace flag::core {

// The columns of A's rectangle that a device holds. The numbers are those of FLAG_Share_args.
struct Share {
  View held;
  Dim origin, block, period;
};

// Whether it is one of the three, and its back end has a routine for shares.
bool takes_shares(const Call& call);

// For such a call, on the left side, whose vectors and scalars lie on the share's device. False if the routine
// declines.
bool multiply_share(const Call& call, const Share& share);

}  // namespace flag::core
