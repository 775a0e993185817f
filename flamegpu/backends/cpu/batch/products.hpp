// Products and triangular solves of cells.

// The sums of such a tile, one of its columns of A and one element of B fit in the registers.
constexpr Dim cell_tile_rows = tile_reals == 8 ? 4 : 3;
constexpr Dim cell_tile_cols = 4;

// Within the band, C := alpha A B + beta C, where C is m x n and A has k columns.
template <class R>
struct CellProduct {
  Dim m, n, k;
  Vector<R> alpha;
  Cells<R> a, b;
  Vector<R> beta;
  Cells<R> c;
  Band band = {};
  bool reads = true;  // whether C is read
};

template <class R, Dim Rows, Dim Cols>
HWY_NOINLINE void multiply_cell_tile(const CellProduct<R>& p, Dim top, Dim left) {
  std::array<std::array<Vector<R>, Rows>, Cols> sums;
  FLAG_UNROLL
  for (Dim at = 0; at < Rows * Cols; ++at) sums[at / Rows][at % Rows] = splat(R{0});
  Cells<R> a = p.a.from(top, 0), b = p.b.from(0, left);
#pragma GCC unroll 1
  for (Dim count = p.k; count > 0; --count, a = a.from(0, 1), b = b.from(1, 0)) {
    std::array<Vector<R>, Rows> column;
    FLAG_UNROLL
    for (Dim i = 0; i < Rows; ++i) column[i] = a(i);
    FLAG_UNROLL
    for (Dim j = 0; j < Cols; ++j) {
      const Vector<R> factor = b(0, j);
      FLAG_UNROLL
      for (Dim i = 0; i < Rows; ++i) sums[j][i] = mul_add(column[i], factor, sums[j][i]);
    }
  }
  const Cells<R> c = p.c.from(top, left);
  const Band band = p.band.from(top, left);
  const Vector<R> alpha = p.alpha, beta = p.beta;
  const bool reads = p.reads;
  if (reads && band.covers(Rows, Cols)) {
    FLAG_UNROLL
    for (Dim at = 0; at < Rows * Cols; ++at) {
      const Dim i = at % Rows, j = at / Rows;
      c.set(i, j, mul_add(alpha, sums[j][i], beta * c(i, j)));
    }
    return;
  }
  FLAG_UNROLL
  for (Dim at = 0; at < Rows * Cols; ++at) {
    const Dim i = at % Rows, j = at / Rows;
    if (i - j < band.lowest || i - j > band.highest) continue;
    c.set(i, j, reads ? mul_add(alpha, sums[j][i], beta * c(i, j)) : alpha * sums[j][i]);
  }
}

template <class R, Dim Cols>
HWY_INLINE void multiply_cell_columns(Group<R>& group, const CellProduct<R>& p, Dim left) {
  const Dim end = p.band.end_row(left + Cols, p.m);
  Dim top = p.band.first_row(left);
  for (; top + cell_tile_rows <= end; top += cell_tile_rows) {
    group.template fetch<6>();
    multiply_cell_tile<R, cell_tile_rows, Cols>(p, top, left);
  }
  if (top + 2 <= end) multiply_cell_tile<R, 2, Cols>(p, std::exchange(top, top + 2), left);
  if (top < end) multiply_cell_tile<R, 1, Cols>(p, top, left);
}

// Within the band, C := C + a bᵀ alpha.
template <class R>
HWY_INLINE void add_outer_cells(Group<R>& group, Dim m, Dim n, Vector<R> alpha, Cells<R> a, Cells<R> b, Cells<R> c,
                                Band band = {}) {
  for (Dim j = 0; j < n; ++j) {
    const Vector<R> factor = alpha * b(0, j);
    for (Dim i = band.first_row(j), end = band.end_row(j + 1, m); i < end; ++i) {
      c.set(i, j, mul_add(a(i), factor, c(i, j)));
    }
  }
  group.template fetch<4>();
}

template <class R>
HWY_NOINLINE void multiply_cells(Group<R>& group, const CellProduct<R>& p) {
  Dim left = 0;
  for (; left + cell_tile_cols <= p.n; left += cell_tile_cols) multiply_cell_columns<R, cell_tile_cols>(group, p, left);
  if (left + 2 <= p.n) multiply_cell_columns<R, 2>(group, p, std::exchange(left, left + 2));
  if (left < p.n) multiply_cell_columns<R, 1>(group, p, left);
}

// Within the band, C := C − A B.
template <class R>
HWY_INLINE void subtract_product(Group<R>& group, Dim m, Dim n, Dim k, Cells<R> a, Cells<R> b, Cells<R> c,
                                 Band band = {}) {
  if (k > 0) multiply_cells<R>(group, {m, n, k, splat(R{-1}), a, b, splat(R{1}), c, band});
}

// Substitution with a lower triangle that is no larger than a tile. Row i of the result is finish(i, its value so far).
template <class R>
HWY_INLINE void substitute(Group<R>& group, Dim order, Dim n, Cells<R> l, Cells<R> x, const auto& finish) {
  for (Dim j = 0; j < n; ++j) {
    group.template fetch<1>();
    std::array<Vector<R>, cell_tile_cols> solved;
    FLAG_UNROLL
    for (Dim i = 0; i < cell_tile_cols; ++i) {
      if (i == order) break;
      Vector<R> sum = x(i, j);
      FLAG_UNROLL
      for (Dim k = 0; k < i; ++k) sum = hn::NegMulAdd(l(i, k), solved[k], sum);
      x.set(i, j, solved[i] = finish(i, sum));
    }
  }
}

// X := L⁻¹ X
template <class R>
HWY_NOINLINE void solve_cells(Group<R>& group, Dim m, Dim n, Cells<R> l, bool unit, Cells<R> x) {
  for (Dim i = 0; i < m; i += cell_tile_cols) {
    const Dim order = std::min(cell_tile_cols, m - i);
    const Cells<R> l11 = l.from(i, i);
    subtract_product(group, order, n, i, l.from(i, 0), x, x.from(i, 0));
    substitute(group, order, n, l11, x.from(i, 0),
               [&](Dim k, Vector<R> sum) HWY_ATTR { return unit ? sum : sum / l11(k, k); });
  }
}

// X := L X
template <class R>
HWY_NOINLINE void multiply_triangle_cells(Dim m, Dim n, Cells<R> l, bool unit, Cells<R> x) {
  for (Dim j = 0; j < n; ++j) {
    for (Dim i = m - 1; i >= 0; --i) {
      Vector<R> sum = unit ? x(i, j) : l(i, i) * x(i, j);
      for (Dim k = 0; k < i; ++k) sum = mul_add(l(i, k), x(k, j), sum);
      x.set(i, j, sum);
    }
  }
}

// The product's A is the symmetric matrix that its lower triangle stands for.
template <class R>
HWY_NOINLINE void multiply_symmetric_cells(const CellProduct<R>& p) {
  for (Dim j = 0; j < p.n; ++j) {
    for (Dim i = 0; i < p.m; ++i) {
      Vector<R> sum = splat(R{0});
      for (Dim k = 0; k < p.m; ++k) sum = mul_add(p.a(std::max(i, k), std::min(i, k)), p.b(k, j), sum);
      p.c.set(i, j, p.reads ? mul_add(p.alpha, sum, p.beta * p.c(i, j)) : p.alpha * sum);
    }
  }
}
