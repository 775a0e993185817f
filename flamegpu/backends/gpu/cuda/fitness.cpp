// Tells whether the modules for this major release of CUDA suit the machine. It links none of NVIDIA's libraries, so it
// loads where they are missing, and it has the same run path as those modules, so it finds the copies that they would.
#include <flamegpu/platform/modules.hpp>

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <string>

namespace {

using flag::platform::Fitness;

constexpr int release = CUDART_VERSION / 1000;
// CUDA 13 dropped the V100, which its drivers still serve.
constexpr int oldest_capability = release >= 13 ? 75 : 70;

void* load(const char* library) {
  return dlopen((library + (".so." + std::to_string(release))).c_str(), RTLD_NOW | RTLD_LOCAL);
}

#define FLAG_CALL(function, ...) reinterpret_cast<decltype(&(function))>(dlsym(runtime, #function))(__VA_ARGS__)

Fitness::Rank rank_of(void* runtime) {
  int driver = 0, count = 0, major = 0, minor = 0;
  FLAG_CALL(cudaDriverGetVersion, &driver);
  if (driver > 0 && driver / 1000 < release) return Fitness::unsupported;
  if (FLAG_CALL(cudaGetDeviceCount, &count) != cudaSuccess || count == 0) return Fitness::no_device;
  FLAG_CALL(cudaDeviceGetAttribute, &major, cudaDevAttrComputeCapabilityMajor, 0);
  FLAG_CALL(cudaDeviceGetAttribute, &minor, cudaDevAttrComputeCapabilityMinor, 0);
  if (10 * major + minor < oldest_capability) return Fitness::unsupported;
  return load("libcublas") ? Fitness::complete : Fitness::partial;
}

}  // namespace

void flag_fitness_v1(Fitness* fitness) {
  if (void* runtime = load("libcudart")) {
    *fitness = {rank_of(runtime)};
  } else {
    // CUDA 12 serves every driver and card that CUDA 13 does.
    *fitness = {Fitness::not_installed,
                "no CUDA 12 or 13 that the driver and the card support was found; beside an NVIDIA GPU, run "
                "`pip install nvidia-cuda-runtime-cu12 nvidia-cublas-cu12 nvidia-cusolver-cu12`"};
  }
}
