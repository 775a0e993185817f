// The norm and AMAX kernels. Sums have a fixed order and only maxima are atomic, so results repeat bit for bit.
#include <flamegpu/backends/gpu/kernels/context.hpp>

#include <utility>

namespace flag::kernels {
namespace {

constexpr int reduce_threads = 256;
constexpr int terms_in_a_run = 512;

// Without its sign bit, a number orders as its bits do, and NaN comes above infinity.
template <class Real>
FLAG_DEVICE void raise_to(const Context& context, void* result, Real value) {
  using Bits = BitsOf<Real>;
  const auto bits = same_bits<Bits>(value);
  context.atomic_max(follow<Bits>(result), static_cast<Bits>(bits << 1U >> 1U));
}

// A block takes `width` columns at a time, with `height` threads on each.
template <class T>
struct ReduceColumns {
  using Real = RealOf<T>;
  static constexpr int threads = reduce_threads;
  struct Shared {
    Real partial[threads];
  };

  FLAG_Reduce_args args;
  int height, width;
  bool along_rows;  // neighbouring threads take neighbouring columns

  FLAG_DEVICE void operator()(const Context& context, Shared& shared) const {
    const auto combine = [&](Real x, Real y) { return args.function == FLAG_REDUCE_NORM1 ? x + y : max_or_nan(x, y); };
    const int thread = context.thread();
    const int row = along_rows ? thread / width : thread % height;
    const int col = along_rows ? thread % width : thread / height;
    const int next_row = along_rows ? width : 1;
    const FLAG_Dim top = FLAG_Dim{context.block_y()} * height + row;

    Real largest = 0;
    for (FLAG_Dim j = FLAG_Dim{context.block_x()} * width; j < args.n; j += FLAG_Dim{context.grid_x()} * width) {
      Real total = 0;
      if (j + col < args.n) {
        // Terms are added in runs, since one long sum in float would drift.
        const FLAG_Dim step = FLAG_Dim{context.grid_y()} * height;
        FLAG_ROLLED
        for (FLAG_Dim i = top; i < args.m;) {
          Real run = 0;
          FLAG_ROLLED
          for (int count = 0; count < terms_in_a_run && i < args.m; ++count, i += step) {
            run = combine(run, modulus(load(element<T>(args.a, i, j + col))));
          }
          total = combine(total, run);
        }
      }
      for (int half = height / 2; half > 0; half /= 2) {
        if (row >= half && row < 2 * half) shared.partial[thread] = total;
        context.barrier();
        if (row < half) total = combine(total, shared.partial[thread + half * next_row]);
      }
      context.barrier();
      largest = max_or_nan(largest, total);
    }
    if (row == 0) raise_to(context, args.result, largest);
  }
};

// One block searches the whole vector.
template <class T>
struct FindLargest {
  using Real = RealOf<T>;
  static constexpr int threads = reduce_threads;
  struct Shared {
    Real rank[threads];
    int place[threads];
  };

  FLAG_Reduce_args args;
  int height;

  FLAG_DEVICE void operator()(const Context& context, Shared& shared) const {
    const int thread = context.thread();
    Real largest = -1;
    int place = 0;
    const auto consider = [&](Real rank, int at) {
      if (rank < largest || (rank == largest && at > place)) return;
      largest = rank;
      place = at;
    };
    FLAG_ROLLED
    for (FLAG_Dim i = thread; i < args.m; i += height) {
      consider(amax_rank(load(element<T>(args.a, i, 0)), i), static_cast<int>(i));
    }
    for (int half = height / 2; half > 0; half /= 2) {
      if (thread >= half && thread < 2 * half) {
        shared.rank[thread] = largest;
        shared.place[thread] = place;
      }
      context.barrier();
      if (thread < half) consider(shared.rank[thread + half], shared.place[thread + half]);
    }
    if (thread == 0) *follow<int>(args.result) = place;
  }
};

}  // namespace

FLAG_Error reduce(FLAG_Queue* queue, const FLAG_Reduce_args* given) {
  FLAG_Reduce_args args = *given;
  if (args.function == FLAG_REDUCE_AMAX) {
    const int height = threads_for(args.m, reduce_threads);
    return with_floating(args.type, [&](auto zero) {
      return launch(queue_of(queue), {1, 1, height}, FindLargest<decltype(zero)>{args, height});
    });
  }
  const bool sums = args.function == FLAG_REDUCE_NORM1;
  if (!sums && runs_along_rows(args.a, args.m, args.n)) {
    std::swap(args.m, args.n);
    args.a = transposed(args.a);
  }
  const bool along_rows = runs_along_rows(args.a, args.m, args.n);
  const int height = threads_for(args.m, along_rows ? reduce_threads / threads_for(args.n, 32) : reduce_threads);
  const int width = threads_for(args.n, reduce_threads / height);
  // Several blocks can share the search for a long column's maximum, but not its sum, whose order is fixed.
  constexpr FLAG_Dim rows_per_block = 16384;
  const Grid grid{blocks_for(args.n, width), sums ? 1 : blocks_for(args.m, rows_per_block), height * width};

  return with_floating(args.type, [&](auto zero) {
    using T = decltype(zero);
    const FLAG_Datatype real = FLAG_FLOAT + letter_index<RealOf<T>>;
    if (const FLAG_Error error = map_vector(queue, real, FLAG_MAP_SET, by_value(0), {args.result, 1, 0})) return error;
    return launch(queue_of(queue), grid, ReduceColumns<T>{args, height, width, along_rows});
  });
}

}  // namespace flag::kernels
