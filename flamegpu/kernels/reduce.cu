// The norm kernel. Sums have a fixed order and only maxima are atomic, so results repeat bit for bit.
#include <flamegpu/kernels/launch.cuh>
#include <utility>

namespace flag::kernels {
namespace {

constexpr unsigned threads = 256;

// A thread block takes `width` columns at a time, with `height` threads on each.
struct Layout {
  unsigned height, width;
  bool along_rows;  // neighbouring threads take neighbouring columns
};

// Without its sign bit, a number orders as its bits do, and NaN comes above infinity.
__device__ void raise_to(float* result, float value) {
  atomicMax(reinterpret_cast<unsigned*>(result), __float_as_uint(value) << 1U >> 1U);
}
__device__ void raise_to(double* result, double value) {
  using Bits = unsigned long long;
  atomicMax(reinterpret_cast<Bits*>(result), static_cast<Bits>(__double_as_longlong(value)) << 1U >> 1U);
}

template <class T>
__global__ void __launch_bounds__(threads) reduce_columns(FLAG_Reduce_args args, Layout layout) {
  using Real = RealOf<T>;
  __shared__ Real partial[threads];
  const auto combine = [&](Real x, Real y) { return args.function == FLAG_REDUCE_NORM1 ? x + y : max_or_nan(x, y); };
  const unsigned thread = threadIdx.x;
  const unsigned row = layout.along_rows ? thread / layout.width : thread % layout.height;
  const unsigned col = layout.along_rows ? thread % layout.width : thread / layout.height;
  const unsigned next_row = layout.along_rows ? layout.width : 1;
  const FLAG_Dim row_step = FLAG_Dim{gridDim.y} * layout.height;
  const FLAG_Dim col_step = FLAG_Dim{gridDim.x} * layout.width;

  Real largest = 0;
  for (FLAG_Dim j = FLAG_Dim{blockIdx.x} * layout.width; j < args.n; j += col_step) {
    Real total = 0;
    if (j + col < args.n) {
      for (FLAG_Dim i = blockIdx.y * layout.height + row; i < args.m; i += row_step) {
        total = combine(total, modulus(element<T>(args.a, i, j + col)));
      }
    }
    for (unsigned half = layout.height / 2; half > 0; half /= 2) {
      if (row >= half && row < 2 * half) partial[thread] = total;
      __syncthreads();
      if (row < half) total = combine(total, partial[thread + half * next_row]);
    }
    __syncthreads();
    largest = max_or_nan(largest, total);
  }
  if (row == 0) raise_to(static_cast<Real*>(args.result), largest);
}

template <class T>
cudaError_t reduce_as(cudaStream_t stream, FLAG_Reduce_args args) {
  const bool sums = args.function == FLAG_REDUCE_NORM1;
  if (!sums && runs_along_rows(args.a, args.m, args.n)) {
    std::swap(args.m, args.n);
    std::swap(args.a.row_stride, args.a.col_stride);
  }
  const bool along_rows = runs_along_rows(args.a, args.m, args.n);
  const unsigned height = threads_for(args.m, along_rows ? threads / threads_for(args.n, 32) : threads);
  const Layout layout{height, threads_for(args.n, threads / height), along_rows};
  // Several blocks can share a long column's maximum, but not its sum.
  constexpr FLAG_Dim rows_per_block = 16384;
  const dim3 grid(blocks_for(args.n, layout.width), sums ? 1 : blocks_for(args.m, rows_per_block));

  const cudaError_t cleared = cudaMemsetAsync(args.result, 0, sizeof(RealOf<T>), stream);
  if (cleared != cudaSuccess) return cleared;
  return launch(reduce_columns<T>, grid, layout.height * layout.width, stream, args, layout);
}

}  // namespace

cudaError_t reduce(cudaStream_t stream, const FLAG_Reduce_args& args) {
  return with_floating(args.type, [&](auto zero) { return reduce_as<decltype(zero)>(stream, args); });
}

}  // namespace flag::kernels
