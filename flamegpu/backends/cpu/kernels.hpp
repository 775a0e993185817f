// The few loops that are compiled for each instruction set. All else in the cpu back end is written on top of them.
//
// A micro-panel is `tile_rows` rows of a matrix, packed column after column. In a complex micro-panel each column x is
// followed by i x, so that a complex product is a real one of twice the depth. If -i x is stored there instead, the
// other factor acts as its conjugate.
#pragma once

#include <flamegpu/backends/cpu/block.hpp>

#include <array>
#include <cstddef>
#include <cstdint>
#include <tuple>

namespace flag::cpu {

constexpr Dim cache_line = 64;
constexpr Dim max_tile_cols = 8;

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

// Within the band, C := alpha A B + beta C. A lies in a micro-panel, and starts at a multiple of `vector_rows`. B is
// column-major, so it seldom needs a copy. The usual row-major panel was slower on Ice Lake once it left the L1 cache.
template <class T>
struct Tile {
  Dim rows = 0, cols = 0, depth = 0;
  const T* a = nullptr;
  const T* b = nullptr;
  Dim b_ld;
  T* c = nullptr;
  Dim c_ld;
  RealOf<T> alpha, beta;
  Band band = {};
  std::array<Upcoming, 3> upcoming = {};
};

// A diagonal block of a triangular matrix: an upper triangle of at most `tile_cols` columns.
template <class T>
struct DiagonalBlock {
  Dim order;
  bool conjugated;
  bool divides;  // a solve divides by the diagonal, which otherwise holds reciprocals
  std::array<std::array<T, max_tile_cols>, max_tile_cols> columns;
};

// The columns [first, last) of a triangle that stands for a symmetric or Hermitian matrix.
struct TrianglePart {
  bool lower, hermitian;
  Dim first, last;
};

template <class T>
struct Kernels {
  Dim vector_rows, tile_rows, tile_cols;
  Dim depth;  // the best number of columns for a micro-panel

  // From one column of a micro-panel to the next.
  Dim step() const { return is_complex<T> ? 2 * tile_rows : tile_rows; }

  // Packs factor A as micro-panels, one after another.
  void (*pack)(Block<const T> a, T factor, bool other_conjugated, T* micro_panels);
  void (*unpack)(const T* micro_panel, Block<T> a);
  // Copies a matrix whose rows are contiguous to one whose columns are.
  void (*copy_by_columns)(Block<const T> b, T* to, Dim ld);

  void (*multiply)(const Tile<T>& tile);
  // X := X U^-1 and X := X U, where X is in a micro-panel and its columns are `step` apart.
  void (*solve_diagonal)(T* x, Dim rows, Dim step, const DiagonalBlock<T>& u);
  void (*multiply_diagonal)(T* x, Dim rows, Dim step, const DiagonalBlock<T>& u);

  // y := y + A x, whatever A's `conjugated` says.
  void (*multiply_vector)(Block<const T> a, const T* x, T* y);

  // For the panels of LU and QR, on contiguous columns: y := Aᴴ x, x := factor x, and the pivot's size and place.
  void (*adjoint_times_vector)(Block<const T> a, const T* x, T* y);
  void (*scale)(T* x, Dim count, T factor);
  RealOf<T> (*largest_magnitude)(const T* x, Dim count);
  Dim (*find_pivot)(const T* x, Dim count);

  // The memory-bound loops of GEMV and SYMV: y := y + A x, y := y + Aᵀ x, and y := y + the part's terms of A x, with
  // each element read once. Columns and vectors are contiguous. No result depends on the operands' alignment.
  void (*add_columns)(Block<const T> a, const T* x, T* y);
  void (*add_dots)(Block<const T> a, const T* x, T* y);
  void (*add_symmetric)(Block<const T> a, TrianglePart part, const T* x, T* y);
};

struct KernelSet {
  const char* instruction_set;
  void (*read)(const std::byte* from, Dim bytes);  // reads each cache line once, to measure the bandwidth
  std::tuple<Kernels<float>, Kernels<double>, Kernels<elementwise::Complex<float>>,
             Kernels<elementwise::Complex<double>>>
      by_type;
};

// The kernels that suit this processor best, or those that FLAG_CPU_TARGET names. Throws std::invalid_argument for an
// unknown name.
const KernelSet& kernel_set();

template <class T>
const Kernels<T>& kernels() {
  return std::get<Kernels<T>>(kernel_set().by_type);
}

}  // namespace flag::cpu
