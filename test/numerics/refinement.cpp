// Refinement and the mixed-precision solve, against the reference's residuals.
#include "support/mock.hpp"
#include "support/operand.hpp"
#include "support/rejection.hpp"
#include "systems.hpp"

#include <flamegpu/FLAG.h>
#include <flamegpu/backends/common/fill.hpp>
#include <flamegpu/flag.hpp>

using namespace test;
using flag::Fallback, flag::Precision, flag::SolveReport;

namespace {

Trials in_double() { return Trials().of({flag::Type::float64, flag::Type::complex128}); }

Dense moduli(const Dense& A) {
  return generate(A.m(), A.n(), [&](Dim i, Dim j) { return std::abs(A(i, j)); });
}

// Each row of each column is held to its own size.
void require_solved(const Dense& a, const Dense& x, const Dense& b, flag::Site site = {}) {
  const Dense r = b - a * x, scale = moduli(a) * moduli(x);
  const double error =
      max_abs(generate(r.m(), r.n(), [&](Dim i, Dim j) { return r(i, j) == 0.0 ? 0 : r(i, j) / scale(i, j); }));
  require(error < 30 * flag::epsilon(flag::Type::float64),
          "the backward error is " + std::to_string(error * 1e16) + "e-16", site);
}

Part any_structure(Trial& t) { return t.both("hermitian") ? either_triangle(t) : whole; }

// Its rows come in the wrong order for LU.
Dense well_conditioned(Trial& t, Part part, Dim n) {
  if (part != whole) return t.positive_definite(n);
  const Dense a = t.well_conditioned(n);
  return generate(n, n, [&](Dim i, Dim j) { return a((i + 1) % n, j); });
}

std::pair<SolveReport, Dense> solved(Trial& t, Part part, const Dense& a, const Dense& b) {
  const Operand A(t, Operand::input, a, {t.any("trans", transpositions), part});
  const Operand B(t, Operand::output, b, {t.any("b_trans", transpositions)});
  const SolveReport report = flag::solve_mixed(A, B);
  A.require_unchanged();
  return {report, B.result()};
}

void require_outcome(Fallback fallback, Trial& t, Part part, const Dense& a, const Dense& b, flag::Site site = {}) {
  const auto [report, x] = solved(t, part, a, b);
  require(report.info == 0 && report.fallback == fallback, "the fallback is " + std::to_string(int(report.fallback)),
          site);
  require_solved(a, x, b, site);
}

}  // namespace

Test(refinement, reaches_double_in_a_few_steps) {
  in_double().rounds(16).run([](Trial& t) {
    const Part part = any_structure(t);
    const Dim n = t.size("n");
    const Dense a = well_conditioned(t, part, n), b = t.matrix(n, t.any<Dim>("width", {0, 1, 1, 2, 9}));
    const auto [report, x] = solved(t, part, a, b);
    require(report.info == 0 && report.fallback == Fallback::none && report.refinement_steps <= 3);
    require_solved(a, x, b);
  });
}

Test(refinement, crosses_several_panels) {
  in_double().on_host().run([](Trial& t) {
    const Part part = t.both("hermitian") ? each_triangle(t) : whole;
    const Dense d = diagonal_from(300, [](Dim i) { return std::ldexp(1, static_cast<int>(i % 7) * 4); });
    require_outcome(Fallback::none, t, part, d * well_conditioned(t, part, 300) * d, t.matrix(300, 2));
  });
}

Test(refinement, each_right_hand_side_has_its_own_scale) {
  in_double().run([](Trial& t) {
    const Part part = any_structure(t);
    const std::array sizes{1.0, 1e250, 0.0, 1e-250, 1e-42};
    const Dense a = t.each<double>("size", {1e-28, 1, 1e34}) * well_conditioned(t, part, 12);
    require_outcome(Fallback::none, t, part, a, t.matrix(12, 5) * diagonal_from(5, [&](Dim j) { return sizes[j]; }));
  });
}

