// GEMM on the FP64 tensor cores, fed by a pipeline of asynchronous copies that is several k-tiles deep.
#pragma once

#include <flamegpu/backends/gpu/kernels/products/product.hpp>

namespace flag::kernels {

// One thread's part in copying `Extent` x `Depth` k-tiles of a factor to shared memory, where they keep their layout.
// Rows past the matrix's edge are left as they were, as they reach only sums that are never stored.
template <class T, int Extent, int Depth, int Threads, bool AlongK>
class Feed {
  static constexpr int run = AlongK ? Depth : Extent;
  static constexpr int lines = AlongK ? Extent : Depth;
  static constexpr int pitch = run + (is_complex<T> && !AlongK ? 2 : 4);  // fragments then load without conflicts
  static constexpr int per_line = run / packet_size<T>;
  static constexpr int lines_per_pass = Threads / per_line;
  static_assert(Threads % per_line == 0 && lines % lines_per_pass == 0, "the threads must cover a k-tile evenly");

 public:
  static constexpr int elements = lines * pitch;

  FLAG_DEVICE static int offset(int i, int k) { return AlongK ? i * pitch + k : k * pitch + i; }

  FLAG_DEVICE Feed(const Factor& factor, int thread, FLAG_Dim first, FLAG_Dim first_k, int extent)
      : ld_(factor.ld), from_(factor.at<T>(first, first_k)) {
    wide_ = is_complex<T> || (is_aligned(from_, ld_) && (AlongK || extent == Extent));
    const int line = thread / per_line;
    const int place = thread % per_line * (wide_ ? packet_size<T> : 1);
    from_ += line * ld_ + place;
    to_ = line * pitch + place;
    rows_left_ = extent - (AlongK ? line : place);
  }

  // A packet where the alignment allows it, and otherwise two doubles half a line apart.
  FLAG_DEVICE void copy_next(T* k_tile, bool wanted) {
    const T* from = from_;
    FLAG_UNROLL
    for (int line = 0; line < lines; line += lines_per_pass, from += lines_per_pass * ld_) {
      T* to = k_tile + to_ + line * pitch;
      const bool first = wanted && rows_left_ > (AlongK ? line : 0);
      copy_async<packet_size<T>>(to, from, first && wide_);
      if constexpr (!is_complex<T>) {
        copy_async<1>(to, from, first && !wide_);
        copy_async<1>(to + per_line, from + per_line, first && !wide_ && (AlongK || rows_left_ > per_line));
      }
    }
    from_ = AlongK ? from_ + Depth : from;
  }

  // The k-tile at the end of k, which zeros must complete.
  FLAG_DEVICE static void copy_short(T* k_tile, const Factor& factor, int thread, FLAG_Dim first, FLAG_Dim first_k,
                                     int extent, int depth) {
    const T* from = factor.at<T>(first, first_k);
    const int place = thread % run;
    FLAG_ROLLED
    for (int line = thread / run; line < lines; line += Threads / run) {
      T* to = k_tile + line * pitch + place;
      const bool past_k = (AlongK ? place : line) >= depth;
      copy_async<1>(to, from + line * factor.ld + place, !past_k && (AlongK ? line : place) < extent);
      if (past_k) store(to, T{});
    }
  }

 private:
  FLAG_Dim ld_;
  const T* from_;
  int to_, rows_left_;
  bool wide_;
};

// The tile is rows x cols, shared among teams_down x teams_across teams. One instruction takes `step` values of k.
struct TensorShape {
  int rows, cols, depth;
  int teams_down, teams_across;
  int stages, step;
  int blocks;
};

template <class T, TensorShape Shape, bool AAlongK, bool BAlongK>
struct TensorGemm {
  static constexpr int threads = mma::lanes * Shape.teams_down * Shape.teams_across;
  static constexpr int blocks = Shape.blocks;
  static constexpr int depth = Shape.depth;
  static constexpr int stages = Shape.stages;
  static constexpr int step = Shape.step;
  static constexpr int steps = depth / step;
  static constexpr int teams_down = Shape.teams_down;
  static constexpr int down = Shape.rows / teams_down / mma::rows;  // a team's fragments
  static constexpr int across = Shape.cols / Shape.teams_across / mma::cols;
  static constexpr int parts = is_complex<T> ? 2 : 1;
  static_assert(steps % 2 == 0 && stages >= 2);

