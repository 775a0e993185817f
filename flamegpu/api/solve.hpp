// The solve that chooses its method, checks its answer and says how far to trust it. docs/guide/solving.md describes
// it.
#pragma once

#include <flamegpu/api/refinement.hpp>

#include <optional>
#include <string>

namespace flag {

// The method that gave the answer.
enum class SolveMethod {
  lower_triangular,
  upper_triangular,
  cholesky,
  lu,
  qr,
  least_squares,
  minimum_norm,
  pivoted_qr
};

// X is written only for the first two.
enum class SolveStatus {
  solved,
  doubtful,    // X may have fewer than two correct digits
  singular,    // or rank deficient, to working precision
  not_finite,  // A or B holds NaN or infinity
  overflow     // X is too large for its type
};

// Here `info` is 0 if X was written. Otherwise it is the first zero pivot or, if there is none, min(m, n) + 1.
struct SolveDiagnosis : SolveReport {
  SolveStatus status = SolveStatus::solved;
  std::string message;  // the cause in words, unless the status is `solved`
  SolveMethod method = SolveMethod::lu;
  Precision precision = Precision::full;  // of the factors that gave X
  double rcond = 0;                       // an estimate of 1 / (‖S‖₁ ‖S⁻¹‖₁), where S is A equilibrated
  double backward_error = 0;              // as in Refinement
  double forward_error = 0;               // an estimate of the largest relative error of a column of X
  Dim rank = 0;                           // that A was taken to have, if X was written
};

// X := A⁻¹ B. For a tall A it gives the least-squares solution, and for a wide one the solution of least norm. If A
// names a triangle, it is the Hermitian matrix that the triangle stands for. A and B are not changed, unless X is B.
// With no precision it takes default_precision's. It waits and gives its own result, even inside a scope.
[[nodiscard]] FLAG_API SolveDiagnosis solve(const View& A, const View& B, const View& X,
                                            std::optional<Precision> precision = {}, Site site = {});

// The same, but it also answers a singular or rank-deficient system, with the least-squares solution of least norm.
// Singular values below about `tolerance` times the largest count as zero. With a negative tolerance, a matrix that
// solve finds to have full rank keeps it, and for any other the tolerance is 2 max(m, n) ε.
[[nodiscard]] FLAG_API SolveDiagnosis solve_min_norm(const View& A, const View& B, const View& X, double tolerance = -1,
                                                     std::optional<Precision> precision = {}, Site site = {});

// "lower triangular", "upper triangular", "cholesky", "lu", "qr", "least squares", "minimum norm" or "pivoted qr".
FLAG_API const char* name_of(SolveMethod method);

}  // namespace flag
