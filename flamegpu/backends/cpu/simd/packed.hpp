// The product of a micro-panel and a panel, where nearly all the arithmetic of a large call is done.

// Adds the products of a micro-panel's next `Count` columns and as many rows of B. Moves on past them.
template <Dim Count, class T, Dim Vectors, Dim Cols>
HWY_INLINE void advance(Products<T, Vectors, Cols>& products, const T*& a, const T*& b,
                        const std::array<Dim, Cols>& offsets) {
  const TileRows<T, Vectors, false> rows(Vectors * vector_rows<T>);
  FLAG_UNROLL
  for (Dim k = 0; k < Count; ++k, a += tile_rows<T>, ++b) products.add(rows.read(reals(a)), b, offsets);
}

// With AVX2 the loop needs every register. If GCC allocates them loop by loop, it moves and reloads some in each pass.
template <class T, Dim Vectors, Dim Cols>
#if HWY_TARGET == HWY_AVX2 && !defined(__clang__)
[[gnu::optimize("ira-region=one")]]
#endif
HWY_NOINLINE void multiply_packed_tile(const Tile<T>& tile) {
  const std::array<Dim, Cols> offsets = column_offsets<T, Cols>(tile.cols, tile.b_ld);
  Products<T, Vectors, Cols> products;
  products.set_to_zero();
  const T *a = tile.a, *b = tile.b;
  Dim groups_left = static_cast<std::size_t>(tile.depth) / prefetch_gap;
  auto upcoming = tile.upcoming.begin();
  for (Dim done = 0; groups_left > 0; done += cache_line) {
    for (; upcoming != tile.upcoming.end() && done >= upcoming->run_bytes; done = 0) ++upcoming;
    const bool idle = upcoming == tile.upcoming.end();
    const auto* line =
        idle ? reinterpret_cast<const std::byte*>(a) : static_cast<const std::byte*>(upcoming->start) + done;
    const Dim stride = idle ? 0 : upcoming->stride_bytes;
    const Dim groups = idle ? groups_left : std::min(upcoming->runs, groups_left);
    const T* const stop = a + groups * prefetch_gap * tile_rows<T>;
    groups_left -= groups;
    do {
      __builtin_prefetch(line, 0, 2);
      line += stride;
      advance<prefetch_gap, T, Vectors, Cols>(products, a, b, offsets);
    } while (a != stop);
  }
#pragma GCC unroll 1
  for (Dim left = tile.depth & (prefetch_gap - 1); left > 0; --left)
    advance<1, T, Vectors, Cols>(products, a, b, offsets);
  constexpr Dim rows = Vectors * vector_rows<T>;
  TileWriter<T>(tile, tile.rows == rows).write(products, TileRows<T, Vectors, false>(rows), tile.c);
}

template <class T>
void multiply_packed(const Tile<T>& tile) {
  with_vectors<T>(tile.rows, [&](auto vectors) HWY_ATTR {
    with_columns<T, 2>(tile.cols,
                       [&](auto cols) HWY_ATTR { multiply_packed_tile<T, decltype(vectors)::value, cols>(tile); });
  });
}
