// A matrix with short columns times a vector. The sums stay in the registers.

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

#if HWY_TARGET != HWY_SCALAR

// If the columns of a real A follow each other, one vector holds several.
template <class R>
HWY_NOINLINE void multiply_adjacent_columns(const Product<R>& p) {
  constexpr Dim chains = 4;
  const Dim m = p.c.rows, together = lanes<R> / m;
  std::array<hwy::MakeSigned<R>, lanes<R>> column_of;
  for (Dim i = 0, j = 0; i < lanes<R>; ++i) column_of[i] = i < (j + 1) * m ? j : ++j;
  const auto spread = hn::SetTableIndices(hn::ScalableTag<R>(), column_of.data());
  Sums<R, chains, 1> sums;
  clear<R, chains, 1>(sums);
  const R *a = p.a.data, *x = p.b.data, *const end = x + p.a.cols;
  while (end - x >= (chains - 1) * together + lanes<R>) {
    FLAG_UNROLL
    for (Dim i = 0; i < chains; ++i, a += together * m, x += together)
      sums[0][i] = mul_add(load(a), hn::TableLookupLanes(load(x), spread), sums[0][i]);
  }
  std::array<R, 2 * lanes<R>> each{};
  store((sums[0][0] + sums[0][1]) + (sums[0][2] + sums[0][3]), each.data());
  Products<R, 1, 1> total;
  total.set_to_zero();
  for (Dim j = 0; j < together; ++j) total.sums[0][0] += load_part(&each[j * m], 0, m);
  Tile<R> tile = tile_for(p);
  tile.rows = m;
  tile.cols = 1;
  const TileRows<R, 1> rows(m);
  add_unpacked<R, 1, 1>(total, tile, a, x, end - x, rows, {0});
  TileWriter<R>(tile).write(total, rows, p.c.data);
}

#endif

template <class T>
void multiply_column(const Product<T>& p) {
#if HWY_TARGET != HWY_SCALAR
  if constexpr (!is_complex<T>) {
    if (p.a.cols > ordered_depth && 2 * p.c.rows <= lanes<T> && p.a.col_stride == p.c.rows && p.b.row_stride == 1)
      return multiply_adjacent_columns(p);
  }
#endif
  if (p.c.rows < vector_rows<T>) return multiply_column_run<T, 1, true>(p, 0, {p.c.rows, 1});
  for (Dim i = 0; i < p.c.rows;) {
    const Run run = run_down<T>(p.c.rows - i);
    with_vectors<T>(run.size, [&](auto vectors) HWY_ATTR { multiply_column_run<T, vectors, false>(p, i, run); });
    i += run.size * run.count;
  }
}
