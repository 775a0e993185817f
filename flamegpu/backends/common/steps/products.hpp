// The steps that multiply, or solve with a triangle.
#pragma once

#include <flamegpu/backends/common/steps/team.hpp>

namespace flag::steps {

// C's part := alpha sum + beta C, where each element has its own sum of term(i, j, p) over p < k.
template <class Team, class T, class Index, class Term>
FLAG_HOST_DEVICE void add_sums(const Team& team, Index m, Index n, Index k, bool along, T alpha, T beta, Part part,
                               bool hermitian, const Operand<T, Index>& c, const Term& term) {
  team.groups(m * n, equals(alpha, 0) ? 0 : k, along, [&](Index index, auto slice) {
    const Index j = n == 1 ? 0 : index / m, i = index - j * m;
    if (!part.has(i, j)) slice.clear();
    const T sum = slice.sum([&](Index p) { return term(i, j, p); });
    if (!slice.leads()) return;
    const T value = scaled(alpha, sum) + (equals(beta, 0) ? T{} : scaled(beta, c(i, j)));
    c.set(i, j, hermitian && i == j ? make<T>(real_part(value)) : value);
  });
}

// Adds to each element of C's part, where adder(i) gives the function (c, j) that does so for row i.
template <class Team, class T, class Index, class Adder>
FLAG_HOST_DEVICE void add_to_rows(const Team& team, Index m, Index n, Part part, bool hermitian,
                                  const Operand<T, Index>& c, const Adder& adder) {
  team.update(m, n, part, [&](Index i) {
    const auto row = c.row(i);
    const auto add = adder(i);
    return row_update([=](Index j) { return add(row(j), j); },
                      [=](Index j, T value) { row.set(j, hermitian && i == j ? make<T>(real_part(value)) : value); });
  });
}

// C's part := C + alpha a b, for a column and a row.
template <class Team, class T, class Index>
FLAG_HOST_DEVICE void rank_1(const Team& team, Index m, Index n, T alpha, const Operand<T, Index>& a,
                             const Operand<T, Index>& b, const Operand<T, Index>& c, Part part = {},
                             bool hermitian = false) {
  const auto row = b.row(0);
  add_to_rows(team, m, n, part, hermitian, c, [&](Index i) {
    return [row, factor = scaled(alpha, a(i))](T old, Index j) { return old + factor * row(j); };
  });
}

template <class Team, class Step>
FLAG_HOST_DEVICE void product(const Team& team, const Step& step) {
  using Index = IndexOf<Step>;
  const auto a = step.a(), b = step.b();
  add_sums(team, step.m(), step.n(), step.k(), step.m() == 1 || a.lies_by_rows(), step.alpha(), step.beta(),
           step.part(), step.hermitian(), step.c(), [&](Index i, Index j, Index p) { return a(i, p) * b(p, j); });
}

template <class Team, class Step>
FLAG_HOST_DEVICE void symmetric_product(const Team& team, const Step& step) {
  using Index = IndexOf<Step>;
  using T = ElementOf<Step>;
  const auto a = step.a(), b = step.b();
  const bool hermitian = step.hermitian();
  add_sums(team, step.m(), step.n(), step.m(), false, step.alpha(), step.beta(), {}, false, step.c(),
           [&](Index i, Index j, Index p) {
             const T x = conjugate_if(hermitian && i < p, a(i < p ? p : i, i < p ? i : p));
             return (hermitian && i == p ? make<T>(real_part(x)) : x) * b(p, j);
           });
}

template <class Team, class Step>
FLAG_HOST_DEVICE void rank_2k(const Team& team, const Step& step) {
  using Index = IndexOf<Step>;
  using T = ElementOf<Step>;
  const bool hermitian = step.hermitian();
  const auto a = step.a(), b = step.b(), a_flipped = a.transposed(hermitian), b_flipped = b.transposed(hermitian);
  const T alpha = step.alpha(), second = conjugate_if(hermitian, alpha);
  if (step.k() == 1 && equals(step.beta(), 1)) {
    const auto a_row = a_flipped.row(0), b_row = b_flipped.row(0);
    const bool adds = !equals(alpha, 0);
    return add_to_rows(team, step.m(), step.m(), step.part(), hermitian, step.c(), [&](Index i) {
      return [=, x = scaled(alpha, a(i)), y = scaled(second, b(i))](T old, Index j) {
        return adds ? old + x * b_row(j) + y * a_row(j) : old;
      };
    });
  }
  add_sums(team, step.m(), step.m(), step.k(), false, make<T>(equals(alpha, 0) ? 0 : 1), step.beta(), step.part(),
           hermitian, step.c(), [&](Index i, Index j, Index p) {
             return a(i, p) * scaled(alpha, b_flipped(p, j)) + b(i, p) * scaled(second, a_flipped(p, j));
           });
}

// Each row is finished by the threads that make its last update, so that a column of A costs one barrier.
template <class Team, class Step>
FLAG_HOST_DEVICE void triangular(const Team& team, const Step& step) {
  using Index = IndexOf<Step>;
  using T = ElementOf<Step>;
  const auto a = step.a(), c = step.c();
  const Index m = step.m(), n = step.n();
  const bool solves = step.function() == FLAG_STEP_SOLVE, unit = !step.part().diagonal;
  const T alpha = step.alpha();
  if (!equals(alpha, 1)) {
    team.each(m, n, {}, [&](Index i, Index j) { c.set(i, j, equals(alpha, 0) ? T{} : scaled(alpha, c(i, j))); });
    if (equals(alpha, 0)) return;
    team.sync();
  }
  if (solves && team.solve(m, n, unit, a, c)) return;
  // In round p, row p is divided after the update by the row above it, or multiplied before it.
  for (Index round = 0; round < m; ++round) {
    const Index p = solves ? round : m - 1 - round;
    if (round > 0) team.sync();
    const auto visit = [&](Index below, Index j) {
      const Index i = p + below;
      const bool scales = below == 0 && !unit;
      const T diagonal = scales ? a(i, i) : T{};
      T x = c(i, j);
      if (scales && !solves) x = diagonal * x;
      if (p > 0) x = solves ? x - a(i, p - 1) * c(p - 1, j) : x + a(i, p - 1) * c(p - 1, j);
      c.set(i, j, scales && solves ? quotient(x, diagonal) : x);
    };
    const Index rows = p == 0 ? 1 : m - p;
    n == 1 ? team.each(rows, [&](Index below) { visit(below, 0); }) : team.each(rows, n, {}, visit);
  }
}

}  // namespace flag::steps
