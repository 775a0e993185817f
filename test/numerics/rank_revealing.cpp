// Pivoted Cholesky and pivoted QR.
#include "numerics/both_apis.hpp"
#include "support/factors.hpp"
#include "support/rejection.hpp"

#include <flamegpu/api/counters.hpp>

using namespace test;

namespace {

struct Revealed {
  Dense factors, taus, pivots;
  Dim rank;
};

Dim int_in(const flag::View& count) { return static_cast<Dim>(flag::value_of(count).real()); }

// The factor comes back as L, whichever triangle held it.
Revealed by_chol_piv(Trial& t, const Dense& a, const std::string& plan, double tolerance = -1, bool from_c = false) {
  const Part part = either_triangle(t);
  const Operand A(t, Operand::output, a, {from_c ? FLAG_NO_TRANSPOSE : t.any("trans", transpositions), part});
  const flag::Matrix p(flag::Type::int32, a.m(), 1), rank(flag::Type::int32, 1, 1);
  flag::set(-7, p);
  flag::set(-7, rank);
  if (from_c) {
    require(FLAG_Chol_piv_with_plan(A.uplo(), A.object(), p, rank, tolerance, plan.c_str()) == 0);
  } else {
    flag::chol_piv(A, p, rank, tolerance, plan);
  }
  return {part == lower_part ? A.result() : adjoint(A.result()), Dense(0, 0), to_host(p), int_in(rank)};
}

Revealed by_qr_piv(Trial& t, const Dense& a, const std::string& plan, double tolerance = -1, bool from_c = false) {
  const Dim k = std::min(a.m(), a.n());
  const Operand A(t, Operand::output, a, output_form(t, from_c));
  const flag::Matrix T(t.type, t.any<Dim>("order", {1, 3}), k), taus(t.type, k, 1);
  const flag::Matrix p(flag::Type::int32, k, 1), rank(flag::Type::int32, 1, 1);
  flag::set(-7, p);
  flag::set(-7, rank);
  if (from_c) {
    require(FLAG_QR_piv_with_plan(A.object(), T, p, rank, tolerance, plan.c_str()) == 0);
  } else {
    flag::qr_piv(A, T, p, rank, tolerance, plan);
  }
  flag::recover_tau(T, taus);
  return {A.result(), to_host(taus), to_host(p), int_in(rank)};
}

Dense with_columns_swapped(const Dense& pivots, const Dense& a) { return transpose(swapped(pivots, transpose(a))); }

// The largest ‖R(i:, j)‖ / |R(i, i)| in the first rows of an upper trapezoid. Greedy pivoting makes it 1.
// Subnormal numbers have too few digits to be compared.
double worst_pivot(const Dense& R, Dim rows, flag::Type type) {
  double worst = 0;
  for (Dim j = 0; j < R.n(); ++j) {
    double rest = 0;
    for (Dim i = std::min(j, R.m() - 1); i >= 0; --i) {
      rest = std::hypot(rest, std::abs(R(i, j)));
      if (i < rows && rest >= flag::core::min_normal(type)) worst = std::max(worst, rest / std::abs(R(i, i)));
    }
  }
  return worst;
}

void require_qr_of(const Trial& t, const Dense& a, const Revealed& found, const std::string& plan) {
  const Dim k = found.pivots.m();
  const Dense Q = product_of_reflectors(found.factors, generate(k, k, [&](Dim i, Dim) { return found.taus(i, 0); }));
  const Dense R = triangular(upper_part, found.factors);
  t.require_close(Q * R, with_columns_swapped(found.pivots, a), max_abs(R) * std::sqrt(a.m() + 1));
  // A sketch knows nothing of what lies below the rounding errors.
  const bool exact = !plan.starts_with("hqrrp");
  const double worst = worst_pivot(R, exact ? k : found.rank, t.type);
  require(worst < (exact ? 1 + 30 * std::sqrt(flag::epsilon(t.type)) : 4),
          "a pivot is short by " + std::to_string(worst));
}

// Its entries are small integers, so the rank is exact.
Dense of_rank(Trial& t, Dim m, Dim n, Dim rank) {
  const auto factor = [&](Dim rows) {
    const Dense x = t.matrix(rows, rank);
    return generate(rows, rank, [&](Dim i, Dim j) {
      return i >= rows - rank ? Number(i == rows - rank + j ? 4 : 0)
                              : Number(std::round(2 * x(i, j).real()), std::round(2 * x(i, j).imag()));
    });
  };
  return factor(m) * transpose(factor(n));
}

Dense with_only_diagonal(const Dense& d) {
  return generate(d.m(), d.m(), [&](Dim i, Dim j) { return i == j ? d(i, 0) : 0; });
}

std::string each_plan_of(Trial& t, const char* operation) { return t.each("plan", plans_of(operation, 4)); }

}  // namespace

