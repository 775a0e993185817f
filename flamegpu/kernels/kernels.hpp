// The kernels' host side. Each function queues work on a stream of the current device, and never waits.
#pragma once

#include <cuda_runtime_api.h>
#include <flamegpu/backends/backend.h>

namespace flag::kernels {

// The Cholesky kernel keeps its triangle in the registers of one thread block.
constexpr int max_chol_order(size_t element_bytes) { return element_bytes <= 8 ? 128 : 64; }

cudaError_t chol(cudaStream_t stream, const FLAG_Chol_args& args);
cudaError_t map(cudaStream_t stream, const FLAG_Map_args& args);
cudaError_t reduce(cudaStream_t stream, const FLAG_Reduce_args& args);

// Writes the values of alpha and beta to device memory, as two elements of `type`.
cudaError_t store_scalars(cudaStream_t stream, FLAG_Datatype type, const FLAG_Scalar& alpha, const FLAG_Scalar& beta,
                          void* pair);

}  // namespace flag::kernels
