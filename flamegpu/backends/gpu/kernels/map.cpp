// Element-wise kernels.
#include <flamegpu/backends/common/fill.hpp>
#include <flamegpu/backends/gpu/kernels/context.hpp>

#include <utility>

namespace flag::kernels {
namespace {

constexpr int max_threads = 256;
constexpr int tile = 32;
constexpr int tile_step = max_threads / tile;

FLAG_DEVICE bool is_written(const FLAG_Map_args& args, FLAG_Dim i, FLAG_Dim j) {
  if (i >= args.m || j >= args.n) return false;
  if (i == j) return !args.skip_diagonal;
  return args.uplo != (i < j ? FLAG_LOWER_TRIANGULAR : FLAG_UPPER_TRIANGULAR);
}

template <class T>
FLAG_DEVICE void apply_at(const FLAG_Map_args& args, FLAG_Map_function function, T alpha, T a, FLAG_Dim i, FLAG_Dim j) {
  T* b = element<T>(args.b, i, j);
  T value = function == FLAG_MAP_SET || function == FLAG_MAP_COPY ? T{} : load(b);
  apply(function, alpha, &a, args.a.conjugated, value);
  store(b, value);
}

// A block is `height` x `width` threads.
template <class T>
struct MapColumns {
  static constexpr int threads = max_threads;
  using Shared = NoShared;

  FLAG_Map_args args;
  int height, width;

  FLAG_DEVICE void operator()(const Context& context, Shared& /*shared*/) const {
    const T alpha = scalar<T>(args.alpha);
    const FLAG_Dim top = FLAG_Dim{context.block_x()} * height + context.thread() % height;
    const FLAG_Dim left = FLAG_Dim{context.block_y()} * width + context.thread() / height;
    FLAG_ROLLED
    for (FLAG_Dim j = left; j < args.n; j += FLAG_Dim{context.grid_y()} * width) {
      FLAG_ROLLED
      for (FLAG_Dim i = top; i < args.m; i += FLAG_Dim{context.grid_x()} * height) {
        if (is_written(args, i, j))
          apply_at(args, args.function, alpha, args.a.data ? load(element<T>(args.a, i, j)) : T{}, i, j);
      }
    }
  }
};

// A copy or an axpy where A runs along rows and B down columns, so tiles of A are transposed in shared memory.
template <class T>
struct MapTransposing {
  static constexpr int threads = max_threads;
  struct Shared {
    alignas(16) T transposed_tile[tile][tile + 1];
  };

  FLAG_Map_args args;

  FLAG_DEVICE void operator()(const Context& context, Shared& shared) const {
    const T alpha = scalar<T>(args.alpha);
    const FLAG_Map_function function = args.function == FLAG_MAP_COPY ? FLAG_MAP_COPY : FLAG_MAP_AXPY;
    const int place = context.thread() % tile;
    const int first = context.thread() / tile;
    for (FLAG_Dim j = FLAG_Dim{context.block_y()} * tile; j < args.n; j += FLAG_Dim{context.grid_y()} * tile) {
      for (FLAG_Dim i = FLAG_Dim{context.block_x()} * tile; i < args.m; i += FLAG_Dim{context.grid_x()} * tile) {
        FLAG_UNROLL
        for (int pass = 0; pass < tile; pass += tile_step) {
          const int row = first + pass;
          if (is_written(args, i + row, j + place)) {
            store(&shared.transposed_tile[row][place], load(element<T>(args.a, i + row, j + place)));
          }
        }
        context.barrier();
        FLAG_ROLLED
        for (int col = first; col < tile; col += tile_step) {
          if (is_written(args, i + place, j + col)) {
            apply_at(args, function, alpha, load(&shared.transposed_tile[place][col]), i + place, j + col);
          }
        }
        context.barrier();
      }
    }
  }
};

// Neighbouring threads take neighbours in B.
struct Fill {
  static constexpr int threads = max_threads;
  using Shared = NoShared;

  FLAG_Fill_args args;
  bool along_rows;

  FLAG_DEVICE void operator()(const Context& context, Shared& /*shared*/) const {
    FLAG_Fill_args followed = args;
    if (args.a.data) followed.a.data = follow<char>(args.a.data);
    followed.b.data = follow<char>(args.b.data);
    const FLAG_Dim run = along_rows ? args.n : args.m;
    const FLAG_Dim step = FLAG_Dim{context.grid_x()} * threads;
    FLAG_ROLLED
    for (FLAG_Dim k = FLAG_Dim{context.block_x()} * threads + context.thread(); k < args.m * args.n; k += step) {
      fill_element(followed, along_rows ? k / run : k % run, along_rows ? k % run : k / run);
    }
  }
};

FLAG_Map_args transposed_map(FLAG_Map_args args) {
  std::swap(args.m, args.n);
  args.a = transposed(args.a);
  args.b = transposed(args.b);
  if (args.uplo != FLAG_FULL_MATRIX) {
    args.uplo = args.uplo == FLAG_LOWER_TRIANGULAR ? FLAG_UPPER_TRIANGULAR : FLAG_LOWER_TRIANGULAR;
  }
  return args;
}

template <class T>
FLAG_Error map_down_columns(Queue& queue, const FLAG_Map_args& args) {
  const bool moves = args.function == FLAG_MAP_COPY || args.function == FLAG_MAP_AXPY;
  if (moves && args.m >= tile && args.n >= tile_step && runs_along_rows(args.a, args.m, args.n)) {
    return launch(queue, {blocks_for(args.m, tile), blocks_for(args.n, tile)}, MapTransposing<T>{args});
  }
  constexpr FLAG_Dim columns_per_thread = 4;
  const int height = threads_for(args.m, max_threads);
  const int width = threads_for(args.n, max_threads / height);
  return launch(queue, {blocks_for(args.m, height), blocks_for(args.n, width * columns_per_thread), height * width},
                MapColumns<T>{args, height, width});
}

}  // namespace

FLAG_Error map(FLAG_Queue* queue, const FLAG_Map_args* given) {
  const FLAG_Map_args args = runs_along_rows(given->b, given->m, given->n) ? transposed_map(*given) : *given;
  return with_floating_or_int(args.type,
                              [&](auto zero) { return map_down_columns<decltype(zero)>(queue_of(queue), args); });
}

FLAG_Error fill(FLAG_Queue* queue, const FLAG_Fill_args* args) {
  const FLAG_Dim count = args->m * args->n;
  return launch(queue_of(queue), {blocks_for(count, max_threads), 1, threads_for(count, max_threads)},
                Fill{*args, runs_along_rows(args->b, args->m, args->n)});
}

FLAG_Error map_vector(FLAG_Queue* queue, FLAG_Datatype type, FLAG_Map_function function, const FLAG_Scalar& alpha,
                      FLAG_Vector y, FLAG_Dim n) {
  const FLAG_Map_args args{type, function, FLAG_FULL_MATRIX, 0, n, 1, alpha, {}, {y.data, y.step, 1, 0}};
  return map(queue, &args);
}

}  // namespace flag::kernels
