// Which plans may take the place of an operation's default.
#pragma once

#include <flamegpu/api/operation.hpp>

namespace flag::tune {

// A call with no plan must stay as stable as it was, and choose the same pivots. The loops that a PME gives do, unless
// the operation has `errors` that tell them apart, as Gram-Schmidt has. Any other is tried on an ill-conditioned
// matrix.
bool is_as_stable_as_default(const Operation& operation, const Plan& plan);

}  // namespace flag::tune