// The first equation is met at once, and hides all the others from a norm.
Test(refinement, a_penalty_row_does_not_end_it_early) {
  in_double().run([](Trial& t) {
    const Part part = any_structure(t);
    Dense a = t.positive_definite(10), b = t.matrix(10, 1);
    a(0, 0) = b(0, 0) = 1e30;
    require_outcome(Fallback::none, t, part, a, b);
  });
}

// The first unknown is found at once, and dwarfs the others.
Test(refinement, a_huge_unknown_does_not_end_it_early) {
  in_double().run([](Trial& t) {
    Dense a = 1e-20 * identity(5);
    a.set_block(1, 1, hilbert(4));
    require_outcome(Fallback::none, t, any_structure(t), a, t.matrix(5, 1));
  });
}

Test(refinement, zeros_and_decay_in_the_solution_need_no_fallback) {
  in_double().run([](Trial& t) {
    const Part part = any_structure(t);
    const Dim n = 40;
    const Dense a = generate(n, n, [](Dim i, Dim j) { return i == j ? 100.1 : std::abs(i - j) == 1 ? -1.3 : 0; });
    const Dense unit = identity(n).block(0, 0, n, 1), b = t.both("decays") ? unit : a * unit;
    const auto [report, x] = solved(t, part, a, b);
    require(report.fallback == Fallback::none);
    t.require_close(a * x, b, norm1(b));
  });
}

Test(refinement, falls_back_outside_the_range_of_float) {
  in_double().run([](Trial& t) {
    const Part part = any_structure(t);
    const double size = t.each<double>("size", {1e-300, 1e-41, 1e39, 1e300});
    require_outcome(Fallback::out_of_range, t, part, size * well_conditioned(t, part, 9), t.matrix(9, 2));
  });
}

Test(refinement, falls_back_if_float_has_a_bad_pivot) {
  in_double().run([](Trial& t) {
    const Dense a = t.both("underflows") ? Dense{{1, 0}, {0, 1e-60}} : Dense{{1, 1}, {1, 1 + 1e-10}};
    require_outcome(Fallback::factorization_failed, t, any_structure(t), a, t.matrix(2, 1));
  });
}

// In float the last pivot is 2⁻²³, where it should be an eighth of that.
Test(refinement, falls_back_if_one_column_stalls) {
  in_double().run([](Trial& t) {
    const double off = 1 + 7 * 0x1p-27;
    const Dense a{{1, 0, 0}, {0, 1, off}, {0, off, 1 + 0x1p-23}};
    const Part part = any_structure(t);
    require_outcome(Fallback::none, t, part, a, {{1e20}, {0}, {0}});
    require_outcome(Fallback::refinement_stalled, t, part, a, {{1e20, 0}, {0, 1}, {0, 2}});
  });
}

Test(refinement, any_condition_number_gets_the_backward_error_of_double) {
  Trials().of_double().run([](Trial& t) {
    const Part part = any_structure(t);
    for (Dim n = 3; n <= 11; ++n) {
      const Dense b = t.matrix(n, 1);
      const auto [report, x] = solved(t, part, hilbert(n), b);
      require(report.info == 0 && (n > 5 || report.fallback == Fallback::none));
      require(n < 9 || report.fallback != Fallback::none);
      require_solved(hilbert(n), x, b);
    }
  });
}

Test(refinement, a_bad_pivot_in_double_is_the_info_and_leaves_b_alone) {
  in_double().run([](Trial& t) {
    const Dense b = t.matrix(3, 2);
    const auto [report, x] = solved(t, any_structure(t), {{1, 2, 0}, {2, 4, 0}, {0, 0, 1}}, b);
    require(report.info == 2);
    require_equal(x, b);
  });
}

Test(refinement, nan_comes_out_as_it_does_in_double) {
  in_double().run([](Trial& t) {
    const auto [report, x] = solved(t, any_structure(t), {{4, 0}, {0, 4}}, {{NaN, 1}, {0, 2}});
    require(report.fallback == Fallback::refinement_stalled && std::isnan(std::abs(x(0, 0))));
    require_equal(x.block(0, 1, 2, 1), {{0.25}, {0.5}});
    require(solved(t, whole, {{4, NaN}, {0, 4}}, {{1}, {2}}).first.fallback == Fallback::out_of_range);
  });
}

