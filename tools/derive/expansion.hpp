// A call rewritten, through PMEs, into calls on single blocks. Nothing here computes.
#pragma once

#include "tools/derive/partitioning.hpp"

namespace flag::tools::loops {

// Why a PME is outside the class that loops can be derived from.
class NotDerivable : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The calls that a PME makes for a reduced call, passed through plain(). Those with nothing to do are left out.
std::vector<Call> steps_of(const Call& call, const Pme& pme, std::span<const Dim> sizes);
// The call as calls on single blocks, in an order in which they can run. Its operands must start and end on the edges
// of `grid`. Throws NotDerivable if no PME cuts it that way.
std::vector<Call> on_single_blocks(const Call& call, const Partitioning& grid);

// Whether `later` must stay after `earlier`. Two calls that add into one block can run in either order.
bool depends(const Call& later, const Call& earlier);

}  // namespace flag::tools::loops
