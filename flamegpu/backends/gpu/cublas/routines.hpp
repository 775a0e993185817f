#pragma once

#include <flamegpu/backends/backend.h>

namespace flag::cublas {

// Its queues serve our own kernels too.
FLAG_Backend table();

}  // namespace flag::cublas