Test(refinement, a_scope_keeps_only_its_own_failures) {
  in_double().run([](Trial& t) {
    const Part part = any_structure(t);
    const bool fails = t.both("fails");
    const flag::Matrix other = to_device(t, {{1, 0, 0}, {0, 1, 0}, {0, 0, fails ? -1.0 : 1.0}});
    flag::Scope scope = t.both("tiled") ? flag::Scope(flag::Blocks{.tile = 4}) : flag::Scope();
    flag::chol(flag::lower(other));
    require_outcome(Fallback::none, t, part, well_conditioned(t, part, 10), t.matrix(10, 5));
    require_outcome(Fallback::factorization_failed, t, part, {{1, 1}, {1, 1 + 1e-10}}, t.matrix(2, 1));
    require(solved(t, part, {{1, 1}, {1, 1}}, t.matrix(2, 1)).first.info == 2);
    require(scope.end() == (fails ? 3 : 0));
  });
}

Test(refinement, factors_serve_many_solves_and_the_adjoint) {
  in_double().run([](Trial& t) {
    const Part part = any_structure(t);
    const Precision precision = t.both("mixed") ? Precision::mixed : Precision::full;
    const Dense a = well_conditioned(t, part, 11), b = t.matrix(11, 2);
    const Operand A(t, Operand::input, a, {.part = part});
    flag::Factorization factors(A, precision);
    for (int turn = 0; turn < 2; ++turn) {
      const flag::Matrix X = to_device(t, b);
      require((factors.solve(X).refinement_steps > 0) == (precision == Precision::mixed));
      t.require_close(a * to_host(X), b, norm1(b));
    }
    const flag::Matrix Y = to_device(t, b);
    require(flag::refine(adjoint(A.view()), Y, [&](const flag::View& R) { factors.substitute_adjoint(R); }).converged);
    require_solved(adjoint(a), to_host(Y), b);
    require(factors.precision() == precision);
  });
}

Test(refinement, takes_any_rough_solve_in_any_type) {
  Trials().run([](Trial& t) {
    const Dense a = identity(6) + 0.02 * t.matrix(6, 6), b = t.matrix(6, 2);
    const flag::Matrix A = to_device(t, a), X = to_device(t, b), Y = to_device(t, b);
    const flag::Refinement good = flag::refine(A, X, [](const flag::View&) {});
    require(good.converged && good.steps > 2 && good.backward_error < 7 * flag::epsilon(t.type));
    t.require_close(a * to_host(X), b, norm1(b));
    const flag::Refinement bad = flag::refine(A, Y, [](const flag::View& R) { flag::scal(3, R); });
    require(!bad.converged && bad.steps <= 2 && bad.backward_error > 0.1);
  });
}

Test(refinement, waits_once_for_each_step_whatever_the_width) {
  // The plain mock converts by way of the host.
  FLAG_Backend table = mock::table();
  table.name = "converting";
  table.fill = [](FLAG_Queue* queue, const FLAG_Fill_args* given) -> FLAG_Error {
    mock::enqueue(queue, [args = *given]() mutable {
      if (args.a.data) args.a.data = mock::host_address(args.a.data);
      args.b.data = mock::host_address(args.b.data);
      for (Dim k = 0; k < args.m * args.n; ++k) flag::elementwise::fill_element(args, k % args.m, k / args.m);
    });
    return FLAG_SUCCESS;
  };
  flag::register_backend(table);
  Trials().of_double().on({flag::Device("converting")}).run([](Trial& t) {
    const flag::Matrix A = to_device(t, t.positive_definite(40)), B = to_device(t, t.matrix(40, 20));
    flag::Factorization factors(flag::lower(A), Precision::mixed);
    const long before = mock::state.waits;
    const int steps = factors.solve(B).refinement_steps;
    require(mock::state.waits - before <= steps + 2, std::to_string(mock::state.waits - before) + " waits");
  });
}

