// A call rewritten, through PMEs, into calls on single blocks. Nothing here computes.
#pragma once

#include "tools/derive/partitioning.hpp"

namespace flag::derive {

// Why a PME is outside the class that loops can be derived from.
class NotDerivable : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The same equation with an output that is neither transposed nor conjugated, and for a product, on the left side.
Call plain(Call call);
bool same_call(const Call& a, const Call& b);

// The plain calls that a PME makes for a reduced call, less the idle ones.
std::vector<Call> steps_of(const Call& call, const Pme& pme, std::span<const Dim> sizes);
// In an order that they can run in. The call's operands must start and end on the edges of `grid`.
std::vector<Call> on_single_blocks(const Call& call, const Partitioning& grid);

// Whether `later` must stay after `earlier`. Two that add into one block need not.
bool depends(const Call& later, const Call& earlier);

}  // namespace flag::derive
