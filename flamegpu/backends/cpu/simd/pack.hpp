// Copying, transposing, and packing into micro-panels.

// to := from', for a square of `Side` real numbers, which may be fewer than a vector holds.
template <class R, Dim Side>
HWY_INLINE void transpose_square(const R* from, Dim from_ld, R* to, Dim to_ld) {
#if HWY_TARGET == HWY_SCALAR
  for (Dim i = 0; i < Side * Side; ++i)
    std::memcpy(to + i % Side + i / Side * to_ld, from + i / Side + i % Side * from_ld, sizeof(R));
#else
  const hn::FixedTag<R, Side> tag;
  // In vectors of 32 bytes, shuffles across the halves are slow, so the loads do that part.
  constexpr Dim count = Side * sizeof(R) == 32 ? Side / 2 : Side;
  constexpr Dim rounds = std::countr_zero<std::size_t>(count);
  FLAG_UNROLL
  for (Dim top = 0; top < Side; top += count) {
    std::array<hn::Vec<decltype(tag)>, count> rows;
    FLAG_UNROLL
    for (Dim j = 0; j < count; ++j) {
      const R* column = from + top + j * from_ld;
      if constexpr (count == Side) {
        rows[j] = hn::LoadU(tag, column);
      } else {
        const hn::Half<decltype(tag)> half;
        rows[j] = hn::Combine(tag, hn::LoadU(half, column + count * from_ld), hn::LoadU(half, column));
      }
    }
    // Each round moves one bit of an element's row number into its column number.
    FLAG_UNROLL
    for (Dim round = 0; round < rounds; ++round) {
      const auto before = rows;
      FLAG_UNROLL
      for (Dim j = 0; j < count / 2; ++j) {
        if constexpr (Side * sizeof(R) > 32) {
          rows[j] = hn::ConcatEven(tag, before[2 * j + 1], before[2 * j]);
          rows[j + count / 2] = hn::ConcatOdd(tag, before[2 * j + 1], before[2 * j]);
        } else {
          rows[2 * j] = hn::InterleaveLower(tag, before[j], before[j + count / 2]);
          rows[2 * j + 1] = hn::InterleaveUpper(tag, before[j], before[j + count / 2]);
        }
      }
    }
    FLAG_UNROLL
    for (Dim i = 0; i < count; ++i) hn::StoreU(rows[i], tag, to + (top + i) * to_ld);
  }
#endif
}

// to := from', where `from` is rows x cols, by the largest squares that fit. The last ones overlap those before them.
template <class T, Dim Side = sizeof(T) <= sizeof(double) ? vector_rows<T> : cache_line / sizeof(T)>
HWY_NOINLINE void transpose(const T* from, Dim from_ld, Dim rows, Dim cols, T* to, Dim to_ld) {
  if constexpr (Side > 1) {
    if (rows < Side || cols < Side) return transpose<T, Side / 2>(from, from_ld, rows, cols, to, to_ld);
  }
  // A single-precision complex number moves as one double.
  using Lane = std::conditional_t<sizeof(T) == sizeof(float), float, double>;
  for (Dim top = 0; top < rows; top += Side) {
    for (Dim left = 0; left < cols; left += Side) {
      const Dim i = std::min(top, rows - Side), j = std::min(left, cols - Side);
      const T* source = from + i + j * from_ld;
      T* target = to + j + i * to_ld;
      if constexpr (sizeof(T) == sizeof(Lane) && Side * sizeof(T) >= 16) {
        transpose_square<Lane, Side>(reinterpret_cast<const Lane*>(source), from_ld, reinterpret_cast<Lane*>(target),
                                     to_ld);
      } else {
        FLAG_UNROLL
        for (Dim k = 0; k < Side * Side; ++k)
          target[k % Side + k / Side * to_ld] = source[k / Side + k % Side * from_ld];
      }
    }
  }
}

// One column of a micro-panel. Rows past the last are zeros, which cost nothing to multiply.
template <class T>
HWY_INLINE void pack_column(const T* from, Dim rows, T* to) {
  using R = RealOf<T>;
  FLAG_UNROLL
  for (Dim i = 0; i < tile_vectors * lanes<R>; i += lanes<R>) {
    store(rows >= tile_rows<T> ? load(reals(from) + i) : load_part(reals(from) + i, 0, parts<T> * rows - i),
          reals(to) + i);
  }
}

