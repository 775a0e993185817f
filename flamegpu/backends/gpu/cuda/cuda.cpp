// The `cuda` back end: our own kernels, with no vendor's BLAS.
#include <flamegpu/backends/gpu/cuda/runtime.hpp>

const FLAG_Backend* flag_backend_v1() {
  static const FLAG_Backend backend = flag::nvidia::backend_with<flag::nvidia::Queue>("cuda");
  return &backend;
}
