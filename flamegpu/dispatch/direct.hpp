// A short cut past every stage of a call, for a front end that has checked its operands and has them as the BLAS do.
#pragma once

#include <flamegpu/backends/backend.h>

namespace flag::core {

// A call that has a dimension below this one is not split into tiles by default.
inline constexpr FLAG_Dim smallest_tiled = 300;

// The cpu back end's routines, and the calling thread's queue for them.
struct DirectRoute {
  const FLAG_Backend* table = nullptr;
  FLAG_Queue* queue = nullptr;
};

// For a call on cpu with no plan, whose smallest dimension is `order`. It is empty if the call might be tuned or
// tiled. It locks and allocates only to make the thread's queue and to read the tuning file, once each.
FLAG_API DirectRoute direct_route(FLAG_Dim order);

}  // namespace flag::core
