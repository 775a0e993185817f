// The checked solve: right answers whatever the units, and no answer where there is none.
#include "support/operand.hpp"
#include "support/rejection.hpp"
#include "systems.hpp"

#include <flamegpu/FLAG.h>
#include <flamegpu/flag.hpp>

using namespace test;
using flag::SolveDiagnosis, flag::SolveMethod, flag::SolveStatus;

namespace {

// Powers of two that span most of the type's precision twice over.
Dense units(const Trial& t, Dim n, Dim shift = 0) {
  const int step = flag::is_single(t.type) ? 10 : 25;
  return diagonal_from(n, [&](Dim i) { return std::ldexp(1, static_cast<int>((i * 3 + shift) % 5 - 2) * step); });
}

Dense small_integers(Trial& t, Dim m, Dim n) {
  const Dense a = t.matrix(m, n);
  return generate(m, n,
                  [&](Dim i, Dim j) { return Number(std::round(8 * a(i, j).real()), std::round(8 * a(i, j).imag())); });
}

struct Solved : SolveDiagnosis {
  Dense x;
};

// X starts as sevens, which it keeps if there is no answer.
Solved solved(Trial& t, const Dense& a, const Dense& b, Part part = whole) {
  const Operand A(t, Operand::input, a, {t.any("trans", transpositions), part}), B(t, Operand::input, b);
  const Operand X(t, Operand::output, Dense(a.n(), b.n(), 7), {t.any("x_trans", transpositions)});
  const SolveDiagnosis diagnosis = flag::solve(A, B, X);
  A.require_unchanged();
  B.require_unchanged();
  require((diagnosis.info == 0) == (diagnosis.status <= SolveStatus::doubtful));
  require(diagnosis.message.empty() == (diagnosis.status == SolveStatus::solved));
  if (diagnosis.info != 0) X.require_unchanged();
  return {diagnosis, X.result()};
}

Dense solution(Trial& t, SolveMethod method, const Dense& a, const Dense& b, Part part = whole, flag::Site site = {}) {
  const Solved result = solved(t, a, b, part);
  require(result.status == SolveStatus::solved, result.message, site);
  require(result.method == method, std::string("the method is ") + name_of(result.method), site);
  return result.x;
}

}  // namespace

Test(solve, square_systems_in_any_units) {
  Trials().run([](Trial& t) {
    const Dim n = t.between("n", 3, 12);
    const auto method = SolveMethod(t.each<int>("method", {0, 1, 2, 3}));
    const Dense m =
        method == SolveMethod::cholesky ? t.positive_definite(n)
        : method == SolveMethod::lu
            ? t.well_conditioned(n)
            : triangular(method == SolveMethod::lower_triangular ? lower_part : upper_part, t.well_conditioned(n));
    const bool both_sides = method == SolveMethod::cholesky || method == SolveMethod::lu;
    const Dense rows = units(t, n), columns = both_sides ? units(t, n, method == SolveMethod::lu ? 1 : 0) : identity(n);
    const Dense y = t.matrix(n, 2);
    const Part part = method == SolveMethod::cholesky && t.either("one_triangle") ? either_triangle(t) : whole;
    const Dense x = solution(t, method, rows * m * columns, rows * to_host(to_device(t, m * y)), part);
    t.require_close(columns * x, y, 10);
  });
}

Test(solve, rectangular_systems_in_any_units) {
  Trials().run([](Trial& t) {
    const Dim n = t.between("n", 1, 5), m = n + t.between("extra", 1, 9);
    // The last rows are zero, so whatever B holds there is the misfit. A reflection then mixes all the rows exactly.
    Dense tall(16, n), b(16, 2);
    const Dense y = small_integers(t, n, 2);
    tall.set_block(0, 0, small_integers(t, m, n) + 64 * generate(m, n, [](Dim i, Dim j) { return i == j; }));
    b = tall * y;
    b(15, 0) = 100;
    const Dense mix = identity(16) - Dense(16, 16, 0.125), d = units(t, n);
    t.require_close(d * solution(t, SolveMethod::least_squares, mix * tall * d, mix * b), y, 8);

    const Dense wide = adjoint(tall), shortest = tall * y;
    t.require_close(solution(t, SolveMethod::minimum_norm, d * wide, d * wide * shortest), shortest, 1000);
  });
}

