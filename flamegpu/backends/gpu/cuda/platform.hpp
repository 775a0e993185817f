// The kernels' context on CUDA, and on HIP, which differs only in its shuffles. See kernels/context.hpp.
#pragma once

#include <flamegpu/backends/gpu/cuda/runtime.hpp>

#define FLAG_DEVICE __device__ __forceinline__
#define FLAG_UNROLL _Pragma("unroll")
#define FLAG_ROLLED _Pragma("unroll 1")

#ifdef __HIPCC__
#define FLAG_LAUNCH_BOUNDS(threads, blocks) __launch_bounds__(threads)
#else
#define FLAG_LAUNCH_BOUNDS(threads, blocks) __launch_bounds__(threads, blocks)
#define FLAG_TENSOR_KERNELS
#define FLAG_GRID_BARRIER
#endif

namespace flag::kernels {

struct Context {
  FLAG_DEVICE int thread() const { return static_cast<int>(threadIdx.x); }
  FLAG_DEVICE unsigned block_x() const { return blockIdx.x; }
  FLAG_DEVICE unsigned block_y() const { return blockIdx.y; }
  FLAG_DEVICE unsigned grid_x() const { return gridDim.x; }
  FLAG_DEVICE unsigned grid_y() const { return gridDim.y; }
  FLAG_DEVICE void barrier() const { __syncthreads(); }
  FLAG_DEVICE void fence() const { __threadfence(); }

#ifdef __HIPCC__
  FLAG_DEVICE int width() const { return warpSize; }
  template <class T>
  FLAG_DEVICE T shuffle(T value, int lane) const {
    return __shfl(value, lane);
  }
#else
  FLAG_DEVICE int width() const { return 32; }
  template <class T>
  FLAG_DEVICE T shuffle(T value, int lane) const {
    return __shfl_sync(~0U, value, lane);
  }
#endif

  template <class T>
  FLAG_DEVICE T atomic_load(T* word) const {
    return *static_cast<volatile T*>(word);
  }
  template <class T>
  FLAG_DEVICE void atomic_store(T* word, std::type_identity_t<T> value) const {
    *static_cast<volatile T*>(word) = value;
  }
  template <class T>
  FLAG_DEVICE T atomic_add(T* word, std::type_identity_t<T> value) const {
    return atomicAdd(word, value);
  }
  template <class T>
  FLAG_DEVICE void atomic_min(T* word, std::type_identity_t<T> value) const {
    atomicMin(word, value);
  }
  template <class T>
  FLAG_DEVICE void atomic_max(T* word, std::type_identity_t<T> value) const {
    atomicMax(word, value);
  }
};

template <class T>
FLAG_DEVICE T* follow(const void* address) {
  return static_cast<T*>(const_cast<void*>(address));
}

FLAG_DEVICE float reciprocal_root(float x) { return rsqrtf(x); }
FLAG_DEVICE double reciprocal_root(double x) { return rsqrt(x); }

template <class Kernel>
using SharedOf = typename Kernel::Shared;  // NOLINT(readability-redundant-typename): HIP's clang 15 needs it

// How many of a kernel's thread blocks should fit on a multiprocessor.
template <class Kernel, class = int>
inline constexpr int blocks_of = 1;
template <class Kernel>
inline constexpr int blocks_of<Kernel, decltype(+Kernel::blocks)> = Kernel::blocks;

extern __shared__ double2 shared_memory[];  // of a type that is aligned to 16 bytes

template <class Kernel>
__global__ void FLAG_LAUNCH_BOUNDS(Kernel::threads, blocks_of<Kernel>) run(const Kernel kernel) {
  kernel(Context{}, *reinterpret_cast<SharedOf<Kernel>*>(shared_memory));
}

template <class Kernel>
FLAG_Error launch(Queue& queue, Grid grid, Kernel kernel) {
  using Shared = SharedOf<Kernel>;
  return nvidia::launch(queue, reinterpret_cast<const void*>(run<Kernel>), dim3(grid.x, grid.y),
                        grid.threads > 0 ? grid.threads : Kernel::threads, std::is_empty_v<Shared> ? 0 : sizeof(Shared),
                        &kernel);
}

#ifdef FLAG_GRID_BARRIER
// For blocks that wait for each other. It declines if the device cannot hold them all at once.
template <class Kernel>
FLAG_Error launch_together(Queue& queue, unsigned blocks, Kernel kernel) {
  return nvidia::launch_together(queue, reinterpret_cast<const void*>(run<Kernel>), blocks, Kernel::threads,
                                 sizeof(SharedOf<Kernel>), &kernel);
}
#endif

}  // namespace flag::kernels
