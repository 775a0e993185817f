// cuSOLVER's Cholesky, LU and QR. The workspace is kept between calls, so only a warm-up pays for it.
#include "tools/peers/modules/nvidia.hpp"

#include <cusolverDn.h>

#include <optional>
#include <stdexcept>
#include <string>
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

  int factor(const PeerCall& call) {
    const auto stream = static_cast<cudaStream_t>(call.stream);
    const cudaDataType type = with_choice(call.type, std::tuple{CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F},
                                          [](cudaDataType chosen) { return chosen; });
    check(cusolverDnSetStream(handle_, stream));
    const Operand& A = call.operands[0];
    void* second = call.operands[1].data;
    if (call.routine == Routine::potrf) {
      run(cusolverDnXpotrf_bufferSize, cusolverDnXpotrf, fill_mode(call), A.n, type, A.data, A.ld, type);
    } else if (call.routine == Routine::geqrf) {
      run(cusolverDnXgeqrf_bufferSize, cusolverDnXgeqrf, A.m, A.n, type, A.data, A.ld, type, second, type);
    } else {
      // The typed routines have 32-bit pivots, as FLAG does.
      const std::tuple choices{std::pair{&cusolverDnSgetrf_bufferSize, &cusolverDnSgetrf},
                               std::pair{&cusolverDnDgetrf_bufferSize, &cusolverDnDgetrf},
                               std::pair{&cusolverDnCgetrf_bufferSize, &cusolverDnCgetrf},
                               std::pair{&cusolverDnZgetrf_bufferSize, &cusolverDnZgetrf}};
      with_choice(call.type, choices,
                  [&](auto pair) { run_lu(pair.first, pair.second, A, static_cast<int*>(second)); });
    }
    if (!call.waits) return 0;
    check(cudaMemcpyAsync(host_info_, device_info_, sizeof(int), cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));
    return *static_cast<int*>(host_info_);
  }

 private:
  void run(auto buffer_size, auto routine, auto... arguments) {
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    check(buffer_size(handle_, parameters_, arguments..., &device_bytes, &host_bytes));
    reserve(device_bytes);
    host_workspace_.resize(host_bytes);
    check(routine(handle_, parameters_, arguments..., workspace_, device_bytes, host_workspace_.data(), host_bytes,
                  static_cast<int*>(device_info_)));
  }

  template <class T>
  void run_lu(cusolverStatus_t (*buffer_size)(cusolverDnHandle_t, int, int, T*, int, int*), auto routine,
              const Operand& A, int* pivots) {
    const auto i = [](Dim size) { return static_cast<int>(size); };
    T* data = static_cast<T*>(A.data);
    int elements = 0;
    check(buffer_size(handle_, i(A.m), i(A.n), data, i(A.ld), &elements));
    reserve(elements * sizeof(T));
    check(routine(handle_, i(A.m), i(A.n), data, i(A.ld), static_cast<T*>(workspace_), pivots,
                  static_cast<int*>(device_info_)));
  }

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

Outcome run_with(std::optional<Solver>& solver, const PeerCall& call) {
  try {
    if (!solver) solver.emplace();
    return {.info = solver->factor(call), .lapack_form = true};
  } catch (const std::exception& error) {
    static std::string message;
    message = error.what();
    return {.error = message.c_str()};
  }
}

Outcome run(const PeerCall& call) { return on_device_of(call, run_with); }

}  // namespace
}  // namespace flag::peers

const flag::peers::Module* flag_peer() {
  static const std::string version = flag::cublas::library_version(cusolverGetProperty);
  static const flag::peers::Module module{version.c_str(), reinterpret_cast<const void*>(&cusolverDnXpotrf),
                                          flag::peers::run};
  return &module;
}
