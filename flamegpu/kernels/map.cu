// Element-wise kernels.
#include <flamegpu/kernels/launch.cuh>
#include <utility>

namespace flag::kernels {
namespace {

constexpr int threads = 256;
constexpr int tile = 32;
constexpr int tile_step = threads / tile;

__device__ bool is_written(const FLAG_Map_args& args, FLAG_Dim i, FLAG_Dim j) {
  if (i >= args.m || j >= args.n) return false;
  if (i == j) return !args.skip_diagonal;
  return args.uplo != (i < j ? FLAG_LOWER_TRIANGULAR : FLAG_UPPER_TRIANGULAR);
}

template <class T>
__global__ void __launch_bounds__(threads) map_columns(FLAG_Map_args args) {
  const T alpha = value_of<T>(args.alpha);
  const FLAG_Dim row_step = FLAG_Dim{gridDim.x} * blockDim.x;
  const FLAG_Dim col_step = FLAG_Dim{gridDim.y} * blockDim.y;
  for (FLAG_Dim j = blockIdx.y * blockDim.y + threadIdx.y; j < args.n; j += col_step) {
    for (FLAG_Dim i = blockIdx.x * blockDim.x + threadIdx.x; i < args.m; i += row_step) {
      if (!is_written(args, i, j)) continue;
      const T* a = args.a.data ? &element<T>(args.a, i, j) : nullptr;
      apply(args.function, alpha, a, args.a.conjugated, element<T>(args.b, i, j));
    }
  }
}

// A runs along rows and B down columns, so tiles of A are turned in shared memory.
template <class T>
__global__ void __launch_bounds__(threads) map_transposing(FLAG_Map_args args) {
  __shared__ Cell<T> turned[tile][tile + 1];
  const T alpha = value_of<T>(args.alpha);
  const unsigned lane = threadIdx.x;
  for (FLAG_Dim j = FLAG_Dim{blockIdx.y} * tile; j < args.n; j += FLAG_Dim{gridDim.y} * tile) {
    for (FLAG_Dim i = FLAG_Dim{blockIdx.x} * tile; i < args.m; i += FLAG_Dim{gridDim.x} * tile) {
      for (unsigned row = threadIdx.y; row < tile; row += tile_step) {
        if (is_written(args, i + row, j + lane)) turned[row][lane] = {element<T>(args.a, i + row, j + lane)};
      }
      __syncthreads();
      for (unsigned col = threadIdx.y; col < tile; col += tile_step) {
        if (!is_written(args, i + lane, j + col)) continue;
        const Cell<T> a = turned[lane][col];
        apply(args.function, alpha, &a.value, args.a.conjugated, element<T>(args.b, i + lane, j + col));
      }
      __syncthreads();
    }
  }
}

template <class T>
__global__ void store_pair(FLAG_Scalar alpha, FLAG_Scalar beta, T* pair) {
  pair[0] = value_of<T>(alpha);
  pair[1] = value_of<T>(beta);
}

FLAG_Map_args transposed(FLAG_Map_args args) {
  std::swap(args.m, args.n);
  std::swap(args.a.row_stride, args.a.col_stride);
  std::swap(args.b.row_stride, args.b.col_stride);
  if (args.uplo != FLAG_FULL_MATRIX) {
    args.uplo = args.uplo == FLAG_LOWER_TRIANGULAR ? FLAG_UPPER_TRIANGULAR : FLAG_LOWER_TRIANGULAR;
  }
  return args;
}

template <class T>
cudaError_t map_down_columns(cudaStream_t stream, const FLAG_Map_args& args) {
  if (args.a.data && args.m >= tile && args.n >= tile_step && runs_along_rows(args.a, args.m, args.n)) {
    return launch(map_transposing<T>, {blocks_for(args.m, tile), blocks_for(args.n, tile)}, {tile, tile_step}, stream,
                  args);
  }
  constexpr FLAG_Dim columns_per_thread = 4;
  const unsigned height = threads_for(args.m, threads);
  const unsigned width = threads_for(args.n, threads / height);
  return launch(map_columns<T>, {blocks_for(args.m, height), blocks_for(args.n, width * columns_per_thread)},
                {height, width}, stream, args);
}

}  // namespace

cudaError_t map(cudaStream_t stream, const FLAG_Map_args& args) {
  const FLAG_Map_args turned = runs_along_rows(args.b, args.m, args.n) ? transposed(args) : args;
  if (args.type == FLAG_INT) return map_down_columns<int>(stream, turned);
  return with_floating(args.type, [&](auto zero) { return map_down_columns<decltype(zero)>(stream, turned); });
}

cudaError_t store_scalars(cudaStream_t stream, FLAG_Datatype type, const FLAG_Scalar& alpha, const FLAG_Scalar& beta,
                          void* pair) {
  return with_floating(type, [&](auto zero) {
    using T = decltype(zero);
    return launch(store_pair<T>, 1, 1, stream, alpha, beta, static_cast<T*>(pair));
  });
}

}  // namespace flag::kernels
