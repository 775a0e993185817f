// The `hip` back end: our own kernels on AMD's devices.
#include <flamegpu/backends/gpu/cuda/runtime.hpp>

namespace flag::nvidia {

const char* why_no_device() {
  int count = 0;
  const bool counted = check(hipGetDeviceCount(&count), "counting devices") == FLAG_SUCCESS;
  return counted && count > 0 ? nullptr : "no HIP device is visible (see rocminfo and HIP_VISIBLE_DEVICES)";
}

std::string describe_runtime() {
  return "HIP " + std::to_string(HIP_VERSION_MAJOR) + "." + std::to_string(HIP_VERSION_MINOR);
}

hipError_t start_device(int /*device*/) { return hipSuccess; }
FLAG_Error return_to(int device) { return check(hipSetDevice(device), "restoring the current device"); }
void add_peers_and_graphs(FLAG_Runtime& /*runtime*/) {}
double peak_flops(int /*device*/, bool /*single*/) { return 0; }
FLAG_Error describe_fp64(kernels::Queue& /*queue*/) { return FLAG_SUCCESS; }
hipError_t allow_shared_memory(const void* /*kernel*/, size_t /*bytes*/) { return hipSuccess; }

bool is_host_memory(const hipPointerAttribute_t& attributes) {
#if HIP_VERSION_MAJOR >= 6
  return attributes.type == hipMemoryTypeHost;
#else
  return attributes.memoryType == hipMemoryTypeHost;
#endif
}

}  // namespace flag::nvidia

FLAG_GPU_MODULE(flag::nvidia::backend_with<flag::nvidia::Queue>("hip"))
