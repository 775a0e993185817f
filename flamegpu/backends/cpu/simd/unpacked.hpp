// Products that are too small or too thin for packing to pay.

constexpr bool has_tall_tiles = tall_vectors > tile_vectors;

// As next_tile_rows, but the tiles are tall until only those of three vectors remain.
template <class T>
HWY_INLINE Dim next_rows_across(Dim left) {
  if (!has_tall_tiles) return next_tile_rows(left, vector_rows<T>);
  const Dim vectors = ceil_div(left, vector_rows<T>), missing = -vectors & (tall_vectors - 1);
  return std::min(left, (vectors <= tile_vectors * missing ? tile_vectors : tall_vectors) * vector_rows<T>);
}

// Each form is a function of its own, since GCC spills the addresses of one that shares the registers with another.
template <class T, Dim Vectors, Dim Cols, bool Usual>
HWY_NOINLINE void multiply_tiles(const Tile<T>& tile) {
  const TileWriter<T> writer(tile);
  const TileRows<T, Vectors> rows(Usual ? Vectors * vector_rows<T> : tile.rows);
  const std::array<Dim, Cols> offsets = column_offsets<T, Cols>(Usual ? Cols : tile.cols, tile.b_ld);
  const T* first_a = tile.a;
  const T* first_b = tile.b;
  T* c = tile.c;
  for (Dim left = tile.count; left > 0; --left, first_a += tile.a_next, first_b += tile.b_next, c += tile.c_next) {
    if (Vectors == tile_vectors && tile.c_ahead != 0) prefetch_tile<T, Cols>(c + tile.c_ahead, tile.c_ld);
    Products<T, Vectors, Cols> products;
    products.set_to_zero();
    const T *a = first_a, *b = first_b;
    add_unpacked<T, Vectors, Cols>(products, tile, a, b, tile.depth, rows, offsets);
    writer.template write<Usual>(products, rows, c);
  }
}

template <class T, Dim Vectors, Dim Cols>
HWY_INLINE void multiply_unpacked_run(const Tile<T>& tile) {
  if constexpr (Vectors * Cols == tile_vectors * tile_cols<T>) {
    if (tile.rows == Vectors * vector_rows<T> && tile.cols == Cols && TileWriter<T>::is_usual(tile))
      return multiply_tiles<T, Vectors, Cols, true>(tile);
  }
  multiply_tiles<T, Vectors, Cols, false>(tile);
}

template <class T>
HWY_INLINE void multiply_run(const Tile<T>& tile) {
  if constexpr (has_tall_tiles) {
    if (tile.rows > tile_rows<T>)
      return with_columns<T, 4, tall_cols<T>>(
          tile.cols, [&](auto cols) HWY_ATTR { multiply_unpacked_run<T, tall_vectors, cols>(tile); });
  }
  with_vectors<T>(tile.rows, [&](auto vectors) HWY_ATTR {
    with_columns<T, 4>(tile.cols,
                       [&](auto cols) HWY_ATTR { multiply_unpacked_run<T, decltype(vectors)::value, cols>(tile); });
  });
}

// The size and the number of the next tiles, if `left` rows or columns remain.
struct Run {
  Dim size, count;
};

template <class T>
HWY_INLINE Run run_down(Dim left) {
  if (left <= 4 * vector_rows<T>) return {next_tile_rows(left, vector_rows<T>), 1};
  const Dim count = static_cast<std::size_t>(left) / tile_rows<T>, rest = left - count * tile_rows<T>;
  return {tile_rows<T>, rest > 0 && rest <= vector_rows<T> ? count - 1 : count};
}

// A narrow tile is slow, so the last two share their columns.
template <Dim Width>
HWY_INLINE Run run_across(Dim left) {
  if (left <= Width * 5 / 4) return {left <= Width ? left : Width * 3 / 4, 1};
  const Dim count = static_cast<std::size_t>(left) / Width, rest = left - count * Width;
  return {Width, rest > 0 && 4 * rest <= Width ? count - 1 : count};
}

template <class T>
HWY_INLINE Tile<T> tile_for(const Product<T>& p) {
  return {.depth = p.a.cols,
          .a_ld = p.a.col_stride,
          .b_step = p.b.row_stride,
          .b_ld = p.b.col_stride,
          .c_ld = p.c.col_stride,
          .alpha = p.alpha,
          .beta = p.beta,
          .a_conjugated = p.a.conjugated,
          .b_conjugated = p.b.conjugated};
}

// Some rows of A stay in the first-level cache while all of B passes.
template <class T>
void multiply_across(const Product<T>& p) {
  Tile<T> tile = tile_for(p);
  for (Dim i = 0; i < p.c.rows; i += tile.rows) {
    tile.rows = next_rows_across<T>(p.c.rows - i);
    tile.a = p.a.data + i;
    for (Dim j = 0; j < p.c.cols; j += tile.cols * tile.count) {
      const Run run = has_tall_tiles && tile.rows > tile_rows<T> ? run_across<tall_cols<T>>(p.c.cols - j)
                                                                 : run_across<tile_cols<T>>(p.c.cols - j);
      tile.cols = run.size;
      tile.b_next = tile.cols * tile.b_ld;
      tile.c_next = tile.cols * tile.c_ld;
      tile.count = run.count;
      tile.b = p.b.data + j * tile.b_ld;
      tile.c = p.c.data + i + j * tile.c_ld;
      multiply_run(tile);
    }
  }
}

// Some columns of B stay there while all of A passes, and C is read and written along its columns.
template <class T>
void multiply_down(const Product<T>& p, const T* micro_panels, bool prefetches) {
  Tile<T> tile = tile_for(p);
  if (micro_panels) tile.a_ld = tile_rows<T>;
  tile.a_next = micro_panels ? tile_rows<T> * tile.depth : tile_rows<T>;
  tile.c_next = tile_rows<T>;
  // A narrow C has too few columns of tiles for each to fetch the next.
  if (prefetches) tile.c_ahead = p.c.cols <= 64 ? 2 * tile_rows<T> : tile_cols<T> * tile.c_ld;
  const Band across = p.band.transposed();
  const Dim end_col = across.end_row(p.c.rows, p.c.cols);
  for (Dim j = across.first_row(0); j < end_col; j += tile.cols) {
    tile.cols = run_across<tile_cols<T>>(end_col - j).size;
    tile.b = p.b.data + j * tile.b_ld;
    // The processor does not foresee the next panel if that lies by rows.
    for (Dim k = 0; prefetches && tile.b_ld == 1 && k < tile.depth; ++k)
      __builtin_prefetch(tile.b + k * tile.b_step + 3 * tile_cols<T> - 1, 0, 2);
    const Dim end_row = p.band.end_row(j + tile.cols, p.c.rows);
    for (Dim i = p.band.first_row(j) & -vector_rows<T>; i < end_row; i += tile.rows * tile.count) {
      const Dim left = end_row - i, past = i % tile_rows<T>;
      const Run run = !micro_panels                     ? run_down<T>(left)
                      : past > 0 || left < tile_rows<T> ? Run{std::min(left, tile_rows<T> - past), 1}
                                                        : Run{tile_rows<T>, left / tile_rows<T>};
      tile.band = p.band.from(i, j);
      tile.rows = run.size;
      tile.count = std::clamp<Dim>(tile.band.covered_rows(end_row - i, tile.cols) / tile_rows<T>, 1, run.count);
      tile.a = micro_panels ? micro_panels + (i - past) * tile.depth + past : p.a.data + i;
      tile.c = p.c.data + i + j * tile.c_ld;
      multiply_run(tile);
    }
  }
}
