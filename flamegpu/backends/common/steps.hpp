// Runs one of the steps of steps.h, in host and device code alike. steps/team.hpp says what a step and a team are.
#pragma once

#include <flamegpu/backends/common/fill.hpp>
#include <flamegpu/backends/common/steps/factorizations.hpp>

namespace flag::steps {

// With a constant function, the loop holds only that function's code.
template <class Team, class Step, class Function>
FLAG_HOST_DEVICE void map(const Team& team, const Step& step, Function function) {
  using Index = IndexOf<Step>;
  using T = ElementOf<Step>;
  const auto a = step.a(), c = step.c();
  const T alpha = step.alpha();
  team.each(step.m(), step.n(), step.part(), [&](Index i, Index j) {
    T value = function == FLAG_MAP_SET || function == FLAG_MAP_COPY ? T{} : c(i, j);
    const T input = a ? a(i, j) : T{};
    apply(static_cast<FLAG_Map_function>(function), alpha, &input, false, value);
    c.set(i, j, value);
  });
}

template <FLAG_Map_function Function>
struct Known {
  FLAG_HOST_DEVICE constexpr operator FLAG_Map_function() const { return Function; }
};

template <class Team, class Step>
FLAG_HOST_DEVICE void map(const Team& team, const Step& step) {
  switch (step.option()) {
    case FLAG_MAP_COPY: return map(team, step, Known<FLAG_MAP_COPY>{});
    case FLAG_MAP_AXPY: return map(team, step, Known<FLAG_MAP_AXPY>{});
    default: return map(team, step, step.option());
  }
}

template <class Team, class Step>
FLAG_HOST_DEVICE void swap(const Team& team, const Step& step) {
  using Index = IndexOf<Step>;
  struct Pair {
    ElementOf<Step> from_a, from_c;
  };
  const auto a = step.a(), c = step.c();
  team.update(step.m(), step.n(), {}, [&](Index i) {
    const auto x = a.row(i), y = c.row(i);
    return row_update([=](Index j) { return Pair{x(j), y(j)}; },
                      [=](Index j, Pair pair) { x.set(j, pair.from_c), y.set(j, pair.from_a); });
  });
}

template <class Team, class Step>
FLAG_HOST_DEVICE void convert(const Team& team, const Step& step) {
  using Index = IndexOf<Step>;
  using T = ElementOf<Step>;
  const auto a = step.a(), c = step.c();
  const FLAG_Strided from{a.data, a.row_stride, a.col_stride, a.conjugated};
  team.each(step.m(), step.n(), step.part(), [&](Index i, Index j) {
    const Widest x = read_any(step.option(), from, i, j);
    c.set(i, j, std::is_integral_v<T> ? make<T>(whole_part(x.re)) : make<T>(x.re, x.im));
  });
}

template <class Team, class Step>
FLAG_HOST_DEVICE void select(const Team& team, const Step& step) {
  using Index = IndexOf<Step>;
  using T = ElementOf<Step>;
  const auto a = step.a(), b = step.b(), c = step.c(), d = step.d();
  const T alpha = step.alpha(), beta = step.beta();
  team.each(step.m(), step.n(), step.part(), [&](Index i, Index j) {
    const T other = d ? d(i, j) : alpha;
    if (step.option() == FLAG_KEEP_LARGER)
      return c.set(i, j, make<T>(max_or_nan(real_part(c(i, j)), real_part(other))));
    const RealOf<T> x = real_part(a(i, j)), y = real_part(b ? b(i, j) : beta);
    if (!(step.option() == FLAG_KEEP_IF_ABOVE ? x > y : x < y)) c.set(i, j, other);
  });
}

template <class Step>
FLAG_HOST_DEVICE void check(const Step& step) {
  const auto a = step.a();
  if (step.function() == FLAG_STEP_FIND_ZERO) {
    for (IndexOf<Step> i = 0; i < step.m(); ++i) {
      if (step.option() != 0 ? !(real_part(a(i)) > 0) : equals(a(i), 0)) return step.report(i);
    }
    return;
  }
  const bool passes = real_part(a()) > real_part(step.alpha());
  if (step.function() == FLAG_STEP_TEST) {
    if (passes) step.int_d().set(step.int_d()() + 1);
    if (!passes && step.int_c()) step.int_c().set(1);
  } else if (!passes) {
    step.report(0);
  }
}

// If this or `run` were a call, a GPU would store the team and the step in memory before every step of any kind.
template <class Team, class Step>
[[gnu::always_inline]] FLAG_HOST_DEVICE inline void compute(const Team& team, const Step& step) {
  switch (step.function()) {
    case FLAG_STEP_SELECT: return select(team, step);
    case FLAG_STEP_CHOL: return chol(team, step);
    case FLAG_STEP_SYMMETRIC_PRODUCT: return symmetric_product(team, step);
    case FLAG_STEP_RANK_2K: return rank_2k(team, step);
    case FLAG_STEP_SOLVE:
    case FLAG_STEP_MULTIPLY: return triangular(team, step);
    case FLAG_STEP_LU: return lu(team, step);
    case FLAG_STEP_SWAP_SYMMETRIC: return swap_symmetric(team, step);
    case FLAG_STEP_SEARCH:
      if (const auto place = search(team, step.option(), step.m(), step.a()); team.leads()) {
        step.int_d().set(static_cast<int>(place));
      }
      return;
    case FLAG_STEP_COLUMN_NORMS: return column_norms(team, step);
    case FLAG_STEP_NORM:
    case FLAG_STEP_MAX_ABS: return measure(team, step);
    case FLAG_STEP_HOUSEHOLDER: return householder(team, step);
    case FLAG_STEP_REFLECT: return reflect(team, step);
    case FLAG_STEP_ROTATE: return rotate(team, step);
    case FLAG_STEP_GIVENS: return team.leads() ? givens(step) : void();
    default:
      // A test may set its own guard, which the other threads must have read by then.
      team.sync();
      if (team.leads()) check(step);
  }
}

// A branch costs a GPU 20 cycles. So the commonest cases of three functions count as functions themselves, which the
// host recognizes and which are tried first.
enum Case : unsigned { rank_1_update = 128, division, square_root, no_step };

inline unsigned function_of(const FLAG_Step& step) {
  const bool adds = !step.beta.address && step.beta.re == 1 && step.beta.im == 0;
  if (step.function == FLAG_STEP_PRODUCT && step.k == 1 && adds && !(step.hermitian && step.alpha.address)) {
    return rank_1_update;
  }
  if (step.function == FLAG_STEP_MAP && step.option == FLAG_MAP_DIVIDE && step.n == 1 &&
      step.uplo == FLAG_FULL_MATRIX) {
    return division;
  }
  return step.function == FLAG_STEP_CHOL && step.m == 1 ? square_root : static_cast<Case>(step.function);
}

// The team must sync before the next step.
template <class Team, class Step>
[[gnu::always_inline]] FLAG_HOST_DEVICE inline void run(const Team& team, const Step& step) {
  using Index = IndexOf<Step>;
  using T = ElementOf<Step>;
  constexpr bool is_floating = !std::is_integral_v<T>;
  if constexpr (is_floating) {
    const auto c = step.c();
    if (__builtin_expect(step.function() == square_root, 1)) {
      if (team.leads()) store_root(step, c, Index{0}, real_part(c()), root_of_pivot(real_part(c())));
      return;
    }
    if (__builtin_expect(step.function() == division, 1)) {
      const T alpha = step.alpha();
      return team.each(step.m(), [&](Index i) { c.set(i, 0, c(i) / alpha); });
    }
    if (__builtin_expect(step.function() == rank_1_update, 1)) {
      const T alpha = step.alpha();
      return rank_1(team, step.m(), equals(alpha, 0) ? 0 : step.n(), alpha, step.a(), step.b(), c, step.part(),
                    step.hermitian());
    }
    if (__builtin_expect(step.function() == FLAG_STEP_PRODUCT, 1)) return product(team, step);
  }
  switch (step.function()) {
    case FLAG_STEP_MAP: return map(team, step);
    case no_step: return;
    case FLAG_STEP_SWAP: return swap(team, step);
    case FLAG_STEP_CONVERT: return convert(team, step);
    case FLAG_STEP_SWAP_ROWS: return swap_rows(team, step);
    default:
      if constexpr (is_floating) compute(team, step);
  }
}

}  // namespace flag::steps