// Householder QR alone loses the light rows' digits to a heavy one that does not come first.
Test(solve, least_squares_with_a_heavy_row) {
  Trials().of_double().run([](Trial& t) {
    const Dense a{{0, 2, 1}, {1e9, 1e9, 0}, {1e9, 0, 1e9}, {0, 1, 1}}, x = column({1, 2, 3});
    t.require_close(solution(t, SolveMethod::least_squares, a, a * x), x, 10);
  });
}

Test(solve, a_least_squares_solution_of_zero_is_not_doubtful) {
  Trials().run([](Trial& t) {
    t.require_close(solution(t, SolveMethod::least_squares, Dense(3, 1, 1), column({1, -3, 2})), Dense(1, 1), 1);
  });
}

Test(solve, penalties_hide_no_asymmetry) {
  Trials().run([](Trial& t) {
    const double penalty = 0x1p100;
    Dense a = generate(6, 6, [](Dim i, Dim j) { return i == j ? 2 : std::abs(i - j) == 1 ? -1 : 0; });
    a(0, 0) = a(5, 5) = penalty;
    const Dense b = column({20 * penalty, 0, 0, 0, 0, 70 * penalty}), x = column({20, 30, 40, 50, 60, 70});
    t.require_close(solution(t, SolveMethod::cholesky, a, b), x, 70);
    a(0, 1) = a(5, 4) = 0;
    t.require_close(solution(t, SolveMethod::lu, a, b), x, 70);
  });
}

// Cholesky reads one triangle, and the answer must not.
Test(solve, slight_asymmetry_is_refined_away) {
  Trials().of_double().run([](Trial& t) {
    const Dense a{{1, 1 + 0x1p-44}, {1, 1 + 0x1p-10}}, x = column({0, 1});
    require(max_abs(solution(t, SolveMethod::cholesky, a, a * x) - x) < 1e-12);
  });
}

Test(solve, goes_on_to_the_next_method) {
  Trials().of_double().run([](Trial& t) {
    t.require_close(solution(t, SolveMethod::lu, {{1, 2}, {2, 1}}, column({5, 4})), column({1, 2}), 1);
    // The last two columns double at each step of LU, until they are equal.
    constexpr Dim n = 70;
    Dense a = generate(n, n, [](Dim i, Dim j) { return j >= n - 2 || i == j ? 1 : i > j ? -1 : 0; });
    a(n - 1, n - 2) = -1;
    const Dense x = small_integers(t, n, 1);
    const Solved result = solved(t, a, a * x);
    require(result.status == SolveStatus::solved && result.method == SolveMethod::qr, result.message);
    t.require_close(result.x, x, 1000);
  });
}

// The products are exact, so each matrix is singular, though rounding seldom leaves a pivot of zero.
Test(solve, a_singular_matrix_has_no_answer) {
  Trials().rounds(8).run([](Trial& t) {
    const Dim k = t.between("rank", 1, 7), extra = t.between("extra", 2, 30);
    const std::string shape = t.any<std::string>("shape", {"square", "hermitian", "tall", "wide"});
    const Dense u = small_integers(t, k + (shape == "tall" ? extra : 1), k);
    const Dense a = u * (shape == "hermitian" ? adjoint(u) : small_integers(t, k, k + (shape == "wide" ? extra : 1)));
    const Solved result = solved(t, a, t.either("consistent") ? a * Dense(a.n(), 1, 1) : t.matrix(a.m(), 1));
    require(result.status == SolveStatus::singular);
    require(contains(result.message, a.m() == a.n() ? "singular" : "rank deficient"), result.message);
  });
}