Test(chol_piv, every_plan_takes_the_largest_pivots_and_stops_at_the_rank) {
  const CApi api;
  Trials().rounds(8).run([](Trial& t) {
    const std::string plan = each_plan_of(t, "chol_piv");
    const Dim n = t.between("n", 0, 22), rank = t.either("full") ? n : t.between("rank", 0, n);
    const Dense x = of_rank(t, n, rank, rank), a = x * adjoint(x);
    const Revealed found = by_chol_piv(t, a, plan, flag::is_single(t.type) ? 0.1 : 1e-6, t.either("from_c"));
    const Dense& L = found.factors;
    require(found.rank == rank, "the rank is " + std::to_string(found.rank));
    require_equal(L.block(0, rank, n, n - rank), Dense(n, n - rank));
    t.require_close(L * adjoint(L), with_columns_swapped(found.pivots, swapped(found.pivots, a)),
                    max_abs(a) * std::sqrt(n));
    require(worst_pivot(adjoint(L), rank, t.type) < 1.001);
  });
}

Test(chol_piv, stops_at_the_tolerance_and_takes_the_first_of_equal_pivots) {
  Trials().run([](Trial& t) {
    const std::string plan = each_plan_of(t, "chol_piv");
    const Dense a = with_only_diagonal(column({1, 16, 0x1p-60, 4, 16, 0x1p-10}));
    const Revealed found = by_chol_piv(t, a, plan);
    require(found.rank == 5);
    require_equal(found.factors, with_only_diagonal(column({4, 4, 2, 1, 0x1p-5, 0})));
    require_equal(found.pivots, column({1, 3, 1, 1, 1, 0}));
    for (const auto& [tolerance, rank] : {std::pair{0, 6}, {1, 3}, {16, 0}}) {
      require(by_chol_piv(t, a, plan, tolerance).rank == rank);
    }
  });
}

Test(chol_piv, takes_any_scale_and_stops_at_what_is_not_positive) {
  Trials().run([](Trial& t) {
    const std::string plan = each_plan_of(t, "chol_piv");
    const Dense x = generate(7, 7, [](Dim i, Dim j) { return i >= j && j < 5 ? 1 + (i == j) : 0; }), a = x * adjoint(x);
    const Revealed plain = by_chol_piv(t, a, plan);
    require(plain.rank == 5);
    for (const int sign : {-1, 1}) {
      const double root = std::ldexp(1, sign * (flag::is_single(t.type) ? 50 : 480));
      const Revealed scaled = by_chol_piv(t, root * root * a, plan);
      require(scaled.rank == 5);
      t.require_close(scaled.factors, root * plain.factors, root);
    }
    require(by_chol_piv(t, Dense(3, 3), plan).rank == 0);
    require(by_chol_piv(t, -1 * identity(3), plan).rank == 0);
    require(by_chol_piv(t, {{1, 2}, {2, 1}}, plan).rank == 1);
    require(by_chol_piv(t, {{NaN, 0}, {0, 1}}, plan).rank == 0);
    require(by_chol_piv(t, {{4, NaN}, {NaN, 1}}, plan).rank == 1);
  });
}

