// The pivoted factorizations that the examples define, against products that are multiplied out on the host.
#include "support/operand.hpp"

#include <flamegpu/flag.hpp>

#include <numeric>

using namespace test;

namespace {

// What a variant leaves of a matrix: its triangle, as a lower one, the vector beside it, and the interchanges.
struct Factored {
  Factored(Trial& t, const char* name, const Dense& a) {
    flag::register_announced();
    const std::string plan = t.each("plan", plans_of(name, t.between("block", 1, 5)));
    const Part part = either_triangle(t);
    const Operand A(t, Operand::output, part.below ? a : transpose(a), {FLAG_NO_TRANSPOSE, part});
    flag::Call call{.operation = &flag::operation(name), .operands = {A.view()}, .plan = plan};
    const flag::Matrix x = output_for(call, 1), p = output_for(call, 2);
    flag::set(NaN, call.operands[1] = x);
    flag::set(-7, call.operands[2] = p);
    info = submit(call);
    triangle = part.below ? A.result() : transpose(A.result());
    vector = to_host(x);
    pivots = to_host(p);
  }

  // P A Pᵀ, where the first pivot belongs to the given row.
  Dense permuted(const Dense& a, Dim first) const {
    std::vector<Dim> order(a.m());
    std::iota(order.begin(), order.end(), 0);
    for (Dim i = 0; i < pivots.m(); ++i) {
      std::swap(order.at(first + i), order.at(first + i + static_cast<Dim>(pivots(i, 0).real())));
    }
    return generate(a.m(), a.n(), [&](Dim i, Dim j) { return a(order[i], order[j]); });
  }

  Dim info;
  Dense triangle{0, 0}, vector{0, 0}, pivots{0, 0};
};

Factored checked_bunch_kaufman(Trial& t, const Dense& a) {
  Factored done(t, "bunch_kaufman", a);
  const Dense l = triangular({.diagonal = false, .above = false}, done.triangle);
  const Dense d = generate(a.m(), a.n(), [&](Dim i, Dim j) {
    return i == j ? done.triangle(i, i) : std::abs(i - j) == 1 ? done.vector(std::min(i, j), 0) : 0;
  });
  t.require_close(l * d * transpose(l), done.permuted(a, 0), static_cast<double>(a.m() + 1) * max_abs(a));
  return done;
}

void check_ltlt(Trial& t, const Dense& half) {
  const Dense x = half - transpose(half);
  const Factored done(t, "ltlt", x);
  const Dense l = generate(x.m(), x.n(), [&](Dim i, Dim j) {
    return i == j ? 1 : i > j && j > 0 ? done.triangle(i, j - 1) : 0;
  });
  const Dense below = generate(x.m(), x.n(), [&](Dim i, Dim j) { return i == j + 1 ? done.vector(j, 0) : 0; });
  require(done.info == 0 && max_abs(l) < 1.42, "a multiplier is too large");
  require(max_abs(merge(diagonal_part, done.triangle, 0)) == 0, "the diagonal was written");
  t.require_close(l * (below - transpose(below)) * transpose(l), done.permuted(x, 1),
                  static_cast<double>(x.m() + 1) * max_abs(x));
}

}  // namespace

Test(bunch_kaufman, factors_an_indefinite_matrix_even_with_a_zero_diagonal) {
  Trials().rounds(8).run([](Trial& t) {
    const Dim n = t.between("n", 0, 13);
    const Dense half = t.matrix(n, n), a = half + transpose(half);
    const bool hollow = n > 1 && t.either("hollow");
    const Factored done = checked_bunch_kaufman(t, hollow ? merge(diagonal_part, Dense(n, n), a) : a);
    require(done.info == 0);
    if (hollow) require(done.vector(0, 0) != 0.0, "the first pivot must have order 2");
  });
}

Test(bunch_kaufman, reports_the_first_zero_pivot_and_still_finishes) {
  Trials().run([](Trial& t) {
    const Dense half = t.matrix(7, 7), a = half + transpose(half) + 20.0 * identity(7);
    const Dense singular = generate(7, 7, [&](Dim i, Dim j) { return i == 3 || j == 3 ? 0 : a(i, j); });
    require(checked_bunch_kaufman(t, singular).info == 4);
  });
}

Test(ltlt, factors_a_skew_symmetric_matrix_even_with_columns_of_zeros) {
  Trials().rounds(8).run([](Trial& t) {
    const Dim n = t.between("n", 0, 13), zeros = t.either("has_zeros") ? t.between("zeros", 0, n) : 0;
    const Dense half = t.matrix(n, n);
    check_ltlt(t, generate(n, n, [&](Dim i, Dim j) { return std::min(i, j) < zeros ? 0 : half(i, j); }));
  });
}