// Columns are read several at a time, to keep more memory requests in flight.
constexpr Dim columns_together = 8;

template <class T>
void pack(const Block<const T>& given, T* micro_panels) {
  const Block<const T> a = given;
  constexpr Dim step = tile_rows<T>;
  if (a.row_stride == 1) {
    for (Dim first = 0; first < a.cols; first += columns_together) {
      const Dim last = std::min(first + columns_together, a.cols);
      T* micro_panel = micro_panels;
      for (Dim i = 0; i < a.rows; i += tile_rows<T>, micro_panel += step * a.cols) {
        for (Dim j = first; j < last; ++j) {
          pack_column(&a(i, j), a.rows - i, micro_panel + j * step);
        }
      }
    }
    return;
  }
  for (Dim i = 0; i < a.rows; i += tile_rows<T>, micro_panels += step * a.cols) {
    const Dim rows = std::min(tile_rows<T>, a.rows - i);
    transpose(&a(i, 0), a.row_stride, a.cols, rows, micro_panels, step);
    if (rows % vector_rows<T> == 0) continue;
    for (T* column = micro_panels; column < micro_panels + a.cols * step; column += step) {
      pack_column(column, rows, column);
    }
  }
}

template <class T>
HWY_INLINE void copy_run(const T* from, Dim count, T* to) {
  using R = RealOf<T>;
  const Dim length = parts<T> * count, last = length - lanes<R>;
  if (last < 0) return store_first(load_part(reals(from), 0, length), reals(to), length);
  for (Dim i = 0; i < last; i += lanes<R>) {
    store(load(reals(from) + i), reals(to) + i);
    // The compiler would otherwise call memmove, which is slow for so little.
    asm("");
  }
  store(load(reals(from) + last), reals(to) + last);
}

template <class T>
void copy(const Block<const T>& from, const Block<T>& to) {
  const bool by_columns = from.row_stride == 1;
  const Dim length = by_columns ? from.rows : from.cols, runs = by_columns ? from.cols : from.rows;
  const Dim from_ld = by_columns ? from.col_stride : from.row_stride;
  const Dim along = by_columns ? to.row_stride : to.col_stride, across = by_columns ? to.col_stride : to.row_stride;
  if (along != 1) return transpose(from.data, from_ld, length, runs, to.data, along);
  const T* source = from.data;
  T* target = to.data;
  for (Dim j = 0; j < runs; ++j) copy_run(source + j * from_ld, length, target + j * across);
}

template <class T>
void copy_lower(const Block<const T>& from, const Block<T>& to) {
  const Dim n = from.rows;
  const bool by_columns = from.row_stride == 1;
  if (by_columns == (to.row_stride == 1)) {
    for (Dim j = 0; j < n; ++j) {
      const Dim first = by_columns ? j : 0;
      copy_run(&from(j, first), by_columns ? n - j : j + 1, &to(j, first));
    }
    return;
  }
  constexpr Dim width = std::max<Dim>(vector_rows<T>, 4);
  for (Dim j = 0; j < n; j += width) {
    const Dim end = std::min(j + width, n);
    for (Dim q = j; q < end; ++q) {
      FLAG_UNROLL
      for (Dim i = 0; i < width; ++i) {
        if (q + i < end) to(q + i, q) = from(q + i, q);
      }
    }
    if (end < n) copy(from.part(end, j, n, width), to.part(end, j, n, width));
  }
}

template <class T>
void fill_symmetric(const Block<const T>& lower, bool hermitian, const Block<T>& to) {
  copy_lower(lower, to);
  copy_lower(lower, to.transposed());
  if constexpr (is_complex<T>) {
    using R = RealOf<T>;
    const bool by_columns = to.row_stride == 1;
    for (Dim j = 0; hermitian && j < to.cols; ++j) {
      R* run = reals(by_columns ? &to(0, j) : &to(j, 0));
      update_range<T>(run, by_columns ? 0 : 2 * j + 2, 2 * (by_columns ? j : to.cols),
                      [&](auto whole, Dim i, Dim count)
                          HWY_ATTR { return load_lanes<whole>(run + i, 0, count) * pairs<R>(1, -1); });
      to(j, j).im = 0;
    }
  }
}