Test(qr_piv, every_plan_factors_any_shape_and_finds_the_rank) {
  const CApi api;
  Trials().rounds(8).run([](Trial& t) {
    const std::string plan = each_plan_of(t, "qr_piv");
    const Dim m = t.between("m", 0, 20), n = t.between("n", 0, 20);
    const Dim rank = t.either("full") ? std::min(m, n) : t.between("rank", 0, std::min(m, n));
    const Dense a = of_rank(t, m, n, rank);
    const Revealed found = by_qr_piv(t, a, plan, -1, t.either("from_c"));
    require_qr_of(t, a, found, plan);
    require(found.rank == rank, "the rank is " + std::to_string(found.rank));
  });
}

// Norms that were only downdated would be all rounding error here.
Test(qr_piv, pivots_stay_right_under_cancellation) {
  Trials().rounds(2).run([](Trial& t) {
    const std::string plan = t.each<std::string>("plan", {"classical:5", "unb_classical", "hqrrp:5"});
    const auto kind = t.each<std::string>("kind", {"graded rows", "graded columns", "nearly parallel", "kahan"});
    const Dim n = 14;
    const double small = flag::is_single(t.type) ? 0x1p-5 : 0x1p-30;
    const Dense x = t.matrix(n, n);
    const Dense a = generate(n, n, [&](Dim i, Dim j) -> Number {
      if (kind == "graded rows") return x(i, j) * std::pow(small, i);
      if (kind == "graded columns") return x(i, j) * std::pow(small, j * 5 % n);
      if (kind == "nearly parallel") return i == 0 ? 1 : x(i, j) * small * small * small;
      return std::pow(0.125, i) * (i == j ? 1 : i < j ? -std::sqrt(63.0 / 64) : 0);
    });
    require_qr_of(t, a, by_qr_piv(t, a, plan), plan);
  });
}

Test(qr_piv, a_sketch_is_independent_of_a_matrix_with_the_same_seed) {
  Trials().on_host().run([](Trial& t) {
    const flag::Matrix A(t.type, 100, 100);
    flag::randomize(A, flag::Structure::general, 1);
    flag::operation("qr_piv").condition({.operands = {A}});
    const Dense a = to_host(A);
    require_qr_of(t, a, by_qr_piv(t, a, "hqrrp:8"), "hqrrp:8");
  });
}

Test(qr_piv, takes_any_scale_and_a_tolerance) {
  Trials().run([](Trial& t) {
    const std::string plan = each_plan_of(t, "qr_piv");
    const Dense a = of_rank(t, 9, 7, 5);
    for (const int sign : {-1, 1}) {
      const Dense scaled = std::ldexp(1, sign * (flag::is_single(t.type) ? 100 : 960)) * a;
      const Revealed found = by_qr_piv(t, scaled, plan);
      require(found.rank == 5);
      require_qr_of(t, scaled, found, plan);
    }
    for (const auto& [tolerance, rank] : {std::pair{0, 3}, {1, 2}, {300, 0}}) {
      require(by_qr_piv(t, with_only_diagonal(column({1, 256, 0, 16})), plan, tolerance).rank == rank);
    }
  });
}

Test(qr_piv, ends_with_valid_pivots_and_no_rank_if_an_element_is_not_finite) {
  Trials().run([](Trial& t) {
    const std::string plan = each_plan_of(t, "qr_piv");
    Dense a = t.matrix(7, 6);
    a(t.between("i", 0, 6), t.between("j", 0, 5)) = t.each<double>("value", {NaN, HUGE_VAL});
    const Revealed found = by_qr_piv(t, a, plan);
    for (Dim i = 0; i < 6; ++i) require(found.pivots(i, 0).real() >= 0 && found.pivots(i, 0).real() < double(6 - i));
    require(!std::isfinite(max_abs(found.factors)) && found.rank == 0);
  });
}

