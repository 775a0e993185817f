// The steps that measure or search.
#pragma once

#include <flamegpu/backends/common/steps/team.hpp>

namespace flag::steps {

// A sum of squares by Blue's method: tiny and huge numbers are scaled and summed apart, so that one pass is enough.
template <class R>
struct Squares {
  static constexpr bool single = sizeof(R) == sizeof(float);
  static constexpr R tiny_below = single ? 0x1p-63 : 0x1p-511, tiny_scale = single ? 0x1p86 : 0x1p563;
  static constexpr R huge_above = single ? 0x1p40 : 0x1p480, huge_scale = single ? 0x1p-88 : 0x1p-544;

  R tiny, middle, huge;

  template <class T>
  FLAG_HOST_DEVICE static Squares of(T x) {
    if constexpr (is_complex<T>) {
      return of(x.re) + of(x.im);
    } else {
      const R size = std::abs(x);
      const bool is_tiny = size<tiny_below, is_huge = size> huge_above;
      const R moved = size * (is_tiny ? tiny_scale : is_huge ? huge_scale : 1), square = moved * moved;
      return {is_tiny ? square : 0, is_tiny || is_huge ? 0 : square, is_huge ? square : 0};
    }
  }

  FLAG_HOST_DEVICE Squares operator+(Squares other) const {
    return {tiny + other.tiny, middle + other.middle, huge + other.huge};
  }

  // A NaN lies among the middle numbers.
  FLAG_HOST_DEVICE R root() const {
    R sum = middle, scale = 1;
    if (huge > 0) {
      sum = huge + middle * huge_scale * huge_scale, scale = 1 / huge_scale;
    } else if (middle < tiny_below) {
      sum = tiny + middle * tiny_scale * tiny_scale, scale = 1 / tiny_scale;
    }
    return std::sqrt(sum) * scale;
  }
};

template <class Team, class T, class Index>
FLAG_HOST_DEVICE RealOf<T> norm_of(const Team& team, Index m, Index n, const Operand<T, Index>& a) {
  using Sum = Squares<RealOf<T>>;
  return team.reduce(m, n, Sum{}, [&](Index i, Index j) { return Sum::of(a(i, j)); }, Add{}).root();
}

// The place of the first largest element of a vector, by the rule of a FLAG_Search.
template <class Team, class T, class Index>
FLAG_HOST_DEVICE Index search(const Team& team, int rule, Index m, const Operand<T, Index>& a) {
  using R = RealOf<T>;
  struct Found {
    R rank;
    Index place;
  };
  const auto term = [&](Index i, Index) {
    return Found{rule == FLAG_SEARCH_AMAX ? amax_rank(a(i), i) : real_part(a(i)), i};
  };
  const auto join = [](Found x, Found y) {
    const bool x_is_nan = std::isnan(x.rank), y_is_nan = std::isnan(y.rank);
    const bool tie = x_is_nan || y_is_nan ? x_is_nan == y_is_nan : x.rank == y.rank;
    return (tie ? x.place < y.place : x_is_nan || (!y_is_nan && x.rank > y.rank)) ? x : y;
  };
  return team.reduce(m, Index{1}, Found{-static_cast<R>(HUGE_VALF), m}, term, join).place;
}

// Element i of c := a real number, where c may have the real type.
template <class Step, class Index, class R>
FLAG_HOST_DEVICE void store_real(const Step& step, Index i, R value) {
  const auto c = step.c();
  if (step.option() != 0) {
    reinterpret_cast<R*>(c.data)[FLAG_Dim{i} * c.row_stride] = value;
  } else {
    c.set(i, 0, make<ElementOf<Step>>(value));
  }
}

template <class Team, class Step>
FLAG_HOST_DEVICE void column_norms(const Team& team, const Step& step) {
  using Index = IndexOf<Step>;
  using Sum = Squares<RealOf<ElementOf<Step>>>;
  const auto a = step.a();
  team.groups(step.n(), step.m(), !a.lies_by_rows(), [&](Index j, const auto& slice) {
    const Sum sum = slice.sum([&](Index i) { return Sum::of(a(i, j)); });
    if (slice.leads()) store_real(step, j, sum.root());
  });
}

template <class Team, class Step>
FLAG_HOST_DEVICE void measure(const Team& team, const Step& step) {
  using Index = IndexOf<Step>;
  using R = RealOf<ElementOf<Step>>;
  const auto a = step.a();
  const R size = step.function() == FLAG_STEP_NORM
                     ? norm_of(team, step.m(), step.n(), a)
                     : team.reduce(
                           step.m(), step.n(), R{}, [&](Index i, Index j) { return modulus(a(i, j)); },
                           [](R x, R y) { return max_or_nan(x, y); });
  if (team.leads()) store_real(step, 0, size);
}

}  // namespace flag::steps
