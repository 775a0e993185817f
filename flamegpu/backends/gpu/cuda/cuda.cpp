// The `cuda` back end: our own kernels, with no vendor's BLAS.
#include <flamegpu/backends/gpu/cuda/runtime.hpp>

FLAG_GPU_MODULE(flag::nvidia::backend_with<flag::nvidia::Queue>("cuda"))
