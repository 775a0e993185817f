#pragma once

#include <flamegpu/backends/gpu/kernels/kernels.hpp>

namespace flag::cublas {

// The table of the cublas back end. Our own kernels can run on its queues too.
FLAG_Backend table();

}  // namespace flag::cublas
