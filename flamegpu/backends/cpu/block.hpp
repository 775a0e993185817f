// A strided view of host memory. The cpu back end reduces sides and transpositions to a few cases on these.
#pragma once

#include <flamegpu/backends/common/arguments.hpp>
#include <flamegpu/backends/common/elementwise.hpp>

#include <algorithm>
#include <limits>

namespace flag::cpu {

using Dim = FLAG_Dim;
using elementwise::ceil_div;
using elementwise::is_complex;
using elementwise::RealOf;

constexpr Dim cache_line = 64;

constexpr Dim round_up(Dim count, Dim unit) { return ceil_div(count, unit) * unit; }

// The size of equal pieces that cover `count`. It is a multiple of `unit`, and near `best`.
constexpr Dim even_piece(Dim count, Dim best, Dim unit) {
  const Dim pieces = count <= best ? 1 : (count + best * 3 / 4) / best;
  return pieces == 1 ? count : round_up(ceil_div(count, pieces), unit);
}

// A matrix in which one of the two strides is 1, unless it has been reversed.
template <class T>
struct Block {
  T* data;
  Dim rows, cols;
  Dim row_stride, col_stride;
  bool conjugated = false;

  T& operator()(Dim i, Dim j) const { return data[i * row_stride + j * col_stride]; }

  // At most m x n, from (i, j) on.
  Block part(Dim i, Dim j, Dim m, Dim n) const {
    return {&(*this)(i, j), std::min(m, rows - i), std::min(n, cols - j), row_stride, col_stride, conjugated};
  }
  Block transposed() const { return {data, cols, rows, col_stride, row_stride, conjugated}; }
  Block adjoint() const {
    return {data, cols, rows, col_stride, row_stride, is_complex<std::remove_const_t<T>> && !conjugated};
  }
  Block reversed() const { return {&(*this)(rows - 1, cols - 1), rows, cols, -row_stride, -col_stride, conjugated}; }

  operator Block<const T>() const { return {data, rows, cols, row_stride, col_stride, conjugated}; }
};

// op(A), which is rows x cols.
template <class T>
Block<const T> block_of(const FLAG_Input& a, Dim rows, Dim cols) {
  const auto* data = static_cast<const T*>(a.data);
  const bool conjugated = is_complex<T> && is_conjugated(a);
  const bool transposed = is_transposed(a);
  return {data, rows, cols, transposed ? a.ld : 1, transposed ? 1 : a.ld, conjugated};
}

template <class T>
Block<T> block_of(const FLAG_Output& c, Dim rows, Dim cols) {
  return {static_cast<T*>(c.data), rows, cols, 1, c.ld};
}

// A vector as one column.
template <class T>
Block<T> block_of(const FLAG_Vector& x, Dim length) {
  return {static_cast<T*>(x.data), length, 1, x.step, 1, x.conjugated != 0};
}

// The elements (i, j) with lowest <= i - j <= highest.
struct Band {
  static constexpr Dim unbounded = std::numeric_limits<Dim>::max() / 4;
  Dim lowest = -unbounded, highest = unbounded;

  static Band lower() { return {.lowest = 0}; }
  static Band upper() { return {.highest = 0}; }
  static Band of(FLAG_Uplo uplo) { return uplo == FLAG_LOWER_TRIANGULAR ? lower() : upper(); }

  Band from(Dim i, Dim j) const { return {lowest - i + j, highest - i + j}; }
  Band transposed() const { return {-highest, -lowest}; }
  bool covers(Dim rows, Dim cols) const { return lowest <= 1 - cols && highest >= rows - 1; }
  // How many rows, from the first on and out of `rows`, lie wholly within the band.
  Dim covered_rows(Dim rows, Dim cols) const { return lowest <= 1 - cols ? std::min(rows, highest + 1) : 0; }

  // The range of rows, out of `rows`, that the band has in columns [first, last).
  Dim first_row(Dim first) const { return std::max<Dim>(0, first + lowest); }
  Dim end_row(Dim last, Dim rows) const { return std::min(rows, last + highest); }
};

}  // namespace flag::cpu
