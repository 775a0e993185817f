// Running a task on copies of its operands, in another GPU's or rank's memory.
#pragma once

#include <flamegpu/api/call.hpp>
#include <flamegpu/api/operation.hpp>

#include <cstddef>
#include <functional>

namespace flag::blocks {

// Where a copy of a view's rectangle lies, in the orientation of the view's storage.
struct Place {
  std::byte* corner;
  Dim ld;
};

// Submits the call on `device`. It asks for the place of each view in the order of for_each_access. A bad pivot is
// watched under the original's storage, at its position there.
void submit_on_stand_ins(Call call, Device device, const std::function<Place(const View&, Access)>& place_of);

}  // namespace flag::blocks
