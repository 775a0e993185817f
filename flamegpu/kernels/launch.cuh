// What the kernels share: launching, grid shapes, and elements in shared memory.
#pragma once

#include <algorithm>
#include <bit>
#include <flamegpu/backends/elementwise.hpp>
#include <flamegpu/kernels/kernels.hpp>

namespace flag::kernels {

using namespace elementwise;

// Unlike <<< >>> and cudaGetLastError, this neither reports nor clears an error that the user's own code left behind.
template <class... Parameters>
cudaError_t launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, cudaStream_t stream,
                   std::type_identity_t<Parameters>... arguments) {
  void* addresses[] = {&arguments...};
  return cudaLaunchKernel(reinterpret_cast<const void*>(kernel), grid, block, addresses, 0, stream);
}

// Kernels stride over whatever their grid does not cover, so no extent need come near the limit of 65535.
inline unsigned blocks_for(FLAG_Dim size, FLAG_Dim per_block) {
  constexpr FLAG_Dim most = 2048;
  return static_cast<unsigned>(std::min((size + per_block - 1) / per_block, most));
}

// The smallest power of two that covers `size`, up to `most`.
inline unsigned threads_for(FLAG_Dim size, unsigned most) {
  return std::bit_ceil(static_cast<unsigned>(std::min<FLAG_Dim>(size, most)));
}

// Whether neighbours in a row of an m x n matrix lie closer together than neighbours in a column.
inline bool runs_along_rows(const FLAG_Strided& a, FLAG_Dim m, FLAG_Dim n) {
  return n > 1 && (m == 1 || std::abs(a.col_stride) < std::abs(a.row_stride));
}

template <class T>
__device__ T& element(const FLAG_Strided& a, FLAG_Dim i, FLAG_Dim j) {
  return static_cast<T*>(a.data)[i * a.row_stride + j * a.col_stride];
}

// Aligned so that a complex number moves in one access, which avoids bank conflicts and half-used sectors.
template <class T>
struct alignas(sizeof(T)) Cell {
  T value;
};

}  // namespace flag::kernels
