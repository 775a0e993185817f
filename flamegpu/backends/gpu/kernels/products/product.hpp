// What the GEMM kernels share: their arguments, the tile that a block takes, and how it stores its sums.
#pragma once

#include <flamegpu/backends/gpu/kernels/instructions.hpp>

#include <string>
#include <vector>

namespace flag::kernels {

// A, or the transpose of B: a matrix with k columns.
struct Factor {
  const void* data;
  FLAG_Dim ld;
  bool along_k;  // its rows are contiguous, and not its columns
  bool conjugated;

  template <class T>
  FLAG_DEVICE const T* at(FLAG_Dim i, FLAG_Dim k) const {
    return follow<T>(data) + (along_k ? i * ld + k : i + k * ld);
  }
};

// Where one factor is a triangle filled out with zeros, a tile needs only some values of k.
enum class Band { all, up_to_row, from_row, up_to_col, from_col };

// C := alpha A B + beta C.
struct Product {
  FLAG_Datatype type;
  FLAG_Dim m, n, k;
  FLAG_Scalar alpha, beta;
  Factor a, b;
  FLAG_Output c;
  FLAG_Uplo uplo = FLAG_FULL_MATRIX;
  bool hermitian = false;
  Band band = Band::all;
  FLAG_Dim slice = k;  // blocks with index y take this much of k, and write to the y-th of several C side by side
  int wanted_rows = 0, wanted_cols = 0;  // the tile that a plan asks for, where 0 leaves a side open
};

Product product_of(const FLAG_Gemm_args& args);

// Queues the product on the kernel that should be fastest.
FLAG_Error multiply(Queue& queue, const Product& product);

// If the product's k is worth splitting, this leaves each slice's part of A B in the workspace, as m x n matrices side
// by side, and sets `slices` to their number. Otherwise it only sets `slices` to 0.
FLAG_Error multiply_slices(Queue& queue, const Product& product, int& slices);

// One tile shape of one kernel for one type.
struct GemmKernel {
  std::string name;
  FLAG_Datatype type;
  bool tensor;
  int rows, cols;
  std::size_t shared_bytes;
  // Estimates for the choice among shapes: the main loop's share of the device's peak, and the rest of a tile's time as
  // so many more steps of k.
  double rate, overhead;
  FLAG_Error (*launch)(Queue& queue, const Product& product);
  double start = 72;  // more such steps for a multiprocessor's first tile, which no other tile hides
};

inline bool can_run(const Queue& queue, const GemmKernel& kernel) {
  return kernel.shared_bytes <= queue.shared_bytes && (!kernel.tensor || queue.has_mma);
}

// Such as "fermi-128x64x8-8x4".
std::string kernel_name(const char* family, std::initializer_list<int> tile, std::initializer_list<int> details);

// Every kernel of this platform, whether or not the device can run it.
const std::vector<GemmKernel>& gemm_kernels();

// The blocks of a launch as a rectangle. A triangle of square tiles is folded into one, so that no block is idle.
struct Tiling {
  unsigned down, across;
  bool even;  // whether the folded triangle has an even order

  Tiling(const Product& product, int rows, int cols)
      : down(static_cast<unsigned>(ceil_div(product.m, rows))),
        across(static_cast<unsigned>(ceil_div(product.n, cols))),
        even(down % 2 == 0) {
    if (product.uplo == FLAG_FULL_MATRIX) return;
    across = ceil_div(down, 2) * static_cast<unsigned>(rows / cols);
    down += even ? 1 : 0;
  }

  Grid grid(const Product& product) const {
    return {down * across, static_cast<unsigned>(ceil_div(product.k, product.slice))};
  }
};

// A block's part of the product.
template <class T, int Rows, int Cols>
struct Tile {
  static_assert(Rows % Cols == 0, "a square must be a whole number of tiles");

  FLAG_Dim row, col, first_k;
  int rows, cols, depth;  // inside the matrices; cols may be 0 or less

  FLAG_DEVICE Tile(const Context& context, const Product& product, const Tiling& tiling) {
    // Blocks that run at the same time cover a patch, and find each other's operands in the cache.
    constexpr unsigned patch = 8;
    const bool longest_last = product.band == Band::up_to_row || product.band == Band::up_to_col;
    const unsigned index = longest_last ? context.grid_x() - 1 - context.block_x() : context.block_x();
    const unsigned top = index / (patch * tiling.across) * patch;
    const unsigned height = min_of(tiling.down - top, patch);
    const unsigned within = index - top * tiling.across;
    unsigned i = top + within % height;
    unsigned j = within / height;
    if (product.uplo != FLAG_FULL_MATRIX) unfold(tiling, product.uplo, i, j);
    row = FLAG_Dim{i} * Rows;
    col = FLAG_Dim{j} * Cols;
    rows = static_cast<int>(min_of(product.m - row, Rows));
    cols = static_cast<int>(min_of(product.n - col, Cols));

    first_k = context.block_y() * product.slice;
    FLAG_Dim end = min_of(first_k + product.slice, product.k);
    if (product.band == Band::from_row) first_k = row;
    if (product.band == Band::from_col) first_k = col;
    if (product.band == Band::up_to_row) end = row + rows;
    if (product.band == Band::up_to_col) end = col + cols;
    const bool unread = product.alpha.address && equals(scalar<T>(product.alpha), 0);
    depth = unread ? 0 : static_cast<int>(end - first_k);
  }

