// Householder QR, and what is done with its reflectors.
#include "numerics/both_apis.hpp"
#include "support/factors.hpp"
#include "support/rejection.hpp"

using namespace test;

namespace {

// The diagonal blocks of a whole triangle side by side, over `rest`.
Dense in_a_row(const Dense& T, Dim order, Number rest) {
  return generate(order, T.n(), [&](Dim i, Dim j) { return i <= j % order ? T(j - j % order + i, j) : rest; });
}

Dense factor_qr(const Trial& t, const Dense& a, const std::string& plan = {}) {
  const flag::Matrix A = to_device(t, a);
  flag::qr(A, flag::triangles_for(A), plan);
  return to_host(A);
}

// The factors of such a matrix change no more than it does, so they can be compared element by element.
Dense stable_matrix(Trial& t, Dim m, Dim n) {
  const double weight = 3 * std::sqrt(static_cast<double>(std::max(m, n)));
  const Dense a = t.matrix(m, n);
  return generate(m, n, [&](Dim i, Dim j) { return a(i, j) + (i != j ? 0 : i % 3 == 0 ? -weight : weight); });
}

std::string each_qr_plan(Trial& t, Dim block) { return t.each("plan", plans_of("qr", block)); }

}  // namespace

Test(qr, every_plan_with_any_height_of_t) {
  const CApi api;
  Trials().rounds(8).run([](Trial& t) {
    const std::string plan = each_qr_plan(t, 5);
    const bool from_c = t.either("from_c");
    const Dense a = stable_matrix(t, t.size("m"), t.size("n"));
    const auto [factors, triangle] = householder_qr(a);
    const auto order = t.any<Dim>("order", {1, 3, 5, 17, triangle.n() + 1});
    const Operand A(t, Operand::output, a, output_form(t, from_c));
    const Operand T(t, Operand::output, Dense(order, triangle.n(), 7),
                    {from_c ? FLAG_NO_TRANSPOSE : t.any("trans", transpositions)});
    if (from_c) {
      require(FLAG_QR_UT_with_plan(A.object(), T.object(), plan.c_str()) == 0);
    } else {
      flag::qr(A, T, plan);
    }
    t.require_close(A.result(), factors, 2 * max_abs(a));
    t.require_close(T.result(), in_a_row(triangle, order, 7), 4);
  });
}

// A GPU shares such a panel among blocks of threads, whose rows here differ in scale.
Test(qr, tall_and_large) {
  Trials().run([](Trial& t) {
    const bool tall = !t.device.on_host() || t.both("tall");
    const Dense random = tall ? t.matrix(t.between("m", 385, 600), 19) : t.matrix(150, t.between("n", 140, 160));
    const Dense a = generate(random.m(), random.n(), [&](Dim i, Dim j) { return random(i, j) / double(1 << i / 100); });
    const flag::Matrix A = to_device(t, a), T = flag::triangles_for(A), Q(t.type, a.m(), T.width());
    flag::qr(A, T);
    flag::form_q(A, T, Q);
    const Dense q = to_host(Q);
    t.require_close(q * triangular(upper_part, to_host(A).block(0, 0, q.n(), a.n())), a, 10);
    t.require_close(adjoint(q) * q, identity(q.n()), 4);
  });
}

Test(qr, applies_forms_and_regroups_its_reflectors) {
  Trials().rounds(8).run([](Trial& t) {
    const auto job = t.each<std::string>("job", {"Q", "adjoint", "form", "regroup"});
    const Dense a = stable_matrix(t, t.size("m"), t.size("n"));
    const auto [factors, triangle] = householder_qr(a);
    const Dense q = product_of_reflectors(factors, triangle);
    const auto order = t.any<Dim>("order", {1, 4, 70});
    const flag::Matrix A = to_device(t, merge(upper_part, Dense(a.m(), a.n(), NaN), factors));
    const flag::Matrix T = to_device(t, in_a_row(triangle, order, NaN));
    const Dense b = t.matrix(a.m(), t.between("r", 0, a.m()));
    const Operand B(t, Operand::output, b, output_form(t, false));
    if (job == "regroup") {
      const flag::Matrix taus(t.type, T.width(), 1), other = to_device(t, Dense(3, T.width(), 7));
      flag::recover_tau(T, taus);
      flag::accumulate_t(A, taus, other);
      return t.require_close(to_host(other), in_a_row(triangle, 3, 7), 4);
    }
    (job == "Q" ? flag::apply_q : job == "form" ? flag::form_q : flag::apply_q_adjoint)(A, T, B, {});
    t.require_close(B.result(), job == "Q" ? q * b : job == "form" ? q.block(0, 0, b.m(), b.n()) : adjoint(q) * b, 4);
  });
}

