// The product of a strip and a panel, where nearly all arithmetic is done.

template <class R, Dim Vectors, Dim Cols>
using Sums = std::array<std::array<Vector<R>, Vectors>, Cols>;

template <int Locality>
HWY_INLINE void fetch(const void* start, Dim bytes) {
  const auto* first = static_cast<const std::byte*>(start);
  for (Dim done = 0; done < bytes; done += cache_line) __builtin_prefetch(first + done, 0, Locality);
}

template <class T, Dim Vectors, Dim Cols>
HWY_INLINE void add_outer_product(Sums<RealOf<T>, Vectors, Cols>& sums, const RealOf<T>* a, const RealOf<T>* b,
                                  const std::array<Dim, Cols>& b_offsets) {
  using R = RealOf<T>;
  constexpr Dim ahead = 768 / sizeof(R);
  FLAG_UNROLL
  for (Dim part = 0; part < parts<T>; ++part, a += tile_vectors * lanes<R>) {
    std::array<Vector<R>, Vectors> column;
    FLAG_UNROLL
    for (Dim v = 0; v < Vectors; ++v) {
      column[v] = load(a + v * lanes<R>);
      if (sizeof(Vector<R>) == cache_line) __builtin_prefetch(a + ahead + v * lanes<R>);
    }
    FLAG_UNROLL
    for (Dim j = 0; j < Cols; ++j) {
      const Vector<R> factor = splat(b[b_offsets[j] + part]);
      FLAG_UNROLL
      for (Dim v = 0; v < Vectors; ++v) sums[j][v] = mul_add(column[v], factor, sums[j][v]);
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
    R* c = reals(tile.c + j * tile.ld);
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
  const Dim ld = whole ? parts<T> * tile.ld : tile_vectors * lanes<R>;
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
    b_offsets[j] = parts<T> * std::min(j, tile.cols - 1) * tile.b_col_stride;
    FLAG_UNROLL
    for (Dim v = 0; v < Vectors; ++v) sums[j][v] = splat(R{0});
  }
  const R* a = reals(tile.a);
  const R* b = reals(tile.b);
  const Dim b_step = parts<T> * tile.b_row_stride;
  constexpr Dim a_step = parts<T> * strip_step<T>;
  const R* const a_end = a + tile.depth * a_step;

  // Fetches are spread over the product: all at once, they would stall it.
  const Dim stretch = tile.upcoming.start ? ceil_div(tile.depth, tile_cols) : tile.depth;
  for (Dim j = 0; a != a_end; ++j) {
    if (tile.upcoming.start) {
      fetch<3>(tile.c + j * tile.ld, (Vectors * sizeof(Vector<R>)) + cache_line - 1);
      fetch<2>(static_cast<const std::byte*>(tile.upcoming.start) + j * tile.upcoming.stride_bytes,
               tile.upcoming.run_bytes);
    }
    const R* const stop = a + std::min(stretch * a_step, a_end - a);
    do {
      add_outer_product<T, Vectors, Cols>(sums, a, b, b_offsets);
      a += a_step;
      b += b_step;
    } while (a != stop);
  }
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
