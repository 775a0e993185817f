// The least-squares solution of least norm, for a matrix of any rank.
#include "support/factors.hpp"
#include "support/operand.hpp"
#include "support/rejection.hpp"

#include <flamegpu/FLAG.h>
#include <flamegpu/flag.hpp>

using namespace test;
using flag::SolveDiagnosis, flag::SolveMethod, flag::SolveStatus;

namespace {

struct Shortest : SolveDiagnosis {
  Dense x;
};

Shortest shortest(Trial& t, const Dense& a, const Dense& b, double tolerance = -1) {
  const auto rounded = [&](const Dense& x) { return to_host(to_device(t, x)); };
  const Operand A(t, Operand::input, rounded(a), {t.any("trans", transpositions)}), B(t, Operand::input, rounded(b));
  const Operand X(t, Operand::output, Dense(a.n(), b.n(), 7));
  const SolveDiagnosis diagnosis = flag::solve_min_norm(A, B, X, tolerance);
  A.require_unchanged();
  B.require_unchanged();
  if (diagnosis.info != 0) X.require_unchanged();
  return {diagnosis, X.result()};
}

Dense orthonormal_columns(Trial& t, Dim m, Dim n) {
  const auto [factors, triangle] = householder_qr(t.matrix(m, n));
  return product_of_reflectors(factors, triangle).block(0, 0, m, n);
}

}  // namespace

Test(min_norm, agrees_with_the_pseudoinverse_for_any_shape_rank_and_scale) {
  Trials().rounds(24).run([](Trial& t) {
    const Dim m = t.between("m", 1, 12), n = t.between("n", 1, 12), rank = t.between("rank", 0, std::min(m, n));
    const Dense U = orthonormal_columns(t, m, rank), V = orthonormal_columns(t, n, rank);
    const auto values = [&](int sign) {
      return generate(rank, rank, [&](Dim i, Dim j) { return i == j ? std::pow(1 + i % 3, sign) : 0; });
    };
    const double scale = std::ldexp(1, t.any<int>("scale", {-1, 0, 1}) * (flag::is_single(t.type) ? 100 : 900));
    const Dense b = t.matrix(m, t.between("columns", 0, 3));
    const Shortest found = shortest(t, scale * (U * values(1) * adjoint(V)), scale * b);
    require(found.status == SolveStatus::solved, found.message);
    require(found.rank == rank, "the rank is " + std::to_string(found.rank));
    require((found.method == SolveMethod::pivoted_qr) == (rank < std::min(m, n)));
    t.require_close(found.x, V * values(-1) * adjoint(U) * b, 8);
  });
}

// No element of its diagonal is small, and pivoting moves no column.
Test(min_norm, finds_the_rank_of_kahans_matrix) {
  Trials().on_host().of_double().run([](Trial& t) {
    const Dim n = 120;
    const Dense a = generate(n, n, [](Dim i, Dim j) {
      return std::pow(std::sin(1.2), i) * std::pow(1 - 1e-13, j) * (i == j ? 1 : i < j ? -std::cos(1.2) : 0);
    });
    const Dense x = adjoint(a) * t.matrix(n, 1);
    const Shortest found = shortest(t, a, a * x);
    require(found.rank == n - 1 && found.status == SolveStatus::solved);
    require(max_abs(found.x - x) < 1e-8);
  });
}

Test(min_norm, keeps_a_small_column_unless_a_tolerance_is_given) {
  Trials().run([](Trial& t) {
    const Dense a{{2, 0}, {0, 0x1p-70}}, b = column({2, 0x1p-70});
    const Shortest kept = shortest(t, a, b), dropped = shortest(t, a, b, 1e-6);
    require(kept.rank == 2 && dropped.rank == 1);
    require_equal(kept.x, column({1, 1}));
    require_equal(dropped.x, column({1, 0}));
  });
}

Test(min_norm, says_what_is_wrong) {
  Trials().run([](Trial& t) {
    const double large = flag::is_single(t.type) ? 1e30 : 1e300, small = 64 * flag::epsilon(t.type);
    require(shortest(t, Dense(2, 2, 1 / large), Dense(2, 1, large)).status == SolveStatus::overflow);
    require(shortest(t, Dense(2, 2, NaN), Dense(2, 1, 1)).status == SolveStatus::not_finite);
    require(shortest(t, {{1, 0, 0}, {0, small, 0}, {0, 0, 0}}, Dense(3, 1, 1)).status == SolveStatus::doubtful);
  });
  const flag::Matrix A(flag::Type::float64, 2, 2), X(flag::Type::float64, 2, 2);
  THROWN_BY((void)flag::solve_min_norm(A, A, X, NaN)).is(FLAG_ERROR_ARGUMENT, "solve_min_norm", {"tolerance"});
}

Test(min_norm, from_c_on_a_triangle_and_in_place) {
  const CApi api;
  Trials().run([](Trial& t) {
    const Operand A(t, Operand::input, Dense(2, 2, 1), {.part = each_triangle(t)});
    const flag::Matrix B = to_device(t, column({1, 3}));
    FLAG_Dim rank = -1;
    FLAG_Solve_diagnosis diagnosis{};
    require(FLAG_Solve_min_norm(A.uplo(), A.object(), B, B, -1, &rank, &diagnosis) == 0);
    require(rank == 1 && diagnosis.method == FLAG_BY_PIVOTED_QR && diagnosis.status == FLAG_SOLVED);
    t.require_close(to_host(B), column({1, 1}), 1);
    require(FLAG_Solve_min_norm(A.uplo(), A.object(), B, B, -1, nullptr, nullptr) == 0);
  });
}
