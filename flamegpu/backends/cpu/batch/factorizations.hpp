// Factorizations, row swaps and reflectors on cells.

// Left-looking, a tile's columns at a time.
template <class R>
HWY_NOINLINE void cholesky_cells(Group<R>& group, Dim n, Cells<R> a) {
  for (Dim j = 0; j < n; j += cell_tile_cols) {
    const Dim order = std::min(cell_tile_cols, n - j);
    const Cells<R> a11 = a.from(j, j);
    subtract_product(group, n - j, order, j, a.from(j, 0), a.from(j, 0).transposed(), a11, Band::lower());
    std::array<Vector<R>, cell_tile_cols> reciprocals;
    const auto divided = [&](Dim k, Vector<R> sum) HWY_ATTR { return sum * reciprocals[k]; };
    for (Dim i = 0; i < order; ++i) {
      substitute(group, i, 1, a11, a11.from(i, 0).transposed(), divided);
      Vector<R> pivot = a11(i, i);
      for (Dim k = 0; k < i; ++k) pivot = hn::NegMulAdd(a11(i, k), a11(i, k), pivot);
      group.require(pivot > splat(R{0}));
      const Vector<R> root = hn::Sqrt(hn::Abs(pivot));
      a11.set(i, i, root);
      if (j + i + 1 < n) reciprocals[i] = splat(R{1}) / root;
      group.template fetch<3>();
    }
    substitute(group, order, n - j - order, a11, a11.from(order, 0).transposed(), divided);
  }
}

// The place of the first largest of rank(x[i]). A NaN counts only in the first place.
template <class R>
HWY_INLINE Vector<R> place_of_largest(Dim m, Cells<R> x, const auto& rank) {
  Vector<R> best = rank(x()), place = splat(R{0}), here = place;
  for (Dim i = 1; i < m; ++i) {
    const Vector<R> other = rank(x(i));
    here += splat(R{1});
    place = hn::IfThenElse(other > best, here, place);
    best = larger(best, other);
  }
  return place;
}

// The rows that the lanes exchange with one row, each with the lanes that want it.
template <class R>
struct Exchanges {
  std::array<Dim, lanes<R> + 1> offsets;
  std::array<Lanes<R>, lanes<R> + 1> sets;
  Dim count = 0;
};

template <Dim Cols, class R>
HWY_INLINE void exchange_in_columns(const Exchanges<R>& exchanges, Cells<R> top) {
  std::array<Vector<R>, Cols> kept;
  FLAG_UNROLL
  for (Dim j = 0; j < Cols; ++j) kept[j] = top(0, j);
  for (Dim e = 0; e < exchanges.count; ++e) {
    const Cells<R> row{top.data + exchanges.offsets[e], 0, top.across};
    const Lanes<R> set = exchanges.sets[e];
    FLAG_UNROLL
    for (Dim j = 0; j < Cols; ++j) {
      const Vector<R> other = row(0, j);
      row.set(0, j, hn::IfThenElse(set, kept[j], other));
      kept[j] = hn::IfThenElse(set, other, kept[j]);
    }
  }
  FLAG_UNROLL
  for (Dim j = 0; j < Cols; ++j) top.set(0, j, kept[j]);
}

// Each lane swaps the row of n elements at `top` with the one that lies its offset below. Whole vectors are blended,
// since gathers and scatters are slow on many processors.
template <class R>
HWY_NOINLINE void swap_cell_rows(Dim n, Cells<R> top, Vector<R> offsets) {
  std::array<R, lanes<R>> each;
  store(offsets, each.data());
  Exchanges<R> exchanges{};
  FLAG_UNROLL
  for (Dim lane = 0; lane < lanes<R>; ++lane) {
    const Lanes<R> set = offsets == splat(each[lane]);
    const auto offset = static_cast<Dim>(each[lane]);
    exchanges.offsets[exchanges.count] = offset * top.down;
    exchanges.sets[exchanges.count] = set;
    exchanges.count += static_cast<int>(std::countr_zero(bits_of<R>(set)) == lane) & static_cast<int>(offset != 0);
  }
  if (exchanges.count == 0) return;
  Dim j = 0;
  for (; j + 8 <= n; j += 8) exchange_in_columns<8>(exchanges, top.from(0, j));
  for (; j + 4 <= n; j += 4) exchange_in_columns<4>(exchanges, top.from(0, j));
  for (; j < n; ++j) exchange_in_columns<1>(exchanges, top.from(0, j));
}