Test(refinement, from_c) {
  FLAG_Init();
  in_double().run([](Trial& t) {
    const Part part = any_structure(t);
    const bool in_place = t.both("in_place"), huge = t.both("huge");
    const Dense a = (huge ? 1e100 : 1) * well_conditioned(t, part, 9), b = t.matrix(9, 3);
    const Operand A(t, Operand::input, a, {.part = part}), B(t, Operand::input, b);
    const Operand X(t, Operand::output, in_place ? b : Dense(9, 3, NaN));
    const FLAG_Uplo uplo = part == whole ? FLAG_FULL_MATRIX : A.uplo();
    int steps = -1;
    FLAG_Fallback fallback = -1;
    require(FLAG_Solve_mixed(uplo, A.object(), (in_place ? X : B).object(), X.object(), &steps, &fallback) == 0);
    require(huge ? steps == 0 && fallback == FLAG_OUT_OF_RANGE : steps > 0 && fallback == FLAG_NO_FALLBACK);
    const Dense x = X.result();
    require_solved(a, x, b);
    require(FLAG_Solve_mixed(uplo, to_device(t, Dense(9, 9)), B.object(), X.object(), nullptr, nullptr) == 1);
    require_equal(X.result(), x);
  });
}

Test(refinement, misuse_is_named) {
  using flag::Matrix, flag::Type, flag::solve_mixed;
  const CApi api;
  const Matrix A(Type::float64, 3, 3), B(Type::float64, 3, 1), S(Type::float32, 3, 3), b(Type::float32, 3, 1);
  THROWN_BY(solve_mixed(S, b)).is(FLAG_ERROR_TYPE, "solve_mixed", {"is float", "needs double"});
  THROWN_BY(solve_mixed(A, b)).is(FLAG_ERROR_TYPE, "solve_mixed", {"mixed types"});
  THROWN_BY(solve_mixed(A.block(0, 0, 3, 2), B)).is(FLAG_ERROR_SIZE, "solve_mixed", {"A must be square"});
  THROWN_BY(solve_mixed(A, transpose(B))).is(FLAG_ERROR_SIZE, "solve_mixed", {"rows of B"});
  THROWN_BY(solve_mixed(unit(lower(A)), B)).is(FLAG_ERROR_ARGUMENT, "solve_mixed", {"unit diagonal"});
  THROWN_BY(solve_mixed(A, A)).is(FLAG_ERROR_OVERLAP, "solve_mixed", {"overlaps"});
  const char* name = "FLAG_Solve_mixed";
  handled(FLAG_Solve_mixed(FLAG_LEFT, A, B, B, nullptr, nullptr)).is(FLAG_ERROR_ARGUMENT, name, {"FLAG_FULL_MATRIX"});
  handled(FLAG_Solve_mixed(FLAG_FULL_MATRIX, A, B, b, nullptr, nullptr)).is(FLAG_ERROR_TYPE, name, {"X (3 x 1)"});
}

Test(refinement, is_the_default_for_large_systems_on_a_card_with_weak_double) {
  static double ratio = 0;
  static FLAG_Runtime runtime = *mock::table().runtime;
  runtime.device_info = [](int, FLAG_Device_info* info) -> FLAG_Error {
    info->single_flops = ratio * 1e11;
    info->double_flops = ratio > 0 ? 1e11 : 0;
    return FLAG_SUCCESS;
  };
  FLAG_Backend table = mock::table();
  table.name = "card";
  table.runtime = &runtime;
  flag::register_backend(table);
  const flag::Device card("card");
  const auto is_mixed = [&](flag::Type type, Dim n, Dim width) {
    return default_precision(flag::Matrix(type, n, n, card), flag::Matrix(type, n, width, card)) == Precision::mixed;
  };
  for (const double each : {0, 2, 8, 16, 64}) {
    ratio = each;
    cr_expect(single_to_double_ratio(card) == each && is_mixed(flag::Type::float64, 1000, 1) == (each >= 16));
  }
  cr_expect(is_mixed(flag::Type::complex128, 1000, 31) && !is_mixed(flag::Type::complex128, 1000, 32));
  cr_expect(!is_mixed(flag::Type::float64, 999, 1) && !is_mixed(flag::Type::float32, 1000, 1));
}