  using A = Feed<T, Shape.rows, depth, threads, AAlongK>;
  using B = Feed<T, Shape.cols, depth, threads, BAlongK>;
  using Part = Tile<T, Shape.rows, Shape.cols>;
  using Sums = double[parts][down][across][4];

  struct Stage {
    alignas(16) T a[A::elements];
    alignas(16) T b[B::elements];
  };
  struct Shared {
    Stage stage[stages];
  };

  // One step's operands, with real and imaginary parts apart.
  struct Fragments {
    double a[parts][down][step / 2];
    double b[parts][across][step / 4];
  };

  Product product;
  Tiling tiling;

  FLAG_DEVICE void operator()([[maybe_unused]] const Context& context, [[maybe_unused]] Shared& shared) const {
    // This kernel never runs on older cards, so it is not compiled for them.
#if FLAG_SM == 0 || FLAG_SM >= 800
    const Part tile(context, product, tiling);
    if (tile.cols <= 0) return;
    const int lane = context.thread() % mma::lanes;
    const int team = context.thread() / mma::lanes;
    const int top = team % teams_down * down * mma::rows;
    const int left = team / teams_down * across * mma::cols;

    Sums sums = {};
    const mma::Place in_a = mma::in_a(lane, 0);
    const mma::Place in_b = mma::in_b(lane, 0);
    accumulate(context, shared, tile, A::offset(top + in_a.row, in_a.col), B::offset(left + in_b.col, in_b.row), sums);

    const mma::Place in_c = mma::in_c(lane, 0);
    const Output<T> output(context, product, tile, top + in_c.row, left + in_c.col);
    output.template store<2 * down, 2 * across, 1>(
        [&](int i, int j) {
          const int held = i % 2 * 2 + j % 2;
          return make<T>(sums[0][i / 2][j / 2][held], sums[parts - 1][i / 2][j / 2][held]);
        },
        [](int i) { return i / 2 * mma::rows + mma::in_c(0, i % 2 * 2).row; },
        [](int j) { return j / 2 * mma::cols + mma::in_c(0, j % 2).col; });
#endif
  }

  // A short k-tile goes first, so that the main loop has no edge in k. The barrier comes before a k-tile's last step,
  // whose multiplications then hide the first loads from the next k-tile.
  FLAG_DEVICE void accumulate(const Context& context, Shared& shared, const Part& tile, int a_offset, int b_offset,
                              Sums& sums) const {
    const int thread = context.thread();
    A a(product.a, thread, tile.row, tile.first_k, tile.rows);
    B b(product.b, thread, tile.col, tile.first_k, tile.cols);
    const int rest = tile.depth % depth;
    if (rest > 0) {
      const FLAG_Dim k = tile.first_k + tile.depth - rest;
      A::copy_short(shared.stage[0].a, product.a, thread, tile.row, k, tile.rows, rest);
      B::copy_short(shared.stage[0].b, product.b, thread, tile.col, k, tile.cols, rest);
      commit_copies();
    }
    const int k_tiles = ceil_div(tile.depth, depth);
    const auto refill = [&](Stage& stage, int k_tile) {
      a.copy_next(stage.a, k_tile < k_tiles);
      b.copy_next(stage.b, k_tile < k_tiles);
      commit_copies();
    };
    FLAG_ROLLED
    for (int k_tile = rest > 0 ? 1 : 0; k_tile < stages; ++k_tile) refill(shared.stage[k_tile], k_tile);
    prefetch_output<threads>(context, product, tile);
    await_copies<stages - 1>();
    context.barrier();

    Fragments fragments[2];
    int now = 0;
    const auto load_step = [&](int index) {
      load_fragments(fragments[index % 2], shared.stage[now].a + a_offset, shared.stage[now].b + b_offset,
                     index * step);
    };
    load_step(0);
    FLAG_ROLLED
    for (int k_tile = 0; k_tile < k_tiles; ++k_tile) {
      FLAG_UNROLL
      for (int index = 1; index < steps; ++index) {
        load_step(index);
        add_products(context, sums, fragments[(index - 1) % 2]);
      }
      await_copies<stages - 2>();
      context.barrier();
      Stage& used = shared.stage[now];
      now = now == stages - 1 ? 0 : now + 1;
      load_step(0);
      add_products(context, sums, fragments[1]);
      refill(used, k_tile + stages);
    }
  }

