// The calls that factor a matrix and solve a system in one step.
#include <flamegpu/c/options.hpp>

using namespace flag;
using namespace flag::c;

static_assert(int(Fallback::none) == FLAG_NO_FALLBACK && int(Fallback::out_of_range) == FLAG_OUT_OF_RANGE &&
              int(Fallback::factorization_failed) == FLAG_FACTORIZATION_FAILED &&
              int(Fallback::refinement_stalled) == FLAG_REFINEMENT_STALLED);

static_assert(int(SolveMethod::lower_triangular) == FLAG_BY_LOWER_TRIANGLE &&
              int(SolveMethod::cholesky) == FLAG_BY_CHOLESKY && int(SolveMethod::pivoted_qr) == FLAG_BY_PIVOTED_QR &&
              int(SolveStatus::singular) == FLAG_SOLVE_SINGULAR && int(SolveStatus::overflow) == FLAG_SOLVE_OVERFLOW);

namespace {

View system_matrix(const UploOption& uplo, const View& A) {
  uplo.require("uplo", {FLAG_LOWER_TRIANGULAR, FLAG_UPPER_TRIANGULAR, FLAG_FULL_MATRIX});
  return uplo == FLAG_FULL_MATRIX ? general(A) : uplo(A);
}

Dim reported(const SolveDiagnosis& result, FLAG_Solve_diagnosis* diagnosis) {
  if (diagnosis) {
    *diagnosis = {FLAG_Solve_status(result.status),
                  FLAG_Solve_method(result.method),
                  result.refinement_steps,
                  result.rcond,
                  result.backward_error,
                  result.forward_error};
  }
  return result.info;
}

}  // namespace

FLAG_DEFINE(Dim, FLAG_Solve) {
  return reported(solve(system_matrix(uplo, A), general(B), general(X), {}, site), diagnosis);
}

FLAG_DEFINE(Dim, FLAG_Solve_min_norm) {
  const SolveDiagnosis result = solve_min_norm(system_matrix(uplo, A), general(B), general(X), tolerance, {}, site);
  if (rank) *rank = result.rank;
  return reported(result, diagnosis);
}

FLAG_DEFINE(Dim, FLAG_Solve_mixed) {
  const View matrix = system_matrix(uplo, A);
  View(B).require_alive("B", site);
  const Matrix Y = copy_of(general(B), site);
  // A, Y and X have the shapes of a product's operands, so GEMM's checks find a bad X before any work is done.
  check_only([&] { gemm(1, general(A), Y, 1, general(X), {}, site.in(nullptr, "ABX")); });
  const SolveReport report = solve_mixed(matrix, Y, site);
  if (report.info == 0) copy(Y, general(X), site);
  if (steps) *steps = report.refinement_steps;
  if (fallback) *fallback = FLAG_Fallback(report.fallback);
  return report.info;
}
