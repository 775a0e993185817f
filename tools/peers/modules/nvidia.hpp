// What the cuBLAS and cuSOLVER peers share.
#pragma once

#include "tools/peers/module.hpp"

#include <flamegpu/backends/gpu/cublas/calling.hpp>

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <algorithm>
#include <map>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace flag::peers {

using cublas::Address;

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

inline cudaStream_t stream_of(const PeerCall& call) { return static_cast<cudaStream_t>(call.stream); }

// Device memory that only grows, so that only a warm-up pays for it. It lasts as long as the process.
class Buffer {
 public:
  Address at_least(std::size_t bytes) {
    if (bytes <= bytes_) return {memory_};
    bytes_ = 0;
    check(cudaFree(std::exchange(memory_, nullptr)));
    check(cudaMalloc(&memory_, bytes));
    bytes_ = bytes;
    return {memory_};
  }

 private:
  void* memory_ = nullptr;
  std::size_t bytes_ = 0;
};

// The arrays of their members' addresses, which the batched routines take. Each is uploaded once.
class MemberAddresses {
 public:
  Address of(const Operand& A, const PeerCall& call) {
    const std::size_t bytes = call.batch * sizeof(void*);
    const auto [found, is_new] = arrays_.try_emplace({A.data, A.member_bytes, call.batch});
    const Address array = found->second.at_least(bytes);
    if (!is_new) return array;
    std::vector<void*> members(call.batch);
    for (Dim index = 0; index < call.batch; ++index) members[index] = A.member(index);
    check(cudaMemcpyAsync(array, static_cast<const void*>(members.data()), bytes, cudaMemcpyHostToDevice,
                          stream_of(call)));
    check(cudaStreamSynchronize(stream_of(call)));
    return array;
  }

 private:
  std::map<std::tuple<void*, std::size_t, Dim>, Buffer> arrays_;
};

// The first of that many infos on the device that is not 0. If the call does not wait, they are lost.
inline int first_info(const int* infos, Dim count, const PeerCall& call) {
  if (!call.waits) return 0;
  std::vector<int> all(count);
  check(cudaMemcpyAsync(all.data(), infos, count * sizeof(int), cudaMemcpyDeviceToHost, stream_of(call)));
  check(cudaStreamSynchronize(stream_of(call)));
  const auto failed = std::ranges::find_if(all, [](int info) { return info != 0; });
  return failed == all.end() ? 0 : *failed;
}

inline cublasFillMode_t fill_mode(const PeerCall& call) {
  return call.uplo == 'L' ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

// A handle belongs to the device that was current when it was made, and that device must be current at each call.
// Each device has its own State, whose `run` gives the info. The device stays current: going back to one that another
// process holds would fail, and FLAG chooses its own for each call.
template <class State>
Outcome on_device_of(const PeerCall& call) try {
  static std::map<int, State> states;
  check(cudaSetDevice(call.device));
  return {.info = states[call.device].run(call), .lapack_form = true};
} catch (const std::exception& error) {
  static std::string message;
  message = error.what();
  return {.error = message.c_str()};
}

}  // namespace flag::peers
