// cuSOLVER's Cholesky. Its workspace is kept between calls, so only a warm-up pays for it.
#include "cli/peers/modules/nvidia.hpp"

#include <cuda_runtime_api.h>
#include <cusolverDn.h>

#include <stdexcept>
#include <utility>
#include <vector>

namespace flag::peers {
namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

void check(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS) throw std::runtime_error("status " + std::to_string(status));
}

class Solver {
 public:
  Solver() {
    check(cusolverDnCreate(&handle_));
    check(cusolverDnCreateParams(&parameters_));
    check(cudaMalloc(&device_info_, sizeof(int)));
    check(cudaMallocHost(&host_info_, sizeof(int)));
  }

  // Waits for `info`, as FLAG's Cholesky does.
  int factor(const PeerCall& call) {
    const Operand& A = call.operands.front();
    const auto stream = static_cast<cudaStream_t>(call.stream);
    const cudaDataType type = with_choice(call.type, std::tuple{CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F},
                                          [](cudaDataType chosen) { return chosen; });
    check(cusolverDnSetStream(handle_, stream));
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    check(cusolverDnXpotrf_bufferSize(handle_, parameters_, fill_mode(call), A.n, type, A.data, A.ld, type,
                                      &device_bytes, &host_bytes));
    reserve(device_bytes);
    host_workspace_.resize(host_bytes);
    check(cusolverDnXpotrf(handle_, parameters_, fill_mode(call), A.n, type, A.data, A.ld, type, workspace_,
                           device_bytes, host_workspace_.data(), host_bytes, static_cast<int*>(device_info_)));
    check(cudaMemcpyAsync(host_info_, device_info_, sizeof(int), cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    return *static_cast<int*>(host_info_);
  }

 private:
  void reserve(std::size_t bytes) {
    if (bytes <= workspace_bytes_) return;
    workspace_bytes_ = 0;
    check(cudaFree(std::exchange(workspace_, nullptr)));
    check(cudaMalloc(&workspace_, bytes));
    workspace_bytes_ = bytes;
  }

  cusolverDnHandle_t handle_ = nullptr;
  cusolverDnParams_t parameters_ = nullptr;
  void* device_info_ = nullptr;
  void* host_info_ = nullptr;
  void* workspace_ = nullptr;
  std::size_t workspace_bytes_ = 0;
  std::vector<char> host_workspace_;
};

Outcome run(const PeerCall& call) {
  try {
    static Solver solver;
    return {.info = solver.factor(call)};
  } catch (const std::exception& error) {
    static std::string message;
    message = error.what();
    return {.error = message.c_str()};
  }
}

}  // namespace
}  // namespace flag::peers

const flag::peers::Module* flag_peer() {
  static const std::string version = flag::peers::library_version(cusolverGetProperty);
  static const flag::peers::Module module{version.c_str(), reinterpret_cast<const void*>(&cusolverDnXpotrf),
                                          flag::peers::run};
  return &module;
}
