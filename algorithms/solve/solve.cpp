// The checked solve: it tries the methods that suit A, from the cheapest on, until one gives an answer that it trusts.
#include "../common/rank_revealing.hpp"
#include "min_norm.hpp"
#include "solver.hpp"

#include <fmt/format.h>

namespace flag {
namespace {

using namespace algorithms;

// Throws unless A X = B makes sense.
void check_operands(const View& A, const View& B, const View& X, const Site& site) {
  const auto system = [](Structure structure, char columns) {
    return checks_only(structure, columns, {{'B', Access::read, 'm', 'r'}, {'X', Access::update, columns, 'r'}});
  };
  static const Operation* const general = system(Structure::general, 'n');
  static const Operation* const hermitian = system(Structure::hermitian, 'm');
  submit({.operation = A.is(View::triangle) ? hermitian : general, .operands = {A, B, X}, .site = site});
}

std::vector<SolveMethod> methods_for(const View& A, const Site& site) {
  using enum SolveMethod;
  if (A.length() != A.width()) return {A.length() > A.width() ? least_squares : minimum_norm};
  if (A.empty() || is_upper_triangular(transpose(A), site)) return {lower_triangular, qr};
  if (is_upper_triangular(A, site)) return {upper_triangular, qr};
  if (may_be_positive_definite(A, site)) return {cholesky, lu, qr};
  return {lu, qr};
}

Attempt attempt(const View& A, const View& B, SolveMethod method, Precision precision, const Site& site) {
  const Solver solver(A, method, precision, site);
  Attempt result{{solver.report(), SolveStatus::singular, {}, method, solver.precision()}};
  if (result.info != 0) return result;
  const Solver::Condition condition = solver.condition();
  result.rcond = condition.rcond;
  if (!condition.resolved || condition.rcond < epsilon(A.type())) return result;

  // Refinement takes several workspaces, so many right-hand sides go in panels.
  constexpr Dim panel_width = 256;
  result.X = Matrix(A.type(), A.width(), B.width(), A.device(), site);
  result.converged = true;
  result.rank = min_dim(A);
  bool overflows = false;
  for (Dim j = 0; j < B.width(); j += panel_width) {
    const auto panel = [&](const View& M) { return left_of(right_of(M, j), std::min(panel_width, B.width() - j)); };
    const Solver::Accuracy accuracy = solver.solve(panel(B), panel(result.X));
    overflows = overflows || accuracy.overflows;
    result.converged = result.converged && accuracy.converged;
    result.refinement_steps = std::max(result.refinement_steps, accuracy.steps);
    result.backward_error = std::max(accuracy.backward_error, result.backward_error);
    result.forward_error = std::max(accuracy.forward_error, result.forward_error);
  }

  if (overflows) {
    result.status = SolveStatus::overflow;
  } else if (result.forward_error <= max_trusted_error) {
    result.status = SolveStatus::solved;
  } else if (result.forward_error < 0.25 || result.rcond > 16 * epsilon(A.type())) {
    // Otherwise only the luck of rounding has kept rcond above ε.
    result.status = SolveStatus::doubtful;
  }
  return result;
}

Attempt attempt_with_fallback(const View& A, const View& B, SolveMethod method, Precision precision, const Site& site) {
  Attempt first = attempt(A, B, method, precision, site);
  if (first.precision == Precision::full || (first.status == SolveStatus::solved && first.converged)) return first;
  Attempt second = attempt(A, B, method, Precision::full, site);
  second.fallback = Fallback::refinement_stalled;
  second.refinement_steps += first.refinement_steps;
  return second;
}

Attempt best_attempt(const View& A, const View& B, Precision precision, const Site& site) {
  Attempt best;
  best.status = SolveStatus::singular;
  best.method = SolveMethod::cholesky;
  for (const SolveMethod method : methods_for(A, site)) {
    Attempt next = attempt_with_fallback(A, B, method, precision, site);
    if (next.has_answer() && next.converged) return next;
    // A zero on a triangle's diagonal is no effect of rounding.
    if (method <= SolveMethod::upper_triangular && next.info != 0) return next;
    // If none has an answer, the first gives the cause. But Cholesky also fails on regular matrices.
    const bool better = best.has_answer() ? next.has_answer() && next.forward_error < best.forward_error
                                          : next.has_answer() || best.method == SolveMethod::cholesky;
    if (better) best = std::move(next);
  }
  return best;
}

// The other methods go first, since they equilibrate and refine. Rounding can lift a singular matrix just above their
// limit, so near that the pivots decide.
Attempt min_norm_attempt(const View& A, const View& B, double tolerance, Precision precision, const Site& site) {
  if (tolerance >= 0) return by_pivoted_qr(A, B, tolerance, site);
  tolerance = 2 * static_cast<double>(std::max(A.length(), A.width())) * epsilon(A.type());
  Attempt regular = best_attempt(A, B, precision, site);
  if (regular.status != SolveStatus::singular && regular.rcond > tolerance) return regular;
  Attempt truncated = by_pivoted_qr(A, B, tolerance, site);
  return std::move(truncated.rank == min_dim(A) && regular.has_answer() ? regular : truncated);
}

std::string singularity(const SolveDiagnosis& result) {
  const bool square = result.method < SolveMethod::least_squares;
  if (result.info == 0) {
    return fmt::format("the matrix is {} to working precision: its reciprocal condition number is about {:.1e}",
                       square ? "singular" : "rank deficient", result.rcond);
  }
  if (result.method <= SolveMethod::upper_triangular) {
    return fmt::format("the {0} matrix is singular: entry ({1}, {1}) on its diagonal is zero", name_of(result.method),
                       result.info);
  }
  if (square) return fmt::format("the matrix is singular: pivot {} is zero", result.info);
  return fmt::format("the matrix is rank deficient: {} {} is zero or depends on those before it",
                     result.method == SolveMethod::least_squares ? "column" : "row", result.info);
}

std::string message_for(const SolveDiagnosis& result, Type type) {
  switch (result.status) {
    case SolveStatus::doubtful:
      return fmt::format("the solution may have {}: its relative error is estimated at {:.1e}",
                         result.forward_error < 0.1 ? "only one or two correct digits" : "no correct digit",
                         result.forward_error);
    case SolveStatus::singular: return singularity(result);
    case SolveStatus::overflow: return fmt::format("the solution overflows the range of {}", name_of(type));
    default: return result.message;
  }
}

// With no tolerance, it refuses a matrix that lacks full rank.
SolveDiagnosis checked_solve(const View& A, const View& B, const View& X, std::optional<double> tolerance,
                             std::optional<Precision> precision, const Site& site) {
  B.require_alive("B", site);
  require_whole('B', B, site);
  // X may be B, which the checks allow only of a copy.
  check_operands(A, copy_of(B, site), core::whole(X), site);
  if (A.is(View::triangle)) {
    const Matrix filled = copy_of(A, site);
    hermitianize(filled.with(A.object().flags & View::triangle), site);
    return checked_solve(filled, B, X, tolerance, precision, site);
  }

  Attempt result;
  if (const bool finite = std::isfinite(max_abs(A, site)); !finite || !std::isfinite(max_abs(B, site))) {
    result.status = SolveStatus::not_finite;
    result.message = fmt::format("the {} holds NaN or infinity", finite ? "right-hand side" : "matrix");
  } else if (A.empty()) {
    result.method = methods_for(A, site).front();
    result.rcond = 1;
    result.X = constant(0, A.type(), X.length(), X.width(), A.device(), site);
  } else {
    const Precision chosen = is_single(A.type()) ? Precision::full : precision.value_or(default_precision(A, B, site));
    result = tolerance ? min_norm_attempt(A, general(B), *tolerance, chosen, site)
                       : best_attempt(A, general(B), chosen, site);
  }

  result.message = message_for(result, A.type());
  if (result.has_answer()) {
    copy(result.X, X, site);
  } else if (result.info == 0) {
    result.info = min_dim(A) + 1;
  }
  return static_cast<const SolveDiagnosis&>(result);
}

}  // namespace

SolveDiagnosis solve(const View& A, const View& B, const View& X, std::optional<Precision> precision, Site site) {
  return checked_solve(A, B, X, {}, precision, site.in("solve"));
}

SolveDiagnosis solve_min_norm(const View& A, const View& B, const View& X, double tolerance,
                              std::optional<Precision> precision, Site site) {
  site = site.in("solve_min_norm");
  check_tolerance(tolerance, site);
  return checked_solve(A, B, X, tolerance, precision, site);
}

const char* name_of(SolveMethod method) {
  constexpr std::array names{"lower triangular", "upper triangular", "cholesky",  "lu", "qr",
                             "least squares",    "minimum norm",     "pivoted qr"};
  return names.at(static_cast<std::size_t>(method));
}

}  // namespace flag
