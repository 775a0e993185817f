// Products that are too small or too thin for packing to pay.

template <class T, Dim Vectors, Dim Cols, bool Usual>
HWY_INLINE void multiply_tiles(const Tile<T>& tile, const TileWriter<T>& writer) {
  const TileRows<T, Vectors> rows(Usual ? tile_rows<T> : tile.rows);
  const std::array<Dim, Cols> offsets = column_offsets<T, Cols>(Usual ? Cols : tile.cols, tile.b_ld);
  const T* first_a = tile.a;
  const T* first_b = tile.b;
  T* c = tile.c;
  for (Dim left = tile.count; left > 0; --left, first_a += tile.a_next, first_b += tile.b_next, c += tile.c_next) {
    if (Vectors == tile_vectors && tile.prefetches) prefetch_tile<T, Cols>(c + Cols * tile.c_ld, tile.c_ld);
    Products<T, Vectors, Cols> products;
    products.set_to_zero();
    const T *a = first_a, *b = first_b;
    add_unpacked<T, Vectors, Cols>(products, tile, a, b, tile.depth, rows, offsets);
    writer.template write<Usual>(products, rows, c);
  }
}

template <class T, Dim Vectors, Dim Cols>
HWY_NOINLINE void multiply_unpacked_run(const Tile<T>& tile) {
  const TileWriter<T> writer(tile);
  if constexpr (Vectors == tile_vectors && Cols == tile_cols<T>) {
    if (tile.rows == tile_rows<T> && writer.is_usual()) return multiply_tiles<T, Vectors, Cols, true>(tile, writer);
  }
  multiply_tiles<T, Vectors, Cols, false>(tile, writer);
}

template <class T>
HWY_INLINE void multiply_run(const Tile<T>& tile) {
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
template <class T>
HWY_INLINE Run run_across(Dim left) {
  constexpr Dim width = tile_cols<T>;
  if (left <= width * 5 / 4) return {left <= width ? left : width * 3 / 4, 1};
  const Dim count = static_cast<std::size_t>(left) / width, rest = left - count * width;
  return {width, rest > 0 && 4 * rest <= width ? count - 1 : count};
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
  tile.b_next = tile_cols<T> * tile.b_ld;
  tile.c_next = tile_cols<T> * tile.c_ld;
  for (Dim i = 0; i < p.c.rows; i += tile.rows) {
    tile.rows = next_tile_rows(p.c.rows - i, vector_rows<T>);
    tile.a = p.a.data + i;
    for (Dim j = 0; j < p.c.cols; j += tile.cols * tile.count) {
      const Run run = run_across<T>(p.c.cols - j);
      tile.cols = run.size;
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
  tile.prefetches = prefetches;
  const Band across = p.band.transposed();
  const Dim end_col = across.end_row(p.c.rows, p.c.cols);
  for (Dim j = across.first_row(0); j < end_col; j += tile.cols) {
    tile.cols = run_across<T>(end_col - j).size;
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

// One column of sums would wait for each multiply-add in turn, so the terms go to several, which are added at the end.
template <class T, Dim Vectors, bool Masked>
HWY_NOINLINE void multiply_column_run(const Product<T>& p, Dim top, Run run) {
  constexpr Dim chains = std::max<Dim>(8 / (Vectors * parts<T>), 1 + (Vectors == 3));
  Tile<T> tile = tile_for(p);
  tile.rows = run.size;
  tile.cols = 1;
  const TileRows<T, Vectors, Masked> rows(run.size);
  const TileWriter<T> writer(tile);
  for (Dim count = Vectors == tile_vectors ? run.count : 1; count > 0; --count, top += tile_rows<T>) {
    Products<T, Vectors, 1> total;
    total.set_to_zero();
    const T *a = p.a.data + top, *b = p.b.data;
    Dim left = tile.depth;
    if (left >= 2 * chains) {
      std::array<Products<T, Vectors, 1>, chains> each;
      FLAG_UNROLL
      for (Dim i = 0; i < chains; ++i) each[i].set_to_zero();
      for (; left >= chains; left -= chains) {
        FLAG_UNROLL
        for (Dim i = 0; i < chains; ++i, a += tile.a_ld, b += tile.b_step) each[i].add(rows.read(reals(a)), b, {0});
      }
      FLAG_UNROLL
      for (Dim i = chains - 1; i > 0; --i) {
        FLAG_UNROLL
        for (Dim k = 0; k < Vectors * parts<T>; ++k)
          each[(i - 1) / 2].sums[k / Vectors][k % Vectors] += each[i].sums[k / Vectors][k % Vectors];
      }
      total = each[0];
    }
    add_unpacked<T, Vectors, 1>(total, tile, a, b, left, rows, {0});
    writer.write(total, rows, p.c.data + top);
  }
}

template <class T>
void multiply_column(const Product<T>& p) {
  if (p.c.rows < vector_rows<T>) return multiply_column_run<T, 1, true>(p, 0, {p.c.rows, 1});
  for (Dim i = 0; i < p.c.rows;) {
    const Run run = run_down<T>(p.c.rows - i);
    with_vectors<T>(run.size, [&](auto vectors) HWY_ATTR { multiply_column_run<T, vectors, false>(p, i, run); });
    i += run.size * run.count;
  }
}
