// The `cublas` back end.
#include <flamegpu/backends/gpu/cublas/routines.hpp>

FLAG_GPU_MODULE(flag::cublas::table())
