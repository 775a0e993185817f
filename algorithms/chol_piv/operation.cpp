#include <flamegpu/api/test_matrices.hpp>

#include "../common/rank_revealing.hpp"

namespace flag {
namespace algorithms {
namespace {

// The larger of ‖P A Pᵀ − L Lᴴ‖ / (n ‖A‖ ε), less what the tolerance allows, and of how far a diagonal element that was
// passed over exceeded the pivot, in the same units. It is infinite if the rank is not that of L.
double residual(const Call& before, const Call& after) {
  const Matrix A = copy_of(reduced(before).operands[0]), L = copy_of(reduced(after).operands[0]);
  const View& p = after.operands[1];
  const Dim n = A.length(), rank = count_in(after.operands[2]);
  if (n == 0) return 0;
  hermitianize(lower(A));
  const double norm = std::min(norm1(A), core::max_finite(A.type()));
  const double tolerance = value_of(tolerance_for(before, diagonal_of(A), n)).real();
  if (!point_downwards(p, n) || !is_rank_of(diagonal_of(L), rank, std::sqrt(tolerance))) return HUGE_VAL;

  apply_pivots(p, A);
  apply_pivots(p, transpose(A));
  gemm(-1, L, adjoint(L), 1, A);
  const double unit = std::max(norm * epsilon(A.type()), core::min_normal(A.type()));
  const double of_product = scaled_norm(A, norm) - static_cast<double>(n - rank) * tolerance / unit;
  const double of_order =
      largest_excess(adjoint(L), [](double rest, double pivot) { return (rest - pivot) * (rest + pivot); });
  return std::max(of_product, of_order / unit) / static_cast<double>(n);
}

Dim pstrf(const Call& call, Lapack& lapack) {
  const auto& [A, p, rank, none] = call.operands;
  const Matrix work(real_type(A.type()), 2 * A.length(), 1, A.device());
  lapack("pstrf", Lapack::uplo(A), A.length(), A, Lapack::ld(A), p, rank, given_tolerance(call), work, Lapack::info);
  return 0;
}

void from_pstrf(const Call& call) {
  const auto& [A, p, rank, none] = call.operands;
  offsets_from_positions(p, p);
  auto [ATL, ATR, ABL, ABR] = partition(diagonal(A), count_in(rank));
  set(0, ABR);
}

// A wider panel makes the update faster, and its own products slower. On a GPU, this one's calls fill two launches.
Plan default_plan(const Call& call) {
  static const Plan unblocked = "unb_var2", blocked = "var3:40";
  const View& A = call.operands[0];
  return A.device().on_host() && A.length() <= 300 ? unblocked : blocked;
}

void half_rank(const View& A) { randomize_with_rank(A, Structure::positive_definite, A.length() / 2, 1); }

}  // namespace

std::vector<Variant> chol_piv_variants();

Operation define_chol_piv() {
  return {.name = "chol_piv",
          .summary = "Cholesky factorization with pivoting, P A Pᵀ = L Lᴴ, which stops at the rank",
          .parameters = {{'A', Access::update, 'n', 'n', Structure::positive_definite},
                         {'p', Access::write, 'n', '1', Structure::general, Elements::pivots},
                         rank_parameter()},
          .check =
              [](const Call& call) {
                reject_reversed(call);
                check_tolerance(given_tolerance(call), call.site.in("chol_piv"));
              },
          .reduce = flip_if_upper<0, transpose>,
          .variants = chol_piv_variants(),
          .flops = flops_of("nnn", 6),
          .residual = residual,
          .result = "L",
          .attributes = {{"tolerance", -1.0}},
          .kind = Operation::Kind::factorization,
          .peer = {.routine = "pstrf", .convert = from_pstrf, .lapack = pstrf},
          .test_matrices = {{"half_rank", half_rank}},
          .default_plan = default_plan,
          .factors = {{'L', [](const Call& call) { return copy_of(call.operands[0]); }, true}}};
}

}  // namespace algorithms

void chol_piv(const View& A, const View& p, const View& rank, double tolerance, const Plan& plan, Site site) {
  static const Operation& self = library_operation("chol_piv");
  submit({.operation = &self,
          .operands = {A, algorithms::trimmed_vector(p, A), rank},
          .plan = plan,
          .site = site.in("chol_piv"),
          .attributes = {tolerance}});
}

}  // namespace flag
