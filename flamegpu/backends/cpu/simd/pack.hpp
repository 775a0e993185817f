// Packing into micro-panels and panels, and unpacking.

// to := from', for a square of one vector's side.
#if HWY_TARGET == HWY_AVX2

// Shuffles across a vector's halves are slow here, so the loads do that part.
template <class R>
HWY_INLINE void transpose_square(const R* from, Dim from_ld, R* to, Dim to_ld) {
  constexpr Dim half = lanes<R> / 2;
  const hn::ScalableTag<R> tag;
  const hn::Half<decltype(tag)> half_tag;
  FLAG_UNROLL
  for (Dim top = 0; top < lanes<R>; top += half) {
    std::array<Vector<R>, half> rows;
    FLAG_UNROLL
    for (Dim j = 0; j < half; ++j) {
      const R* column = from + top + j * from_ld;
      rows[j] = hn::Combine(tag, hn::LoadU(half_tag, column + half * from_ld), hn::LoadU(half_tag, column));
    }
    FLAG_UNROLL
    for (Dim round = 0; round < half / 2; ++round) {
      const auto before = rows;
      FLAG_UNROLL
      for (Dim j = 0; j < half / 2; ++j) {
        rows[2 * j] = hn::InterleaveLower(tag, before[j], before[j + half / 2]);
        rows[2 * j + 1] = hn::InterleaveUpper(tag, before[j], before[j + half / 2]);
      }
    }
    FLAG_UNROLL
    for (Dim i = 0; i < half; ++i) store(rows[i], to + (top + i) * to_ld);
  }
}

#else

template <class R>
HWY_INLINE void transpose_square(const R* from, Dim from_ld, R* to, Dim to_ld) {
  constexpr Dim side = lanes<R>;
  constexpr Dim rounds = std::countr_zero<std::size_t>(side);
  std::array<Vector<R>, side> square;
  FLAG_UNROLL
  for (Dim j = 0; j < side; ++j) square[j] = load(from + j * from_ld);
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

#endif

// to := from', where `from` is rows x cols.
template <class T>
HWY_INLINE void transpose(const T* from, Dim from_ld, Dim rows, Dim cols, T* to, Dim to_ld) {
  // A single-precision complex number moves as one double.
  using Lane = std::conditional_t<sizeof(T) == sizeof(float), float, double>;
  constexpr bool fits_a_lane = sizeof(T) == sizeof(Lane);
  constexpr Dim side = fits_a_lane ? lanes<Lane> : cache_line / sizeof(T);
  const auto one_by_one = [&](Dim i, Dim j, Dim m, Dim n) {
    for (Dim p = i; p < i + m; ++p) {
      for (Dim q = j; q < j + n; ++q) std::memcpy(to + q + p * to_ld, from + p + q * from_ld, sizeof(T));
    }
  };
  const Dim whole_rows = rows / side * side;
  const Dim whole_cols = cols / side * side;
  for (Dim i = 0; i < whole_rows; i += side) {
    for (Dim j = 0; j < whole_cols; j += side) {
      if constexpr (fits_a_lane) {
        transpose_square(reinterpret_cast<const Lane*>(from + i + j * from_ld), from_ld,
                         reinterpret_cast<Lane*>(to + j + i * to_ld), to_ld);
      } else {
        one_by_one(i, j, side, side);
      }
    }
    one_by_one(i, whole_cols, side, cols - whole_cols);
  }
  one_by_one(whole_rows, 0, rows - whole_rows, cols);
}

// What packing does to the elements on their way.
template <class T>
struct Treatment {
  T factor;
  bool conjugated, other_conjugated;
};

// One column of a micro-panel. Rows past the last are zeros, which cost nothing to multiply.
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

// Columns are read several at a time, to keep more memory requests in flight.
constexpr Dim columns_together = 8;

template <class T>
void pack(const Block<const T> a, T factor, bool other_conjugated, T* micro_panels) {
  const Treatment<T> treatment{factor, a.conjugated, other_conjugated};
  constexpr Dim step = micro_panel_step<T>;
  if (a.row_stride == 1) {
    for (Dim first = 0; first < a.cols; first += columns_together) {
      const Dim last = std::min(first + columns_together, a.cols);
      T* micro_panel = micro_panels;
      for (Dim i = 0; i < a.rows; i += tile_rows<T>, micro_panel += step * a.cols) {
        for (Dim j = first; j < last; ++j) {
          pack_column(&a(i, j), a.rows - i, treatment, micro_panel + j * step);
        }
      }
    }
    return;
  }
  for (Dim i = 0; i < a.rows; i += tile_rows<T>, micro_panels += step * a.cols) {
    const Dim rows = std::min(tile_rows<T>, a.rows - i);
    transpose(&a(i, 0), a.row_stride, a.cols, rows, micro_panels, step);
    if (!is_complex<T> && equals(factor, 1) && rows % vector_rows<T> == 0) continue;
    for (Dim j = 0; j < a.cols; ++j) pack_column(micro_panels + j * step, rows, treatment, micro_panels + j * step);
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
void unpack(const T* micro_panel, const Block<T> a) {
  if (a.row_stride != 1) return transpose(micro_panel, micro_panel_step<T>, a.rows, a.cols, a.data, a.row_stride);
  for (Dim j = 0; j < a.cols; ++j, micro_panel += micro_panel_step<T>) {
    if (a.rows == tile_rows<T>) {
      copy_run(micro_panel, tile_rows<T>, a.data + j * a.col_stride);
    } else {
      copy_run(micro_panel, a.rows, a.data + j * a.col_stride);
    }
  }
}

template <class T>
void copy_by_columns(const Block<const T> b, T* to, Dim ld) {
  transpose(b.data, b.row_stride, b.cols, b.rows, to, ld);
}
