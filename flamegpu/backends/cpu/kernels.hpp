// The few loops that are compiled for each instruction set. All else in the cpu back end is written on top of them.
//
// A micro-panel is `tile_rows` rows of a matrix, packed column after column.
#pragma once

#include <flamegpu/backends/cpu/block.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <tuple>

namespace flag::cpu {

constexpr Dim max_lu_columns = 8;
constexpr Dim max_outer_terms = 4;

// The height of the next tile, if `left` rows remain. A tile of one vector is slow, so four vectors make two of two.
constexpr Dim next_tile_rows(Dim left, Dim vector_rows) {
  return left <= 3 * vector_rows ? left : left <= 4 * vector_rows ? 2 * vector_rows : 3 * vector_rows;
}

// Memory that will be needed soon, and is fetched while a tile computes.
struct Upcoming {
  const void* start = nullptr;
  Dim runs = 0, run_bytes = 0, stride_bytes = 0;
};

template <class T>
Upcoming upcoming(const Block<T>& block) {
  const Block<T> runs = block.row_stride == 1 ? block : block.transposed();
  const auto lead = static_cast<Dim>(reinterpret_cast<std::uintptr_t>(block.data) % cache_line);
  return {block.data, runs.cols, runs.rows > 0 && runs.cols > 0 ? lead + runs.rows * Dim{sizeof(T)} : 0,
          runs.col_stride * Dim{sizeof(T)}};
}

// A leading dimension for a copy, whose columns do not compete for the same sets of a cache.
template <class T>
constexpr Dim padded(Dim rows) {
  constexpr Dim line = cache_line / sizeof(T);
  return (ceil_div(rows, line) | 1) * line;
}

// Within the band, C := alpha A B + beta C.
template <class T>
struct Product {
  T alpha;
  Block<const T> a, b;
  T beta;
  Block<T> c;
  Band band = {};
  bool in_order = false;  // add the terms of each sum one after another, even if C is one row or column

  bool is_vector() const { return c.cols == 1 && !in_order && band.covers(c.rows, 1); }

  Product transposed() const {
    return {alpha, b.transposed(), a.transposed(), beta, c.transposed(), band.transposed(), in_order};
  }

  Product part(Dim i, Dim j, Dim m, Dim n) const {
    return {alpha,   a.part(i, 0, m, a.cols), b.part(0, j, b.rows, n), beta, c.part(i, j, m, n), band.from(i, j),
            in_order};
  }

  // At most `count` terms of each sum, from `first` on. The first piece applies beta.
  Product terms(Dim first, Dim count) const {
    return {alpha,
            a.part(0, first, a.rows, count),
            b.part(first, 0, count, b.cols),
            first == 0 ? beta : elementwise::make<T>(1),
            c,
            band,
            in_order};
  }
};

// As long as no sum has more terms than this, every product whose C is a matrix adds them in order.
constexpr Dim ordered_depth = 128;

// A product whose C fits in the registers. The columns of A and C are contiguous.
template <class T>
struct Tile {
  Dim rows = 0, cols = 0, depth = 0;
  const T* a = nullptr;
  Dim a_ld = 0;
  const T* b = nullptr;
  Dim b_step = 1, b_ld = 0;  // from one row of B to the next, and from one column to the next
  T* c = nullptr;
  Dim c_ld = 0;
  T alpha{}, beta{};
  bool a_conjugated = false, b_conjugated = false;
  Band band = {};
  // A run of tiles lies wholly within the band. The steps lead from one of them to the next.
  Dim count = 1, a_next = 0, b_next = 0, c_next = 0;
  Dim c_ahead = 0;  // unless this is 0, each tile of a run fetches the part of C that lies so far on
  std::span<const Upcoming> upcoming = {};
};

// What an element on a triangle's diagonal does to x: x := factor x, and then x := x / divisor if the solve divides.
template <class T>
struct Pivot {
  T factor;
  RealOf<T> divisor;
};

// A tile of X := alpha X U^-1 or X := alpha X U, for an upper triangle U and a real alpha. C is some columns of X, and
// A those before them. B is U's columns, whose diagonal block follows its `depth` rows. Only the first tile, which has
// no depth, may have fewer than `tile_cols` columns.
template <class T>
struct TriangleTile : Tile<T> {
  Pivot<T>* pivots = nullptr;
  bool divides = false;
};

// x := A^-1 x or x := A x, for the matrix that a triangle with contiguous columns stores, or for its transpose.
struct VectorForm {
  bool solves, lower, transposed, unit;
};

// The columns [first, last) of a triangle that stands for a symmetric or Hermitian matrix.
struct TrianglePart {
  bool lower, hermitian;
  Dim first, last;
};

// Where one way of computing a product overtakes another.
struct Crossovers {
  Dim narrow;       // a tall A is read in place if neither it nor C has more columns
  Dim shallow;      // with more terms, a product gains from the packed kernel even if C is in the second-level cache
  Dim small_bytes;  // a C of this size never gains from it
  Dim dot_vectors;  // longer rows of A are multiplied with a vector by a sweep
};

template <class T>
struct Kernels {
  Dim vector_rows, tile_rows, tile_cols;
  Dim depth;        // the best number of columns for a micro-panel
  Dim small_order;  // the largest triangle for `invert` and `square`
  Crossovers crossovers;