// The factors are right for their order, so only the test of that order can fail them.
Test(rank_revealing, a_residual_fails_a_wrong_order_or_rank) {
  Trials().run([](Trial& t) {
    const bool is_qr = t.both("qr");
    const flag::Operation& operation = flag::operation(is_qr ? "qr_piv" : "chol_piv");
    const flag::Matrix A(t.type, 12, 12), T(t.type, 1, 12), p = flag::pivots_for(A), rank(flag::Type::int32, 1, 1);
    const auto call_on = [&](const flag::View& M) {
      return flag::Call{&operation, is_qr ? flag::Operands{M, T, p, rank} : flag::Operands{flag::lower(M), p, rank}};
    };
    flag::randomize(A, is_qr ? flag::Structure::general : flag::Structure::positive_definite, 1);
    if (operation.condition) operation.condition(call_on(A));
    const flag::Matrix F = flag::copy_of(A);
    const auto passes = [&] { return operation.residual(call_on(A), call_on(F)) < flag::residual_limit; };
    flag::submit(call_on(F));
    require(passes());
    flag::set(11, rank);
    require(!passes(), "a wrong rank passes");

    flag::set(12, rank);
    flag::set(0, p);
    flag::copy(A, F);
    if (is_qr) {
      // The order of the norms at the start, as if they were never brought up to date.
      const flag::Matrix d(t.type, 12, 1);
      flag::column_nrm2(A, d);
      for (Dim j = 0; j < 12; ++j) {
        flag::argmax(d.block(j, 0, 12 - j, 1), p.block(j, 0, 1, 1));
        flag::apply_pivots(p.block(j, 0, 1, 1), d.block(j, 0, 12 - j, 1));
      }
      flag::apply_pivots(p, flag::transpose(F));
      flag::qr(F, T);
    } else {
      require(flag::chol(flag::lower(F)) == 0);
    }
    require(!passes(), "a wrong order passes");
  });
}

Test(rank_revealing, bad_arguments_are_named) {
  const flag::Matrix A(flag::Type::float64, 3, 3), T = flag::triangles_for(A), p = flag::pivots_for(A);
  const flag::Matrix rank(flag::Type::int32, 1, 1);
  const flag::View L = flag::lower(A), few = p.block(0, 0, 2, 1), one = p.block(0, 0, 1, 1);
  THROWN_BY(flag::chol_piv(A, p, rank)).is(FLAG_ERROR_ARGUMENT, "chol_piv", {"triangle"});
  THROWN_BY(flag::chol_piv(L, few, rank)).is(FLAG_ERROR_SIZE, "chol_piv", {"p is 2 x 1"});
  THROWN_BY(flag::chol_piv(L, p, one)).is(FLAG_ERROR_OVERLAP, "chol_piv", {"overlaps"});
  THROWN_BY(flag::chol_piv(L, p, rank, NaN)).is(FLAG_ERROR_ARGUMENT, "chol_piv", {"tolerance"});
  THROWN_BY(flag::qr_piv(A, T, few, rank)).is(FLAG_ERROR_SIZE, "qr_piv", {"p is 2 x 1"});
  THROWN_BY(flag::qr_piv(A, T, p, rank, NaN)).is(FLAG_ERROR_ARGUMENT, "qr_piv", {"tolerance"});
}

Test(chol_piv, takes_four_launches_and_one_wait_for_each_block_column) {
  const flag::Device sim = device_or_skip("sim");
  constexpr Dim n = 512, block = 40, block_columns = (n + block - 1) / block;
  const flag::Matrix A(flag::Type::float64, n, n, sim), p = flag::pivots_for(A), rank(flag::Type::int32, 1, 1, sim);
  flag::randomize(A, flag::Structure::positive_definite, 1);
  require(flag::operation("chol_piv").default_plan({.operands = {A}}).block() == block);
  flag::sync();
  const flag::Counters before = flag::counters_of(sim).value_or(flag::Counters());
  flag::chol_piv(flag::lower(A), p, rank);
  const flag::Counters cost = flag::counters_of(sim).value_or(flag::Counters()) - before;
  cr_expect_geq(cost.launches, block_columns, "the launches were not counted");
  cr_expect_leq(cost.launches, 4 * block_columns, "%ld launches", cost.launches);
  cr_expect_leq(cost.host_waits, block_columns, "%ld waits", cost.host_waits);
  cr_expect_eq(int_in(rank), n);
}
