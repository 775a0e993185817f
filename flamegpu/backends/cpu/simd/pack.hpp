// Into strips and panels, and back.

// to := factor from', for a square of one vector's side.
template <class R>
HWY_INLINE void transpose_square(const R* from, Dim from_ld, R factor, R* to, Dim to_ld) {
  constexpr Dim side = lanes<R>;
  constexpr Dim rounds = std::countr_zero<std::size_t>(side);
  std::array<Vector<R>, side> square;
  FLAG_UNROLL
  for (Dim j = 0; j < side; ++j) square[j] = load(from + j * from_ld) * splat(factor);
  // Each round moves one bit of an element's row number into its column number.
  FLAG_UNROLL
  for (Dim round = 0; round < rounds; ++round) {
    const auto before = square;
    FLAG_UNROLL
    for (Dim j = 0; j < side / 2; ++j) {
      const auto halves = evens_and_odds(before[2 * j], before[2 * j + 1]);
      square[j] = halves[0];
      square[j + side / 2] = halves[1];
    }
  }
  FLAG_UNROLL
  for (Dim j = 0; j < side; ++j) store(square[j], to + j * to_ld);
}

// to := from', times `factor` if it is real. `from` is rows x cols.
template <class T>
HWY_INLINE void transpose(const T* from, Dim from_ld, Dim rows, Dim cols, T factor, T* to, Dim to_ld) {
  constexpr Dim side = is_complex<T> ? 4 : vector_rows<T>;
  for (Dim i = 0; i < rows; i += side) {
    for (Dim j = 0; j < cols; j += side) {
      if constexpr (!is_complex<T>) {
        if (i + side <= rows && j + side <= cols) {
          transpose_square(from + i + j * from_ld, from_ld, factor, to + j + i * to_ld, to_ld);
          continue;
        }
      }
      for (Dim q = j; q < std::min(j + side, cols); ++q) {
        for (Dim p = i; p < std::min(i + side, rows); ++p) {
          to[q + p * to_ld] = is_complex<T> ? from[p + q * from_ld] : factor * from[p + q * from_ld];
        }
      }
    }
  }
}

// What packing does to the elements on their way.
template <class T>
struct Treatment {
  T factor;
  bool conjugated, other_conjugated;
};

// One column of a strip. Rows past the last are zeros, which cost nothing to multiply.
template <class T>
HWY_INLINE void pack_column(const T* from, Dim rows, const Treatment<T> treatment, T* to) {
  using R = RealOf<T>;
  FLAG_UNROLL
  for (Dim i = 0; i < tile_vectors * lanes<R>; i += lanes<R>) {
    Vector<R> x = rows >= tile_rows<T> ? load(reals(from) + i) : load_part(reals(from) + i, 0, parts<T> * rows - i);
    if constexpr (is_complex<T>) x = x * pairs<R>(1, treatment.conjugated ? -1 : 1);
    x = times(x, treatment.factor);
    store(x, reals(to) + i);
    if constexpr (is_complex<T>) store(turned<R>(x, treatment.other_conjugated), reals(to + tile_rows<T>) + i);
  }
}

// Columns are read several at a time, to keep more of memory's answers on their way.
constexpr Dim columns_together = 8;

template <class T>
void pack(const Block<const T> a, T factor, bool other_conjugated, T* strips) {
  const Treatment<T> treatment{factor, a.conjugated, other_conjugated};
  constexpr Dim step = strip_step<T>;
  if (a.row_stride == 1) {
    for (Dim first = 0; first < a.cols; first += columns_together) {
      const Dim last = std::min(first + columns_together, a.cols);
      T* strip = strips;
      for (Dim i = 0; i < a.rows; i += tile_rows<T>, strip += step * a.cols) {
        for (Dim j = first; j < last; ++j) {
          const T* from = a.data + i + j * a.col_stride;
          fetch<2>(from + columns_together * a.col_stride, tile_rows<T> * sizeof(T));
          pack_column(from, a.rows - i, treatment, strip + j * step);
        }
      }
    }
    return;
  }
  for (Dim i = 0; i < a.rows; i += tile_rows<T>, strips += step * a.cols) {
    const Dim rows = std::min(tile_rows<T>, a.rows - i);
    transpose(&a(i, 0), a.row_stride, a.cols, rows, factor, strips, step);
    if (!is_complex<T> && rows % vector_rows<T> == 0) continue;
    const Treatment<T> rest = is_complex<T> ? treatment : Treatment<T>{make<T>(1), false, false};
    for (Dim j = 0; j < a.cols; ++j) pack_column(strips + j * step, rows, rest, strips + j * step);
  }
}

template <class T>
HWY_INLINE void copy_run(const T* from, Dim count, T* to) {
  using R = RealOf<T>;
  const Dim length = parts<T> * count;
  Dim i = 0;
  for (; i + lanes<R> <= length; i += lanes<R>) store(load(reals(from) + i), reals(to) + i);
  if (i < length) store_part(load_part(reals(from) + i, 0, length - i), reals(to) + i, 0, length - i);
}

template <class T>
void unpack(const T* strip, const Block<T> a) {
  if (a.row_stride != 1) return transpose(strip, strip_step<T>, a.rows, a.cols, make<T>(1), a.data, a.row_stride);
  for (Dim j = 0; j < a.cols; ++j, strip += strip_step<T>) {
    if (a.rows == tile_rows<T>) {
      copy_run(strip, tile_rows<T>, a.data + j * a.col_stride);
    } else {
      copy_run(strip, a.rows, a.data + j * a.col_stride);
    }
  }
}

template <class T>
void copy_panels(const Block<const T> b, T* panels) {
  for (Dim first = 0; first < b.rows; first += columns_together) {
    const Dim last = std::min(first + columns_together, b.rows);
    for (Dim j = 0; j < b.cols; j += tile_cols) {
      for (Dim i = first; i < last; ++i) {
        const T* from = b.data + j + i * b.row_stride;
        T* to = panels + j * b.rows + i * tile_cols;
        fetch<2>(from + columns_together * b.row_stride, tile_cols * sizeof(T));
        if (j + tile_cols <= b.cols) {
          std::memcpy(to, from, tile_cols * sizeof(T));
        } else {
          copy_run(from, b.cols - j, to);
        }
      }
    }
  }
}
