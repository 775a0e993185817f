// LU with partial pivoting, and what is done with its pivots.
#include "numerics/both_apis.hpp"
#include "support/factors.hpp"
#include "support/rejection.hpp"

using namespace test;

namespace {

struct Factored {
  Dim info;
  Dense factors, pivots;
};

Factored factor_lu(const Trial& t, const Dense& a, const std::string& plan = {}) {
  const flag::Matrix A = to_device(t, a), p = flag::pivots_for(A);
  const Dim info = flag::lu(A, p, plan);
  return {info, to_host(A), to_host(p)};
}

flag::Matrix ints(const Trial& t, const Dense& values) {
  flag::Matrix p(flag::Type::int32, values.m(), values.n(), t.device);
  HostArray array(flag::Type::int32, values);
  flag::upload(array.data(), array.ld(), p);
  return p;
}

void require_factors(const Trial& t, const Dense& a, const Dense& factors, const Dense& pivots) {
  const Dim k = pivots.m();
  const Dense L = triangular({.diagonal = false, .above = false}, factors.block(0, 0, a.m(), k));
  const Dense U = triangular(upper_part, factors.block(0, 0, k, a.n()));
  t.require_close(L * U, swapped(pivots, a), static_cast<double>(k) + 1);
  require(max_abs(L) <= (flag::is_complex(t.type) ? 1.415 : 1), "a pivot was not the largest");
}

std::string each_lu_plan(Trial& t, Dim block) { return t.each("plan", plans_of("lu", block)); }

}  // namespace

Test(lu, every_plan_on_any_shape_and_view) {
  const CApi api;
  Trials().rounds(6).run([](Trial& t) {
    const std::string plan = each_lu_plan(t, 5);
    const bool from_c = t.either("from_c");
    const Dense a = t.matrix(t.size("m"), t.size("n"));
    const Operand A(t, Operand::output, a, {from_c ? FLAG_NO_TRANSPOSE : t.any("trans", transpositions)});
    // A row with room to spare, inside a larger matrix.
    const Dim k = std::min(a.m(), a.n());
    const flag::Matrix room = ints(t, Dense(2, k + 2, -7));
    const flag::View p = room.block(1, 0, 1, k + 2);
    require((from_c ? FLAG_LU_piv_with_plan(A.object(), p, plan.c_str()) : flag::lu(A, p, plan)) == 0);
    Dense all = to_host(room);
    const Dense pivots = transpose(all.block(1, 0, 1, k));
    require_factors(t, a, A.result(), pivots);
    if (!flag::is_single(t.type)) require_equal(pivots, pivoted_lu(a).second);
    all.set_block(1, 0, Dense(1, k, -7));
    require_equal(all, Dense(2, k + 2, -7));
  });
}

// A GPU shares such a panel among blocks of threads, and the host's default plan changes with the size.
Test(lu, tall_and_large) {
  Trials().run([](Trial& t) {
    const bool tall = !t.device.on_host() || t.both("tall");
    const Dense a = tall ? t.matrix(t.between("m", 385, 600), 19) : t.matrix(t.between("m", 290, 310), 300);
    const auto [info, factors, pivots] = factor_lu(t, a);
    require(info == 0);
    require_factors(t, a, factors, pivots);
  });
}

// Each thread searches its own rows, a block at a time. Among equals, the first must still win.
Test(lu, a_very_tall_panel_takes_the_first_largest_pivot) {
  Trials().on_host().of({flag::Type::float64, flag::Type::complex64}).run([](Trial& t) {
    flag::set_threads(t.each<int>("threads", {1, 3}));
    Dense a = t.matrix(40000, 3);
    const Dim first = t.between("first", 1, 20000);
    a(first, 0) = a(first + 700, 0) = a(39000, 0) = -3;
    a(39999, 1) = 50;
    const auto [info, factors, pivots] = factor_lu(t, a);
    require(info == 0 && pivots(0, 0) == Number(static_cast<double>(first)) && pivots(1, 0) == Number(39998));
    require_factors(t, a, factors, pivots);
  });
}

Test(lu, solves_on_either_side) {
  const CApi api;
  Trials().rounds(8).run([](Trial& t) {
    const auto way = t.each<std::string>("way", {"left", "right", "C", "C in place"});
    const Dim n = t.size("n");
    const Dense a = reverse(t.well_conditioned(n)) * generate(n, n, [&](Dim i, Dim j) { return i + j == n - 1; });
    const Dense x = t.matrix(n, t.size("r"));
    const flag::Matrix A = to_device(t, a), p = flag::pivots_for(A);
    require(flag::lu(A, p) == 0);
    const Operand B(t, Operand::output, way == "right" ? adjoint(a) * x : a * x);
    const Operand other(t, Operand::output, Dense(n, x.n(), NaN));
    const Dense b = B.result();
    const Operand& X = way == "C" ? other : B;
    if (way == "left") flag::lu_solve(flag::left, A, p, B);
    if (way == "right") flag::lu_solve(flag::right, A, p, flag::adjoint(B));
    if (way.starts_with("C")) require(FLAG_LU_piv_solve(A, p, B.object(), X.object()) == 0);
    if (way == "C") require_equal(B.result(), b);
    t.require_close(X.result(), x, 4 * static_cast<double>(n));
  });
}

