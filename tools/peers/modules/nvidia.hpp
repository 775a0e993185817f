// What the cuBLAS and cuSOLVER peers share.
#pragma once

#include "tools/peers/module.hpp"

#include <flamegpu/backends/gpu/cublas/calling.hpp>

#include <cublas_v2.h>
#include <cuda_runtime_api.h>

#include <map>

namespace flag::peers {

inline cublasFillMode_t fill_mode(const PeerCall& call) {
  return call.uplo == 'L' ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

// A handle belongs to the device that was current when it was made, and that device must be current at each call.
// `work` gets the call's device's own State. The device stays current: going back to one that another process holds
// would fail, and FLAG chooses its own for each call.
template <class State>
Outcome on_device_of(const PeerCall& call, Outcome (*work)(State&, const PeerCall&)) {
  static std::map<int, State> states;
  const cudaError_t status = cudaSetDevice(call.device);
  return status == cudaSuccess ? work(states[call.device], call) : Outcome{.error = cudaGetErrorString(status)};
}

}  // namespace flag::peers