// Crout's method, a tile's columns at a time. There is no pivoting if `pivots` is not set.
template <class R>
HWY_NOINLINE void lu_cells(Group<R>& group, Dim m, Dim n, Cells<R> a, Cells<R> pivots) {
  const Vector<R> smallest = splat(4 * smallest_normal<R>), largest = splat(1 / (4 * smallest_normal<R>));
  for (Dim first = 0; first < n; first += cell_tile_cols) {
    const Dim order = std::min(cell_tile_cols, n - first), end = first + order;
    subtract_product(group, m - first, order, first, a.from(first, 0), a.from(0, first), a.from(first, first));
    for (Dim j = first; j < end; ++j) {
      const Cells<R> corner = a.from(j, j);
      if (pivots.data) {
        const Vector<R> offsets = place_of_largest(m - j, corner, [](Vector<R> x) HWY_ATTR { return hn::Abs(x); });
        pivots.set_ints(j, offsets);
        swap_cell_rows(n, a.from(j, 0), offsets);
      }
      group.require(hn::And(hn::Abs(corner()) > smallest, hn::Abs(corner()) < largest));
      const Vector<R> reciprocal = splat(R{1}) / corner();
      std::array<Vector<R>, cell_tile_cols> row;
      FLAG_UNROLL
      for (Dim k = 1; k < cell_tile_cols; ++k) row[k] = corner(0, std::min(k, end - j - 1));
      for (Dim i = 1; i < m - j; ++i) {
        const Vector<R> multiplier = corner(i) * reciprocal;
        corner.set(i, 0, multiplier);
        FLAG_UNROLL
        for (Dim k = 1; k < cell_tile_cols; ++k) {
          if (j + k < end) corner.set(i, k, hn::NegMulAdd(multiplier, row[k], corner(i, k)));
        }
      }
      group.template fetch<4>();
    }
    subtract_product(group, order, n - end, first, a.from(first, 0), a.from(0, end), a.from(first, end));
    substitute(group, order, n - end, a.from(first, first), a.from(first, end),
               [](Dim, Vector<R> sum) HWY_ATTR { return sum; });
  }
}

template <class R>
HWY_NOINLINE void apply_pivot_cells(Group<R>& group, const FLAG_Step& step, Cells<R> pivots, Cells<R> c) {
  for (Dim done = 0; done < step.k; ++done) {
    const Dim i = step.option != 0 ? step.k - 1 - done : done;
    const Vector<R> offsets = load(pivots.ints(i).data());
    const Lanes<R> inside = hn::And(offsets >= splat(static_cast<R>(-i)), offsets < splat(static_cast<R>(step.m - i)));
    group.require(inside);
    swap_cell_rows(step.n, c.from(i, 0), hn::IfThenElseZero(inside, offsets));
  }
}

// It is usual only if it has lost nothing to underflow, and leaves room for a few more squares.
template <class R>
HWY_INLINE Vector<R> sum_of_cell_squares(Group<R>& group, Dim m, Dim n, Cells<R> a) {
  constexpr R smallest = smallest_normal<R> / std::numeric_limits<R>::epsilon();
  Vector<R> sum = splat(R{0});
  for (Dim j = 0; j < n; ++j) {
    for (Dim i = 0; i < m; ++i) sum = mul_add(a(i, j), a(i, j), sum);
  }
  if (m > 0 && n > 0) group.require(hn::And(sum > splat(smallest), sum < splat(1 / smallest)));
  return sum;
}

// As reflection_of, in panel.hpp.
template <class R>
HWY_NOINLINE void householder_cells(Group<R>& group, Dim m, Cells<R> chi, Cells<R> x, Cells<R> tau) {
  if (m == 0) return tau.set(0, 0, splat(static_cast<R>(no_reflection)));
  const Vector<R> alpha = chi(), squares = mul_add(alpha, alpha, sum_of_cell_squares(group, m, 1, x));
  group.require(squares < splat(std::numeric_limits<R>::max()));
  const Vector<R> beta = hn::Neg(hn::CopySign(hn::Sqrt(squares), alpha)), factor = splat(R{1}) / (alpha - beta);
  chi.set(0, 0, beta);
  tau.set(0, 0, beta / (beta - alpha));
  for (Dim i = 0; i < m; ++i) x.set(i, 0, factor * x(i));
}

// The lanes that are not `active` stay as they are.
template <Dim Cols, class R>
HWY_INLINE void reflect_columns(Dim m, Lanes<R> active, Vector<R> factor, Cells<R> u, Cells<R> row, Cells<R> c) {
  std::array<Vector<R>, Cols> w;
  FLAG_UNROLL
  for (Dim j = 0; j < Cols; ++j) w[j] = row(0, j);
  for (Dim i = 0; i < m; ++i) {
    FLAG_UNROLL
    for (Dim j = 0; j < Cols; ++j) w[j] = mul_add(u(i), c(i, j), w[j]);
  }
  FLAG_UNROLL
  for (Dim j = 0; j < Cols; ++j) {
    w[j] *= factor;
    row.set(0, j, hn::IfThenElse(active, row(0, j) - w[j], row(0, j)));
  }
  for (Dim i = 0; i < m; ++i) {
    const Vector<R> x = u(i);
    FLAG_UNROLL
    for (Dim j = 0; j < Cols; ++j) c.set(i, j, hn::IfThenElse(active, hn::NegMulAdd(x, w[j], c(i, j)), c(i, j)));
  }
}

template <class R>
HWY_NOINLINE void reflect_cells(Group<R>& group, Dim m, Dim n, Vector<R> tau, Cells<R> u, Cells<R> row, Cells<R> c) {
  const Lanes<R> active = hn::Not(tau == splat(static_cast<R>(no_reflection)));
  const Vector<R> factor = splat(R{1}) / tau;
  Dim j = 0;
  for (; j + 4 <= n; j += 4, group.template fetch<4>())
    reflect_columns<4>(m, active, factor, u, row.from(0, j), c.from(0, j));
  for (; j < n; ++j) reflect_columns<1>(m, active, factor, u, row.from(0, j), c.from(0, j));
}