Test(qr, solves_least_squares) {
  from_both_apis(Trials(), [](Trial& t, bool from_c) {
    const Dim n = t.size("n");
    const Dense a = stable_matrix(t, n + t.between("more", 0, 9), n), b = t.matrix(a.m(), t.between("r", 0, 5));
    const flag::Matrix A = to_device(t, a), T = flag::triangles_for(A), B = to_device(t, b), X(t.type, n, b.n());
    flag::qr(A, T);
    if (from_c) {
      require(FLAG_QR_UT_solve(A, T, B, X) == 0 && to_host(B) == b);
    } else {
      flag::qr_solve(A, T, B);
      flag::copy(B.block(0, 0, n, b.n()), X);
    }
    t.require_close(adjoint(a) * (a * to_host(X) - b), Dense(n, b.n()), 4 * norm1(a));
  });
}

Test(qr, a_column_that_needs_no_reflection_gets_none) {
  Trials().run([](Trial& t) {
    const std::string plan = each_qr_plan(t, 1);
    const Dense zero_column{{0, 1}, {0, 1}};
    require_equal(factor_qr(t, zero_column, plan), zero_column);
    const Dense reduced = with_real_diagonal(triangular(upper_part, t.matrix(19, 19)));
    require_equal(factor_qr(t, reduced, plan), reduced);
  });
}

Test(qr, extreme_columns_neither_overflow_nor_vanish) {
  Trials().run([](Trial& t) {
    const bool single = flag::is_single(t.type);
    const double unit = t.each<double>(
        "unit", single ? std::vector{1e30, 0x1p125, 1e-30, 0x1p-145} : std::vector{1e200, 0x1p1021, 1e-200, 0x1p-1070});
    const double sign = t.each<double>("sign", {1, -1});
    Dense a(t.each<Dim>("m", {2, 400}), 1);
    a(0, 0) = 3 * sign * unit, a(a.m() - 1, 0) = 4 * unit;
    const Dense result = factor_qr(t, a);
    t.require_close(column({result(0, 0).real() / unit, result(a.m() - 1, 0)}), column({-5 * sign, 0.5 * sign}), 1);
    // However small the rest of a column is, LAPACK reflects it.
    if (unit < 1) require(factor_qr(t, column({1, unit}))(0, 0) == -1.0);
  });
}

// The columns' norms are within range, while the sums of their elements are not.
Test(qr, columns_near_overflow_reflect_each_other) {
  Trials().run([](Trial& t) {
    const Dim m = t.each<Dim>("m", {64, 1024});
    const double norm = flag::is_single(t.type) ? 0x1p125 : 0x1p1021;
    const Dense result = factor_qr(t, Dense(m, 2, 1.5 * norm / std::sqrt(static_cast<double>(m))));
    t.require_close(column({result(0, 0) / norm, result(0, 1) / norm, result(1, 1) / norm}), column({-1.5, -1.5, 0}),
                    20);
  });
}

Test(qr, a_subnormal_column_still_reflects_the_others) {
  Trials().run([](Trial& t) {
    const double unit = flag::is_single(t.type) ? 0x1p-140 : 0x1p-1060;
    const double other = t.each<double>("other", {unit, 0x1p30 * unit, 1});
    Dense a(t.each<Dim>("m", {2, 400}), 2);
    a(0, 0) = 3 * unit, a(a.m() - 1, 0) = 4 * unit;
    a(0, 1) = 8 * other, a(a.m() - 1, 1) = 4 * other;
    // A subnormal result has few digits.
    require(std::abs(factor_qr(t, a)(0, 1).real() / other + 8) < 0.01);
  });
}

Test(qr, nan_reaches_the_result) {
  Trials().run([](Trial& t) {
    require(std::isnan(factor_qr(t, column({1, 0, NaN}))(0, 0).real()));
    require(std::isnan(factor_qr(t, column({NaN, 0, 1}))(0, 0).real()));
  });
}

Test(qr, misuse_is_caught_before_anything_is_written) {
  const CApi api;
  Trials().of_double().run([](Trial& t) {
    const Dense a = t.matrix(4, 4);
    const flag::Matrix A = to_device(t, a), B = to_device(t, a), T = flag::triangles_for(A);
    const flag::View wide = A.block(0, 0, 3, 4), low = B.block(0, 0, 3, 4);
    THROWN_BY(flag::qr(A, T.block(0, 0, 2, 3))).is(FLAG_ERROR_SIZE, "qr", {"4 columns, not 3"});
    THROWN_BY(flag::qr(A, T.block(0, 0, 0, 4))).is(FLAG_ERROR_SIZE, "qr", {"must have a row"});
    THROWN_BY(flag::qr(A, A)).is(FLAG_ERROR_OVERLAP, "qr", {});
    THROWN_BY(flag::apply_q(A, T, low)).is(FLAG_ERROR_SIZE, "apply_q", {"B is 3 x 4"});
    THROWN_BY(flag::qr_solve(wide, T, low)).is(FLAG_ERROR_SIZE, "qr_solve", {"no more columns than rows"});
    THROWN_BY(flag::form_q(wide, T, low)).is(FLAG_ERROR_SIZE, "form_q", {"Q is 3 x 4"});
    handled(FLAG_QR_UT_solve(A, T, B, low)).is(FLAG_ERROR_SIZE, "FLAG_QR_UT_solve", {"X is 3 x 4"});
    require(to_host(A) == a && to_host(B) == a);
  });
}
