// The `cuda-fermi` back end: `cuda` with the Fermi-style GEMM in every type, to show what the tensor cores are worth.
#include <flamegpu/backends/gpu/cuda/runtime.hpp>

namespace {

struct Queue : flag::nvidia::Queue {
  static std::string arithmetic() { return "our own kernels without tensor cores"; }

  FLAG_Error open(int priority) override {
    const FLAG_Error error = flag::nvidia::Queue::open(priority);
    tensor_cores = false;
    return error;
  }
};

}  // namespace

FLAG_GPU_MODULE(flag::nvidia::backend_with<Queue>("cuda-fermi"))