  // Packs A as micro-panels, one after another. Nothing is conjugated.
  void (*pack)(const Block<const T>& a, T* micro_panels);
  // Either block may lie by rows or by columns. Nothing is conjugated.
  void (*copy)(const Block<const T>& from, const Block<T>& to);
  void (*copy_lower)(const Block<const T>& from, const Block<T>& to);
  // Writes out the whole matrix that a lower triangle stands for.
  void (*fill_symmetric)(const Block<const T>& lower, bool hermitian, const Block<T>& to);

  // A lies in a micro-panel, and starts at a multiple of `vector_rows`. B is column-major, so it seldom needs a copy.
  // The usual row-major panel was slower on Ice Lake once it left the L1 cache.
  void (*multiply_packed)(const Tile<T>& tile);
  // These read their operands where they lie. C's columns are contiguous.
  // A's columns are contiguous, unless it has been packed in `micro_panels`.
  void (*multiply_down)(const Product<T>& product, const T* micro_panels, bool prefetches);
  // A's columns are contiguous, and C has no band.
  void (*multiply_across)(const Product<T>& product);
  // One or two products with the same C and band, and at most `max_outer_terms` terms in all. If there are several,
  // beta is 1. A's columns are contiguous, and it is not conjugated.
  void (*add_outer)(const Product<T>& product, const Product<T>* second);
  // A's columns are contiguous, and C is one column.
  void (*multiply_column)(const Product<T>& product);
  // A's rows and B's columns are contiguous.
  void (*multiply_by_dots)(const Product<T>& product);

  void (*solve_tile)(const TriangleTile<T>& tile);
  void (*multiply_tile)(const TriangleTile<T>& tile);
  void (*apply_to_vector)(const Block<const T>& a, VectorForm form, T* x);

  // Overwrites the lower triangle of C − A B with its Cholesky factor, and sets the pivots for solving with that. Gives
  // the number of good pivots.
  Dim (*factor_tile)(const TriangleTile<T>& tile);
  // L := L^-1 and L := Lᴴ L, for a small lower triangle.
  void (*invert)(const Block<T>& l, bool unit);
  void (*square)(const Block<T>& l);
  // LU of a panel that has at most `max_lu_columns` columns. Gives the first zero pivot, or else the panel's width.
  Dim (*factor_lu_panel)(const Block<T>& a, int* pivots, int threads);
  // Overwrites [alpha; x] with [beta; u2], and gives tau.
  T (*make_reflector)(T* column, Dim below, bool hermitian);

  // The memory-bound loops of GEMV and SYMV, for contiguous vectors that are not conjugated. No result depends on the
  // operands' alignment.
  // A's columns are contiguous, and it is not conjugated.
  void (*sweep_columns)(const Product<T>& product);
  // A's rows are contiguous.
  void (*sweep_rows)(const Product<T>& product);
  // y := y + the part's terms of A x, with each element read once.
  void (*add_symmetric)(const Block<const T>& a, TrianglePart part, const T* x, T* y);
};

struct KernelSet {
  const char* instruction_set;
  void (*read)(const std::byte* from, Dim bytes);  // reads each cache line once, to measure the bandwidth
  std::tuple<Kernels<float>, Kernels<double>, Kernels<elementwise::Complex<float>>,
             Kernels<elementwise::Complex<double>>>
      by_type;
};

// Picks the kernels that suit this processor best, or those that FLAG_CPU_TARGET names. Throws std::invalid_argument
// for an unknown name.
void choose_kernels();

// Set when the back end starts.
[[gnu::visibility("hidden")]] extern KernelSet kernel_set;

template <class T>
const Kernels<T>& kernels() {
  return std::get<Kernels<T>>(kernel_set.by_type);
}

}  // namespace flag::cpu
