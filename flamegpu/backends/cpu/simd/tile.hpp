// The product of a micro-panel and a panel, where nearly all arithmetic is done.

template <class R, Dim Vectors, Dim Cols>
using Sums = std::array<std::array<Vector<R>, Vectors>, Cols>;

// sum + a b. In an unrolled loop GCC picks the forms that overwrite a factor, and then copies and spills registers.
template <class R>
HWY_INLINE Vector<R> accumulate(Vector<R> sum, Vector<R> a, Vector<R> b) {
#if HWY_TARGET <= HWY_AVX2
  auto raw = sum.raw;
  if constexpr (sizeof(R) == sizeof(double)) {
    asm volatile("vfmadd231pd %2, %1, %0" : "+v"(raw) : "v"(a.raw), "v"(b.raw));
  } else {
    asm volatile("vfmadd231ps %2, %1, %0" : "+v"(raw) : "v"(a.raw), "v"(b.raw));
  }
  return {raw};
#else
  return mul_add(a, b, sum);
#endif
}

// Adds the product of A's next column and B's next row.
template <class T, Dim Vectors, Dim Cols>
HWY_INLINE void advance(Sums<RealOf<T>, Vectors, Cols>& sums, const RealOf<T>*& a, const RealOf<T>*& b,
                        const std::array<Dim, Cols>& b_offsets) {
  using R = RealOf<T>;
  FLAG_UNROLL
  for (Dim part = 0; part < parts<T>; ++part, a += tile_vectors * lanes<R>, ++b) {
    std::array<Vector<R>, Vectors> column;
    FLAG_UNROLL
    for (Dim v = 0; v < Vectors; ++v) column[v] = load(a + v * lanes<R>);
    FLAG_UNROLL
    for (Dim j = 0; j < Cols; ++j) {
      const Vector<R> factor = splat(b[b_offsets[j]]);
      FLAG_UNROLL
      for (Dim v = 0; v < Vectors; ++v) sums[j][v] = accumulate<R>(sums[j][v], column[v], factor);
    }
  }
}

// For a tile at an edge of C or on its diagonal. The products are a tile high.
template <class T>
HWY_NOINLINE void store_within_band(const Tile<T>& tile, const RealOf<T>* products) {
  using R = RealOf<T>;
  const Vector<R> beta = splat(tile.beta);
  const bool reads = tile.beta != 0;
  for (Dim j = 0; j < tile.cols; ++j, products += tile_vectors * lanes<R>) {
    R* c = reals(tile.c + j * tile.c_ld);
    const Dim first = parts<T> * tile.band.first_row(j);
    const Dim last = parts<T> * tile.band.end_row(j + 1, tile.rows);
    for (Dim i = first / lanes<R> * lanes<R>; i < last; i += lanes<R>) {
      const Vector<R> product = load(products + i);
      if (i >= first && i + lanes<R> <= last) {
        store(reads ? mul_add(beta, load(c + i), product) : product, c + i);
      } else {
        store_part(reads ? mul_add(beta, load_part(c + i, first - i, last - i), product) : product, c + i, first - i,
                   last - i);
      }
    }
  }
}

template <class T, Dim Vectors, Dim Cols>
HWY_INLINE void store_sums(const Sums<RealOf<T>, Vectors, Cols>& sums, const Tile<T>& tile) {
  using R = RealOf<T>;
  const bool whole = tile.rows == Vectors * vector_rows<T> && tile.cols == Cols && tile.band.covers(tile.rows, Cols);
  HWY_ALIGN std::array<R, tile_vectors * lanes<R> * Cols> products;
  R* c = whole ? reals(tile.c) : products.data();
  const Dim ld = whole ? parts<T> * tile.c_ld : tile_vectors * lanes<R>;
  const Vector<R> alpha = splat(tile.alpha);
  const Vector<R> beta = splat(tile.beta);
  const bool reads = whole && tile.beta != 0;
  FLAG_UNROLL
  for (Dim j = 0; j < Cols; ++j, c += ld) {
    std::array<Vector<R>, Vectors> column;
    FLAG_UNROLL
    for (Dim v = 0; v < Vectors; ++v) column[v] = alpha * sums[j][v];
    if (reads) {
      FLAG_UNROLL
      for (Dim v = 0; v < Vectors; ++v) column[v] = mul_add(beta, load(c + v * lanes<R>), column[v]);
    }
    FLAG_UNROLL
    for (Dim v = 0; v < Vectors; ++v) store(column[v], c + v * lanes<R>);
  }
  if (!whole) store_within_band(tile, products.data());
}

template <class T, Dim Vectors, Dim Cols>
HWY_NOINLINE void multiply_in_registers(const Tile<T>& tile) {
  using R = RealOf<T>;
  Sums<R, Vectors, Cols> sums;
  std::array<Dim, Cols> b_offsets;
  FLAG_UNROLL
  for (Dim j = 0; j < Cols; ++j) {
    // Columns that B lacks repeat its last one.
    b_offsets[j] = parts<T> * std::min(j, tile.cols - 1) * tile.b_ld;
    FLAG_UNROLL
    for (Dim v = 0; v < Vectors; ++v) sums[j][v] = splat(R{0});
  }
  const R* a = reals(tile.a);
  const R* b = reals(tile.b);
  constexpr Dim a_step = parts<T> * micro_panel_step<T>;

  // One line is fetched every few steps: many at once would take the buffers that A arrives through.
  constexpr Dim gap = 4 / parts<T>;
  Dim groups_left = tile.depth / gap;
  const Upcoming* upcoming = tile.upcoming.begin();
  for (Dim done = 0; groups_left > 0; done += cache_line) {
    for (; upcoming != tile.upcoming.end() && done >= upcoming->run_bytes; done = 0) ++upcoming;
    const bool idle = upcoming == tile.upcoming.end();
    const auto* line =
        idle ? reinterpret_cast<const std::byte*>(a) : static_cast<const std::byte*>(upcoming->start) + done;
    const Dim stride = idle ? 0 : upcoming->stride_bytes;
    const Dim groups = idle ? groups_left : std::min(upcoming->runs, groups_left);
    const R* const stop = a + groups * gap * a_step;
    groups_left -= groups;
    do {
      __builtin_prefetch(line, 0, 2);
      line += stride;
      FLAG_UNROLL
      for (Dim i = 0; i < gap; ++i) advance<T, Vectors, Cols>(sums, a, b, b_offsets);
    } while (a != stop);
  }
#pragma GCC unroll 1
  for (Dim i = 0; i < tile.depth % gap; ++i) advance<T, Vectors, Cols>(sums, a, b, b_offsets);
  store_sums<T, Vectors, Cols>(sums, tile);
}

template <class T, Dim Cols>
HWY_INLINE void multiply_with_cols(const Tile<T>& tile) {
  if (tile.rows > 2 * vector_rows<T>) return multiply_in_registers<T, 3, Cols>(tile);
  if (tile.rows > vector_rows<T>) return multiply_in_registers<T, 2, Cols>(tile);
  multiply_in_registers<T, 1, Cols>(tile);
}

template <class T>
void multiply(const Tile<T>& tile) {
  if (tile.cols > tile_cols / 2) return multiply_with_cols<T, tile_cols>(tile);
  multiply_with_cols<T, tile_cols / 2>(tile);
}