Test(lu, swaps_rows_in_either_order) {
  Trials().with_int().rounds(8).run([](Trial& t) {
    const bool backward = t.both("backward");
    const Dense b = t.matrix(t.either("long") ? 300 : t.size("m"), t.between("n", 0, 11));
    const Dense pivots = generate(t.between("count", b.m() / 2, b.m()), 1, [&](Dim i, Dim) {
      return std::floor((std::abs(t.number().real()) / (t.type == flag::Type::int32 ? 1001 : 1.001)) *
                        static_cast<double>(b.m() - i));
    });
    const Operand B(t, Operand::output, b, output_form(t, false));
    (backward ? flag::undo_pivots : flag::apply_pivots)(ints(t, pivots), B, {});
    require_equal(B.result(), swapped(pivots, b, backward));
  });
}

Test(lu, a_singular_matrix_has_a_status_and_whole_factors) {
  Trials().run([](Trial& t) {
    const std::string plan = each_lu_plan(t, 2);
    const Dense a{{2, 4, 1}, {1, 2, 3}, {4, 8, 2}};
    const auto [info, factors, pivots] = factor_lu(t, a, plan);
    require(info == 2);
    require_factors(t, a, factors, pivots);
    const flag::Matrix p = ints(t, pivots);
    flag::pivots_to_lapack(p);
    require_equal(to_host(p), column({3, 2, 3}));
    flag::pivots_from_lapack(p);
    require_equal(to_host(p), column({2, 0, 0}));

    Dense later = identity(24);
    later(18, 18) = later(21, 21) = 0;
    require(factor_lu(t, later, plan).info == 19);
  });
}

Test(lu, nan_keeps_the_pivots_in_range) {
  Trials().run([](Trial& t) { require_equal(factor_lu(t, Dense(8, 8, NaN), each_lu_plan(t, 3)).pivots, Dense(8, 1)); });
}

Test(lu, picks_the_pivot_that_lapack_does) {
  Trials().run([](Trial& t) {
    // The candidates lie apart, in different vectors or blocks of threads.
    const auto gap = t.each<Dim>("gap", {1, 17, 200});
    const auto pivot_among = [&](Number first, Number second, Number third) {
      Dense a(2 * gap + 1, 1);
      a(0, 0) = first, a(gap, 0) = second, a(2 * gap, 0) = third;
      return static_cast<Dim>(factor_lu(t, a).pivots(0, 0).real()) / gap;
    };
    require(pivot_among(1, -2, 2) == 1, "a tie goes to the first");
    require(pivot_among(NaN, 1, HUGE_VAL) == 0, "a NaN in the first place stays");
    require(pivot_among(1, NaN, 2) == 2, "a later NaN is passed over");
    require(pivot_among(0, NaN, 0) == 0);
    require(pivot_among(1, 2, -HUGE_VAL) == 2);
    if (flag::is_complex(t.type)) require(pivot_among(1, 5, {3, -3}) == 2, "|re| + |im| counts, not the modulus");
  });
}

Test(lu, tiny_and_huge_pivots_divide_exactly) {
  Trials().run([](Trial& t) {
    const bool single = flag::is_single(t.type);
    const double unit = t.both("tiny") ? (single ? 0x1p-140 : 0x1p-1030) : single ? 0x1p125 : 0x1p1021;
    const auto [info, factors, pivots] = factor_lu(t, unit * Dense{{2, 4}, {4, 2}}, each_lu_plan(t, 1));
    require(info == 0);
    require_equal(factors, {{4 * unit, 2 * unit}, {0.5, 3 * unit}});
  });
}

Test(lu, misuse_is_caught_before_anything_is_written) {
  const CApi api;
  Trials().of_double().run([](Trial& t) {
    const Dense a = t.matrix(4, 4);
    const flag::Matrix A = to_device(t, a), B = to_device(t, a), p = ints(t, column({1, 1, 1, 0}));
    const flag::View few = p.block(0, 0, 3, 1), low = B.block(0, 0, 3, 4);
    THROWN_BY(flag::lu(A, few)).is(FLAG_ERROR_SIZE, "lu", {"4 x 4", "p needs 4 rows, not 3"});
    THROWN_BY(flag::lu(A, B.block(0, 0, 4, 1))).is(FLAG_ERROR_TYPE, "lu", {"pivots must be int"});
    THROWN_BY(flag::lu(flag::reverse(A), p)).is(FLAG_ERROR_ARGUMENT, "lu", {"reversed"});
    THROWN_BY(flag::lu_solve(flag::left, A, p, low)).is(FLAG_ERROR_SIZE, "lu_solve", {"B is 3 x 4"});
    THROWN_BY(flag::apply_pivots(p, low)).is(FLAG_ERROR_SIZE, "apply_pivots", {"4 pivots", "3 rows"});
    THROWN_BY(flag::stacked(low, low)).is(FLAG_ERROR_PARTITION, "stacked", {"directly below"});
    handled(FLAG_Form_perm_matrix(p, low)).is(FLAG_ERROR_SIZE, "FLAG_Form_perm_matrix", {"4 pivots"});
    handled(FLAG_Shift_pivots_to(FLAG_LEFT, p)).is(FLAG_ERROR_ARGUMENT, "FLAG_Shift_pivots_to", {"LAPACK_PIVOTS"});

    const flag::Matrix outside = ints(t, column({0, 3, -3, 1}));
    if (t.device.on_host()) {
      THROWN_BY(flag::apply_pivots(outside, B)).is(FLAG_ERROR_ARGUMENT, "apply_pivots", {"pivot 1 is 3"});
    } else {
      flag::apply_pivots(outside, B);
      THROWN_BY(flag::sync()).is(FLAG_ERROR_ARGUMENT, "sync", {"skipped pivot 1"});
    }
    require(to_host(A) == a && to_host(B) == a);
  });
}