// Rounding leaves R's last entry far above ε here, and a test that allowed for that would refuse the regular matrix.
Test(solve, long_regressions_in_float) {
  Trials().on_host().of({flag::Type::float32}).run([](Trial& t) {
    constexpr Dim m = 200000;
    const Dense a = generate(m, 3, [](Dim i, Dim j) { return j == 0 ? 1 : static_cast<double>(500 + i * 7 % 61 + j); });
    const Dense regular = a.block(0, 0, m, 2), x = column({3, 4});
    require(max_abs(solution(t, SolveMethod::least_squares, regular, regular * x) - x) < 0.01);
    require(solved(t, a, regular * x).status == SolveStatus::singular);
  });
}

Test(solve, the_warning_follows_the_error) {
  Trials().of_double().on_host().run([](Trial& t) {
    // With this multiple of Hilbert's matrix, A and B are exact.
    const Dim n = t.each<Dim>("n", {4, 8, 10, 11, 12, 13, 14});
    const Dense a = generate(n, n, [](Dim i, Dim j) { return 80313433200.0 / static_cast<double>(i + j + 1); });
    const Solved result = solved(t, a, a * Dense(n, 1, 1));
    const double error = norm1(result.x - Dense(n, 1, 1)) / static_cast<double>(n);
    if (n <= 10) require(result.status == SolveStatus::solved, result.message);
    if (n >= 13) require(result.status == SolveStatus::singular);
    if (result.info == 0) require(error < 10 * result.forward_error && result.forward_error < 1e3 * error + 1e-11);
  });
  // The second unknown is lost in the rounding of B, although the equilibrated matrix is well conditioned.
  Trials().of_double().run([](Trial& t) {
    const Solved result = solved(t, {{0.1, 1e-20}, {0.7, -1e-20}}, column({0.3, 2.1}));
    require(result.status == SolveStatus::doubtful && result.rcond > 0.1 &&
            contains(result.message, "no correct digit"));
  });
}

Test(solve, near_the_ends_of_the_range) {
  Trials().run([](Trial& t) {
    const bool single = flag::is_single(t.type);
    const double size = t.both("huge") ? (single ? 0x1p124 : 0x1p1020) : (single ? 0x1p-140 : 0x1p-1060);
    const Dense a = t.both("tall") ? Dense{{7, 6}, {5, 7}, {7, 7}} : Dense{{7, 6}, {5, 7}}, x = column({2, -1});
    const Solved result = solved(t, size * a, size * (a * x));
    require(result.status == SolveStatus::solved, result.message);
    t.require_close(result.x, x, 20);
    require(solved(t, {{single ? 0x1p-100 : 0x1p-1000}}, {{single ? 0x1p100 : 0x1p1000}}).status ==
            SolveStatus::overflow);
  });
}

Test(solve, with_both_ends_of_the_range_at_once) {
  Trials().run([](Trial& t) {
    const double huge = flag::is_single(t.type) ? 0x1p122 : 0x1p1018;
    const Dense rows{{huge, 0}, {0, 1 / huge}}, a{{1, 2}, {3, 1}}, x = column({1, 1});
    t.require_close(solution(t, SolveMethod::lu, rows * a, rows * a * x), x, 1);
    require_equal(solution(t, SolveMethod::lower_triangular, rows, rows * x), x);
    const Solved vanished = solved(t, {{huge}}, {{1 / huge}});
    require(vanished.status == SolveStatus::doubtful && vanished.forward_error == 1);
  });
}