 private:
  FLAG_DEVICE static void unfold(const Tiling& tiling, FLAG_Uplo uplo, unsigned& i, unsigned& j) {
    constexpr unsigned parts = Rows / Cols;
    const unsigned shift = tiling.even ? 1 : 0;
    const unsigned half = tiling.across / parts;
    const unsigned square = j / parts;
    const bool in_place = i >= square + shift;
    const unsigned larger = in_place ? i - shift : half + square + shift - 1;
    const unsigned smaller = in_place ? square : half + i;
    i = uplo == FLAG_LOWER_TRIANGULAR ? larger : smaller;
    j = (uplo == FLAG_LOWER_TRIANGULAR ? smaller : larger) * parts + j % parts;
  }
};

// A short product takes little longer than reading its tile of C, so the two should overlap.
template <int Threads, class T, int Rows, int Cols>
FLAG_DEVICE void prefetch_output(const Context& context, const Product& product, const Tile<T, Rows, Cols>& tile) {
  constexpr int short_depth = 512;
  constexpr int line = 128 / sizeof(T);
  constexpr int lines = Rows / line;
  if (tile.depth > short_depth || (!product.beta.address && product.beta.re == 0)) return;
  const int i = context.thread() % lines * line;
  if (i >= tile.rows) return;
  const T* first = follow<T>(product.c.data) + (tile.row + i + tile.col * product.c.ld);
  for (int j = context.thread() / lines; j < tile.cols; j += Threads / lines) prefetch(first + j * product.c.ld);
}

// A tile of C, as one thread sees it from its first element.
template <class T>
class Output {
 public:
  template <int Rows, int Cols>
  FLAG_DEVICE Output(const Context& context, const Product& product, const Tile<T, Rows, Cols>& tile, int i, int j)
      : alpha_(scalar<T>(product.alpha)),
        beta_(scalar<T>(product.beta)),
        ld_(product.c.ld),
        first_(follow<T>(product.c.data) + (tile.row + i + (context.block_y() * product.n + tile.col + j) * ld_)),
        rows_(tile.rows - i),
        cols_(tile.cols - j),
        hermitian_(product.hermitian) {
    if (hermitian_) {
      alpha_ = make<T>(real_part(alpha_));
      beta_ = make<T>(real_part(beta_));
    }
    const bool crossed = product.uplo != FLAG_FULL_MATRIX && tile.row < tile.col + Cols && tile.col < tile.row + Rows;
    if (crossed) {
      diagonal_ = static_cast<int>(tile.col - tile.row) + j - i;
      if (product.uplo == FLAG_LOWER_TRIANGULAR) lowest_ = diagonal_;
      if (product.uplo == FLAG_UPPER_TRIANGULAR) highest_ = diagonal_;
    }
    whole_ = !crossed && tile.rows == Rows && tile.cols == Cols;
  }

  FLAG_DEVICE bool has(int i, int j) const { return i < rows_ && j < cols_ && i - j >= lowest_ && i - j <= highest_; }

  // Whether all of the tile is written, and a thread's packets are aligned.
  FLAG_DEVICE bool takes_packets() const { return whole_ && is_aligned(first_, ld_); }

  // sum(a, b) belongs `row(a)` below the first element and `col(b)` to its right. With a Run above 1, that many rows at
  // a time are neighbours, and takes_packets() must hold.
  template <int Rows, int Cols, int Run, class Sum, class Row, class Col>
  FLAG_DEVICE void store(Sum sum, Row row, Col col) const {
    // The compiler cannot move a load above a store, so a batch of loads goes first.
    constexpr int batch = min_of(Cols, ceil_div(128, Rows * static_cast<int>(sizeof(T))));
    const bool reads = !equals(beta_, 0);
    FLAG_UNROLL
    for (int first = 0; first < Cols; first += batch) {
      Packet<T, Run> values[batch][Rows / Run] = {};
      FLAG_UNROLL
      for (int b = 0; b < batch; ++b) {
        FLAG_UNROLL
        for (int a = 0; a < Rows; a += Run) {
          const int i = row(a);
          const int j = col(first + b);
          if (reads && (Run > 1 || has(i, j))) values[b][a / Run] = load_packet<Run>(first_ + j * ld_ + i);
        }
      }
      FLAG_UNROLL
      for (int b = 0; b < batch; ++b) {
        FLAG_UNROLL
        for (int a = 0; a < Rows; a += Run) {
          const int i = row(a);
          const int j = col(first + b);
          Packet<T, Run>& packet = values[b][a / Run];
          FLAG_UNROLL
          for (int e = 0; e < Run; ++e) packet.at[e] = result(sum(a + e, first + b), packet.at[e], i + e - j);
          if (Run > 1 || has(i, j)) store_packet(first_ + j * ld_ + i, packet);
        }
      }
    }
  }

 private:
  static constexpr int far = 1 << 20;

  FLAG_DEVICE T result(T sum, T old, [[maybe_unused]] int below) const {
    if constexpr (is_complex<T>) {
      const bool real = hermitian_ && below == diagonal_;
      const T value = plus_product(scaled(beta_, T{old.re, real ? 0 : old.im}), alpha_, sum);
      return {value.re, real ? 0 : value.im};
    } else {
      return beta_ * old + alpha_ * sum;
    }
  }

  T alpha_, beta_;
  FLAG_Dim ld_;
  T* first_;
  int rows_, cols_;
  int diagonal_ = far, lowest_ = -far, highest_ = far;  // values of i - j
  bool hermitian_, whole_;
};

}  // namespace flag::kernels
