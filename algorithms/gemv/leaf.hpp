// One device's local part of GEMV, SYMV or HEMV on a spread matrix.
#pragma once

#include <flamegpu/api/call.hpp>

namespace flag::algorithms {

// The columns of A's rectangle that a device holds. The numbers are those of FLAG_Share_args.
struct LocalPart {
  View held;
  Dim origin, block, period;
};

// Whether A's back end has a routine for local parts.
bool takes_local_parts(const View& A);

// For a call on the left side, whose vectors and scalars lie on the part's device. False if the routine
// declines.
bool multiply_local_part(const Call& call, const LocalPart& part);

}  // namespace flag::algorithms