  FLAG_DEVICE void load_fragments(Fragments& to, const T* a, const T* b, int k) const {
    FLAG_UNROLL
    for (int i = 0; i < down; ++i) {
      FLAG_UNROLL
      for (int held = 0; held < step / 2; ++held) {
        const mma::Place place = mma::in_a(0, held);
        const T value = load(a + A::offset(i * mma::rows + place.row, k + place.col));
        to.a[0][i][held] = real_part(value);
        if constexpr (is_complex<T>) to.a[1][i][held] = flip_sign(value.im, product.a.conjugated ? sign_bit : 0);
      }
    }
    FLAG_UNROLL
    for (int j = 0; j < across; ++j) {
      FLAG_UNROLL
      for (int held = 0; held < step / 4; ++held) {
        const mma::Place place = mma::in_b(0, held);
        const T value = load(b + B::offset(j * mma::cols + place.col, k + place.row));
        to.b[0][j][held] = real_part(value);
        if constexpr (is_complex<T>) to.b[1][j][held] = flip_sign(value.im, product.b.conjugated ? sign_bit : 0);
      }
    }
  }

  // A complex product is four real ones, in an order that keeps two updates of one sum far apart.
  FLAG_DEVICE static void add_products(const Context& context, Sums& sums, const Fragments& x) {
    FLAG_UNROLL
    for (int term = 0; term < parts * parts; ++term) {
      const int of_a = term / 2;
      const int of_b = term % 2;
      FLAG_UNROLL
      for (int j = 0; j < across; ++j) {
        double right[step / 4];
        FLAG_UNROLL
        for (int held = 0; held < step / 4; ++held) {
          right[held] = term == 3 ? flip_sign(x.b[of_b][j][held], sign_bit) : x.b[of_b][j][held];
        }
        FLAG_UNROLL
        for (int i = 0; i < down; ++i) mma::multiply(context, sums[of_a ^ of_b][i][j], x.a[of_a][i], right);
      }
    }
  }
};

template <class T, TensorShape Shape>
FLAG_Error launch_tensor(Queue& queue, const Product& product) {
  const Tiling tiling(product, Shape.rows, Shape.cols);
  const Grid grid = tiling.grid(product);
  if (product.a.along_k) {
    return product.b.along_k ? launch(queue, grid, TensorGemm<T, Shape, true, true>{product, tiling})
                             : launch(queue, grid, TensorGemm<T, Shape, true, false>{product, tiling});
  }
  return product.b.along_k ? launch(queue, grid, TensorGemm<T, Shape, false, true>{product, tiling})
                           : launch(queue, grid, TensorGemm<T, Shape, false, false>{product, tiling});
}

template <class T, TensorShape Shape>
GemmKernel tensor_kernel(double rate, double overhead) {
  return {kernel_name("tensor", {Shape.rows, Shape.cols, Shape.depth},
                      {Shape.teams_down, Shape.teams_across, Shape.stages, Shape.step}),
          FLAG_FLOAT + letter_index<T>,
          true,
          Shape.rows,
          Shape.cols,
          sizeof(typename TensorGemm<T, Shape, true, true>::Shared),
          rate,
          overhead,
          launch_tensor<T, Shape>,
          Shape.blocks > 1 ? GemmKernel{}.start : 0};
}

}  // namespace flag::kernels