// In float the last column's growth makes the first solution far too large, and a residual looks small beside that.
Test(solve, mixed_precision_judges_the_final_solution) {
  Trials().of_double().on_host().rounds(12).run([](Trial& t) {
    constexpr Dim n = 60;
    const Dense a = generate(n, n, [](Dim i, Dim j) { return j == n - 1 || i == j ? 1 : i > j ? -1 : 0; });
    const Dense x = t.matrix(n, 1);
    const flag::Matrix X = to_device(t, a * x);
    require(flag::solve(to_device(t, a), X, X, flag::Precision::mixed).status == SolveStatus::solved);
    t.require_close(to_host(X), x, 100);
  });
}

Test(solve, empty_and_not_finite_operands) {
  Trials().of_double().run([](Trial& t) {
    require_equal(solved(t, Dense(0, 2), Dense(0, 1)).x, Dense(2, 1));
    require(solved(t, Dense(2, 0), Dense(2, 1, 1)).info == 0 && solved(t, hilbert(3), Dense(3, 0)).info == 0);
    require(solved(t, Dense(2, 2), Dense(2, 1)).status == SolveStatus::singular);
    require(solved(t, {{1, NaN}, {0, 1}}, Dense(2, 1)).status == SolveStatus::not_finite);
    require(solved(t, identity(2), column({1, HUGE_VAL})).status == SolveStatus::not_finite);
  });
}

Test(solve, many_right_hand_sides_inside_a_scope) {
  Trials().of_double().on_host().run([](Trial& t) {
    const Dense a = t.both("definite") ? t.positive_definite(9) : t.positive_definite(9) - 10 * identity(9);
    const Dense x = t.matrix(9, 300);
    const flag::Matrix A = to_device(t, a), B = to_device(t, a * x);
    flag::Scope scope = t.both("tiled") ? flag::Scope(flag::Blocks{.tile = 4}) : flag::Scope();
    const SolveDiagnosis result = flag::solve(A, B, B);
    require(scope.end() == 0 && result.status == SolveStatus::solved, result.message);
    t.require_close(to_host(B), x, 1 / result.rcond);
  });
}

Test(solve, from_c) {
  const CApi api;
  Trials().of_double().run([](Trial& t) {
    const Operand A(t, Operand::input, {{4, 2}, {2, 5}}, {.part = either_triangle(t)});
    const flag::Matrix B = to_device(t, column({8, 12}));
    FLAG_Solve_diagnosis diagnosis;
    require(FLAG_Solve(A.uplo(), A.object(), B, B, &diagnosis) == 0);
    require(diagnosis.status == FLAG_SOLVED && diagnosis.method == FLAG_BY_CHOLESKY && diagnosis.rcond > 0.1);
    require(FLAG_Solve(FLAG_FULL_MATRIX, to_device(t, {{1, 2}, {2, 4}}), B, B, nullptr) == 2);
    require(FLAG_Solve(FLAG_FULL_MATRIX, to_device(t, {{1, 1}, {1, 1 + 0x1p-52}}), B, B, &diagnosis) == 3);
    require(diagnosis.status == FLAG_SOLVE_SINGULAR);
    require_equal(to_host(B), column({1, 2}));
  });
}

Test(solve, misuse_is_named) {
  using flag::Matrix, flag::Type;
  const Matrix A(Type::float64, 3, 2), B(Type::float64, 3, 1), X(Type::float64, 2, 1), S(Type::float32, 2, 1);
  THROWN_BY((void)solve(A, B, B)).is(FLAG_ERROR_SIZE, "solve", {"rows of X", "2 columns of A"});
  THROWN_BY((void)solve(A, B, S)).is(FLAG_ERROR_TYPE, "solve", {"mixed types"});
  THROWN_BY((void)solve(lower(A), B, X)).is(FLAG_ERROR_SIZE, "solve", {"A must be square"});
  THROWN_BY((void)solve(A, upper(B), X)).is(FLAG_ERROR_ARGUMENT, "solve", {"B (3 x 1) names a triangle"});
  THROWN_BY((void)solve(A, B, A.block(0, 0, 2, 1))).is(FLAG_ERROR_OVERLAP, "solve", {"overlaps"});
}
