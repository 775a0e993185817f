// The few loops that are compiled for each instruction set. All else in the cpu back end is written on top of them.
//
// A strip is `tile_rows` rows of a matrix, packed column after column. In a complex strip each column x is followed by
// i x, so that a complex product is a real one of twice the depth. With -i x there, the other factor acts conjugated.
#pragma once

#include <flamegpu/backends/cpu/block.hpp>

#include <array>
#include <cstddef>
#include <tuple>

namespace flag::cpu {

constexpr Dim cache_line = 64;
constexpr Dim most_tile_cols = 8;

// Memory that later tiles will need: `tile_cols` runs, fetched while this tile computes.
struct Upcoming {
  const void* start = nullptr;
  Dim stride_bytes = 0;
  Dim run_bytes = 0;
};

// Within the band, C := alpha A B + beta C. A is in a strip, from a multiple of `vector_rows` on.
template <class T>
struct Tile {
  Dim rows, cols, depth;
  const T* a;
  const T* b;
  Dim b_row_stride, b_col_stride;
  T* c;
  Dim ld;
  RealOf<T> alpha, beta;
  Band band = {};
  Upcoming upcoming = {};
};

// An upper triangle of at most `tile_cols` columns.
template <class T>
struct Corner {
  Dim order;
  bool conjugated;
  bool divides;  // a solve divides by the diagonal, which otherwise holds reciprocals
  std::array<std::array<T, most_tile_cols>, most_tile_cols> columns;
};

template <class T>
struct Kernels {
  Dim vector_rows, tile_rows, tile_cols;
  Dim depth;  // the most columns of a strip

  // From one column of a strip to the next.
  Dim step() const { return is_complex<T> ? 2 * tile_rows : tile_rows; }

  // Packs factor A as strips, one after another.
  void (*pack)(Block<const T> a, T factor, bool other_conjugated, T* strips);
  void (*unpack)(const T* strip, Block<T> a);
  // Copies B, whose rows are contiguous, as panels of `tile_cols` columns, each row after row.
  void (*copy_panels)(Block<const T> b, T* panels);

  void (*multiply)(const Tile<T>& tile);
  // X := X U^-1 and X := X U, where X is in a strip and its columns are `step` apart.
  void (*solve_corner)(T* x, Dim rows, Dim step, const Corner<T>& u);
  void (*multiply_corner)(T* x, Dim rows, Dim step, const Corner<T>& u);

  // y := y + A x, whatever A's `conjugated` says.
  void (*multiply_vector)(Block<const T> a, const T* x, T* y);
};

struct KernelSet {
  const char* instruction_set;
  Kernels<float> s;
  Kernels<double> d;
  Kernels<elementwise::Complex<float>> c;
  Kernels<elementwise::Complex<double>> z;
};

// The best for this processor, or the one that FLAG_CPU_TARGET names. Throws std::invalid_argument for an unknown name.
const KernelSet& kernel_set();

template <class T>
const Kernels<T>& kernels() {
  const auto& [name, s, d, c, z] = kernel_set();
  return std::get<elementwise::letter_index<T>>(std::tie(s, d, c, z));
}

}  // namespace flag::cpu
