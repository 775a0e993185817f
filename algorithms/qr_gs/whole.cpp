// The ways to Â = Q R that take all the columns at once, and keep Q orthonormal.
#include "qr_gs.hpp"

#include <cfloat>

namespace flag::algorithms {
namespace {

// Rᴴ R := Aᴴ A
void factor_gram_matrix(View A, View R) {
  herk(1, adjoint(A), 0, upper(R));
  chol(upper(R));
  triangularize(upper(R));
}

// A pass of CholeskyQR, unless R's condition is above the limit. A is then as it was.
bool try_cholesky_qr(View A, View R, double limit) {
  const bool is_safe = attempt([&] { factor_gram_matrix(A, R); }) == 0 && scaled_condition(R) < limit;
  if (is_safe) trsm(right, 1, upper(R), A);
  return is_safe;
}

// R := R R₁
void join_passes(View R1, View R) {
  trmm(left, 1, upper(R), R1);
  copy(R1, upper(R));
}

void check_rank(View R) {
  for (auto [r0, rho11, r2] : sweep(rows(diagonal_of(R)), forward, 1)) fail_unless_above(rho11, 0, rho11);
}

}  // namespace

// The first pass loses orthogonality as κ² ε, and the second repairs that if κ is well below 1 / √ε.
void cholesky_qr2(View A, View R) {
  factor_gram_matrix(A, R);
  trsm(right, 1, upper(R), A);
  const Matrix R1 = copy_of(R);
  factor_gram_matrix(A, R);
  trsm(right, 1, upper(R), A);
  join_passes(R1, R);
}

void householder_qr(View A, View R) {
  const Matrix U = copy_of(A), T = triangles_for(A), signs(A.type(), A.width(), 1, A.device());
  qr(U, T);
  form_q(U, T, A);
  copy(U.block(0, 0, R.length(), R.width()), R);
  set(-1, signs);
  select_elements(0, diagonal_of(R), 1, signs);  // −1 where R's diagonal is negative, and 1 elsewhere
  apply_diagonal(right, signs, A);
  apply_diagonal(left, signs, R);
  triangularize(upper(R));
  check_rank(R);
}

void guarded_cholesky_qr2(View A, View R) {
  const auto m = static_cast<double>(A.length()), n = static_cast<double>(A.width());
  // The first pass must leave a well-conditioned A, despite the usual error of the products in Aᴴ A.
  const double gram_error = (std::sqrt(m) + n) * epsilon(A.type());
  if (!try_cholesky_qr(A, R, 1 / std::sqrt(16 * gram_error))) return householder_qr(A, R);
  const Matrix R1 = copy_of(R);
  // The second confirms that it did, since orthogonal columns have the condition √n.
  if (!try_cholesky_qr(A, R, std::sqrt(2 * n))) householder_qr(A, R);
  join_passes(R1, R);
  check_rank(R);
}

double scaled_condition(const View& R) {
  const Matrix X = copy_of(R), norms(R.type(), R.width(), 1, R.device()), result(R.type(), 1, 1, R.device());
  column_nrm2(X, norms);
  // A column whose squares underflow counts as ill-conditioned.
  max_elements(std::sqrt((is_single(R.type()) ? FLT_MIN : DBL_MIN) / epsilon(R.type())), norms);
  if (attempt([&] { trinv(upper(X)); }) != 0) return HUGE_VAL;
  apply_diagonal(left, norms, X);
  norm_frobenius(X, result);
  return value_of(result).real();
}

}  // namespace flag::algorithms
