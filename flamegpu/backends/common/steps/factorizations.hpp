// The steps that factor, swap, reflect and rotate.
#pragma once

#include <flamegpu/backends/common/steps/norms.hpp>
#include <flamegpu/backends/common/steps/products.hpp>

namespace flag::steps {

template <class R>
FLAG_HOST_DEVICE R root_of_pivot(R pivot) {
  return std::sqrt(pivot > 0 ? pivot : 1);
}

// A pivot that fails stays as it is.
template <class Step, class T, class Index>
FLAG_HOST_DEVICE void store_root(const Step& step, const Operand<T, Index>& place, Index j, RealOf<T> pivot,
                                 RealOf<T> root) {
  place.set(make<T>(pivot > 0 ? root : pivot));
  if (!(pivot > 0)) step.report(j);
}

// Left-looking, since that writes each element only twice.
template <class Team, class Step>
FLAG_HOST_DEVICE void chol(const Team& team, const Step& step) {
  using Index = IndexOf<Step>;
  using T = ElementOf<Step>;
  const auto c = step.c();
  const Index m = step.m();
  for (Index j = 0; j < m; ++j) {
    const auto row = c.from(j, 0), column = c.from(j, j);
    if (j > 0) {
      team.sync();
      add_sums(team, m - j, Index{1}, j, c.lies_by_rows(), make<T>(-1), make<T>(1), {}, false, column,
               [&](Index i, Index, Index p) { return row(i, p) * conjugate_if(true, row(0, p)); });
      team.sync();
    }
    const RealOf<T> pivot = real_part(column()), root = root_of_pivot(pivot);
    team.each(m - j - 1, [&](Index i) { column.set(i + 1, 0, column(i + 1) / make<T>(root)); });
    team.sync();
    if (team.leads()) store_root(step, column, j, pivot, root);
  }
}

template <class T, class Index>
FLAG_HOST_DEVICE void exchange(const Operand<T, Index>& x, const Operand<T, Index>& y) {
  const T kept = x();
  x.set(y());
  y.set(kept);
}

template <class Team, class Step>
FLAG_HOST_DEVICE void lu(const Team& team, const Step& step) {
  using Index = IndexOf<Step>;
  using T = ElementOf<Step>;
  const auto c = step.c();
  const auto pivots = step.int_d();
  const Index m = step.m(), n = step.n();
  for (Index j = 0; j < n; ++j) {
    const auto corner = c.from(j, j);
    if (j > 0) team.sync();
    if (pivots) {
      const Index offset = search(team, FLAG_SEARCH_AMAX, m - j, corner);
      if (team.leads()) pivots.set(j, 0, static_cast<int>(offset));
      team.each(offset == 0 ? 0 : n, [&](Index q) { exchange(c.from(j, q), c.from(j + offset, q)); });
      team.sync();
    }
    const T pivot = corner();
    const bool is_zero = equals(pivot, 0);
    if (is_zero && team.leads()) step.report(j);
    team.each(is_zero && pivots ? 0 : m - j - 1,
              [&](Index i) { corner.set(i + 1, 0, quotient(corner(i + 1), pivot)); });
    if (j == n - 1) break;
    team.sync();
    rank_1(team, m - j - 1, n - j - 1, make<T>(-1), corner.from(1, 0), corner.from(0, 1), corner.from(1, 1));
  }
}

// The row that a step's pivot number i names, or i itself if that is out of range.
template <class Step, class Index>
FLAG_HOST_DEVICE Index pivot_row(const Step& step, Index i, bool reports) {
  const FLAG_Dim row = FLAG_Dim{i} + step.int_d()(i);
  const bool inside = row >= 0 && row < step.m();
  if (!inside && reports) step.report_bad_pivot(i);
  return inside ? static_cast<Index>(row) : i;
}

template <class Team, class Step>
FLAG_HOST_DEVICE void swap_rows(const Team& team, const Step& step) {
  using Index = IndexOf<Step>;
  const auto c = step.c();
  const Index k = step.k();
  team.each(step.n(), [&](Index j) {
    for (Index done = 0; done < k; ++done) {
      const Index i = step.option() != 0 ? k - 1 - done : done, other = pivot_row(step, i, j == 0);
      if (other != i) exchange(c.from(i, j), c.from(other, j));
    }
  });
}

template <class Team, class Step>
FLAG_HOST_DEVICE void swap_symmetric(const Team& team, const Step& step) {
  using Index = IndexOf<Step>;
  using T = ElementOf<Step>;
  const auto c = step.c();
  const bool skew = real_part(step.alpha()) < 0;
  const auto flipped = [&](T x) { return skew ? T{} - x : conjugate_if(step.hermitian(), x); };
  for (Index done = 0; done < step.k(); ++done) {
    const Index i = step.option() != 0 ? step.k() - 1 - done : done, other = pivot_row(step, i, team.leads());
    if (other == i) continue;
    const Index low = i < other ? i : other, high = i < other ? other : i;
    if (done > 0) team.sync();
    team.each(step.m(), [&](Index t) {
      if (t == high) return c.set(high, low, flipped(c(high, low)));
      if (t == low && skew) return;
      const auto x = t < low ? c.from(low, t) : c.from(t, low);
      const auto y = t == low ? c.from(high, high) : t < high ? c.from(high, t) : c.from(t, high);
      const bool crosses = t > low && t < high;
      const T from_x = x(), from_y = y();
      x.set(crosses ? flipped(from_y) : from_y);
      y.set(crosses ? flipped(from_x) : from_x);
    });
  }
}

template <class Team, class Step>
FLAG_HOST_DEVICE void householder(const Team& team, const Step& step) {
  using Index = IndexOf<Step>;
  using T = ElementOf<Step>;
  using R = RealOf<T>;
  const auto x = step.c();
  const Index m = step.m();
  const T chi = step.a()();
  R norm = norm_of(team, m, Index{1}, x);
  if (norm == 0 && is_reduced(chi, step.hermitian())) {
    if (team.leads()) step.d().set(make<T>(no_reflection));
    return;
  }
  const R largest = max_or_nan(norm, largest_part(chi)), scale = is_moderate(largest) ? 1 : unit_scale(largest);
  if (scale != 1) {
    team.each(m, [&](Index i) { x.set(i, 0, scaled(make<T>(scale), x(i))); });
    team.sync();
    norm = norm_of(team, m, Index{1}, x);
  }
  const Reflection<T> found = reflection_of(scaled(make<T>(scale), chi), norm * norm, step.hermitian());
  team.each(m, [&](Index i) { x.set(i, 0, scaled(found.factor, x(i))); });
  if (!team.leads()) return;
  step.a().set(scaled(make<T>(1 / scale), found.beta));
  step.d().set(found.tau);
}

template <class Team, class Step>
FLAG_HOST_DEVICE void reflect(const Team& team, const Step& step) {
  using Index = IndexOf<Step>;
  using T = ElementOf<Step>;
  const auto u = step.a(), c = step.c(), row = step.d();
  const T tau = step.alpha();
  if (real_part(tau) == no_reflection) return;
  const T factor = make<T>(1) / tau;
  // Place 0 is the row on top.
  team.groups(step.n(), step.m() + 1, !c.lies_by_rows(), [&](Index j, const auto& slice) {
    const T w = scaled(
        factor, slice.sum([&](Index p) { return p == 0 ? row(0, j) : conjugate_if(true, u(p - 1)) * c(p - 1, j); }));
    slice.each([&](Index p) { p == 0 ? row.set(0, j, row(0, j) - w) : c.set(p - 1, j, c(p - 1, j) - u(p - 1) * w); });
  });
}

template <class Step>
FLAG_HOST_DEVICE void givens(const Step& step) {
  using T = ElementOf<Step>;
  using R = RealOf<T>;
  const T f = step.a()(), g = step.b()();
  R cosine = 1;
  T sine{}, r = f;
  if (!equals(g, 0)) {
    // F's direction comes from a scaling of its own, since that of the pair may take it to zero.
    const T alone = scaled(make<T>(unit_scale(largest_part(f))), f);
    const T direction = equals(f, 0) ? make<T>(1) : alone / make<T>(std::sqrt(squared_modulus(alone)));
    const R scale = unit_scale(max_or_nan(largest_part(f), largest_part(g)));
    const T x = scaled(make<T>(scale), f), y = scaled(make<T>(scale), g);
    const R length = std::sqrt(squared_modulus(x) + squared_modulus(y));
    cosine = real_part(conjugate_if(true, direction) * x) / length;
    sine = direction * conjugate_if(true, y) / make<T>(length);
    r = scaled(make<T>(1 / scale), scaled(make<T>(length), direction));
  }
  step.a().set(r);
  step.b().set(T{});
  store_real(step, 0, cosine);
  step.d().set(sine);
}

template <class Team, class Step>
FLAG_HOST_DEVICE void rotate(const Team& team, const Step& step) {
  using Index = IndexOf<Step>;
  using T = ElementOf<Step>;
  const auto c = step.c(), d = step.d();
  const T cosine = make<T>(real_part(step.alpha())), sine = step.beta();
  team.each(step.m(), step.n(), {}, [&](Index i, Index j) {
    const T x = c(i, j), y = d(i, j);
    c.set(i, j, scaled(cosine, x) + scaled(sine, y));
    d.set(i, j, scaled(cosine, y) - scaled(conjugate_if(true, sine), x));
  });
}

}  // namespace flag::steps
