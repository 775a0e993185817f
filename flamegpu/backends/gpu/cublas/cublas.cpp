// The `cublas` back end.
#include <flamegpu/backends/gpu/cublas/routines.hpp>

const FLAG_Backend* flag_backend_v1() {
  static const FLAG_Backend backend = flag::cublas::table();
  return &backend;
}
