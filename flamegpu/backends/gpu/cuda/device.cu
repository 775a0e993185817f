// What is particular to NVIDIA's devices.
#include <flamegpu/backends/gpu/cuda/runtime.hpp>

#include <algorithm>

namespace flag::nvidia {
namespace {

constexpr int oldest_capability = std::min({__CUDA_ARCH_LIST__}) / 10;

__global__ void probe() {}

std::string version_text(int version) {
  return std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

// 0 if it is unknown. It creates no context.
int attribute_of(int device, cudaDeviceAttr attribute) {
  int value = 0;
  return check(cudaDeviceGetAttribute(&value, attribute, device), "describing a device") == FLAG_SUCCESS ? value : 0;
}

// Such as 90 for sm_90.
int capability_of(int device) {
  return 10 * attribute_of(device, cudaDevAttrComputeCapabilityMajor) +
         attribute_of(device, cudaDevAttrComputeCapabilityMinor);
}

std::string find_problem() {
  int count = 0;
  const cudaError_t result = cudaGetDeviceCount(&count);
  if (result != cudaSuccess) cudaGetLastError();
  if (result == cudaErrorInsufficientDriver) {
    int driver = 0;
    cudaDriverGetVersion(&driver);
    if (driver == 0) return "no NVIDIA driver is installed";
    return "the NVIDIA driver supports CUDA " + version_text(driver) + ", and this build needs CUDA " +
           std::to_string(CUDART_VERSION / 1000);
  }
  if (result != cudaSuccess && result != cudaErrorNoDevice) {
    return std::string("CUDA cannot start: ") + cudaGetErrorString(result);
  }
  if (result == cudaErrorNoDevice || count == 0) {
    return "no CUDA device is visible (see nvidia-smi and CUDA_VISIBLE_DEVICES)";
  }
  if (const int capability = capability_of(0); capability < oldest_capability) {
    return "device 0 is sm_" + std::to_string(capability) + ", and this build is for sm_" +
           std::to_string(oldest_capability) + " or later (CUDA_VISIBLE_DEVICES picks another)";
  }
  return {};
}

}  // namespace

cudaError_t start_device(int device) { return cudaInitDevice(device, 0, 0); }

// A thread that has chosen no device seems to be on device 0, which another process may hold or have filled.
FLAG_Error return_to(int device) {
  const cudaError_t result = cudaSetDevice(device);
  if (result == cudaSuccess || device != 0) return check(result, "restoring the current device");
  cudaGetLastError();
  return FLAG_SUCCESS;
}

const char* why_no_device() {
  static const std::string problem = find_problem();
  return problem.empty() ? nullptr : problem.c_str();
}

std::string describe_runtime() {
  int version = 0;
  cudaRuntimeGetVersion(&version);
  return "CUDA " + version_text(version) + ", sm_" + std::to_string(capability_of(0));
}

// At the boost clock, in FP64 with tensor cores, and in FP32 without.
double peak_flops(int device, bool single) {
  const int capability = capability_of(device);
  const int lanes = capability <= 80 ? 64 : 128;  // FP32 multiply-adds in a cycle of one multiprocessor
  const double singles =
      2e3 * attribute_of(device, cudaDevAttrClockRate) * attribute_of(device, cudaDevAttrMultiProcessorCount) * lanes;
  if (single) return singles;
  // Only these two have tensor cores that are faster in FP64 than their other units, which the ratio counts.
  const int gain = capability == 80 || capability == 90 ? 2 : 1;
  const int ratio = attribute_of(device, cudaDevAttrSingleToDoublePrecisionPerfRatio);
  return ratio > 0 ? singles * gain / ratio : 0;
}

// The compiled code decides, and not the card: a new card may be running code that was compiled for an old one.
FLAG_Error describe_fp64(kernels::Queue& queue) {
  cudaFuncAttributes compiled{};
  const cudaError_t result = cudaFuncGetAttributes(&compiled, reinterpret_cast<const void*>(probe));
  queue.has_mma = compiled.ptxVersion >= 80;
  queue.weak_fp64 = attribute_of(queue.device, cudaDevAttrSingleToDoublePrecisionPerfRatio) >= 16;
  queue.tensor_cores = queue.has_mma && !queue.weak_fp64;
  return check(result, "loading the kernels");
}

cudaError_t allow_shared_memory(const void* kernel, size_t bytes) {
  constexpr size_t granted = 49152;
  if (bytes <= granted) return cudaSuccess;
  return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, static_cast<int>(bytes));
}

bool is_host_memory(const cudaPointerAttributes& attributes) { return attributes.type == cudaMemoryTypeHost; }

FLAG_Error launch_together(const kernels::Queue& queue, const void* kernel, unsigned blocks, int threads,
                           size_t shared_bytes, void* argument) {
  return on_device(queue.device, [&]() -> FLAG_Error {
    cudaError_t result = allow_shared_memory(kernel, shared_bytes);
    if (result == cudaSuccess) {
      result = cudaLaunchCooperativeKernel(kernel, blocks, threads, &argument, shared_bytes, stream_of(&queue));
    }
    const FLAG_Error error = check(result, "launching a kernel");
    // Under MPS, a process may have only some of the multiprocessors.
    return result == cudaErrorCooperativeLaunchTooLarge || result == cudaErrorNotSupported ? FLAG_DECLINED : error;
  });
}

}  // namespace flag::nvidia
