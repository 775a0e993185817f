#include "solver.hpp"

namespace flag::algorithms {
namespace {

// Scaling a row of a least-squares problem would change its solution. A square matrix reaches QR only after the other
// order has failed.
Scaling scaling_for(SolveMethod method) {
  switch (method) {
    case SolveMethod::cholesky: return Scaling::symmetric;
    case SolveMethod::qr: return Scaling::columns_then_rows;
    case SolveMethod::least_squares:
    case SolveMethod::minimum_norm: return Scaling::columns;
    default: return Scaling::rows_then_columns;
  }
}

}  // namespace

Solver::Solver(const View& A, SolveMethod method, Precision precision, const Site& site)
    : matrix_(A),
      method_(method),
      site_(site),
      scaled_(equilibrate(method == SolveMethod::minimum_norm ? adjoint(A) : A, scaling_for(method), site)) {
  const View& S = scaled_.S;
  switch (method) {
    case SolveMethod::cholesky: factorization_.emplace(lower(S), precision, site); return;
    case SolveMethod::lu: factorization_.emplace(S, precision, site); return;
    case SolveMethod::lower_triangular: triangle_ = lower(S); break;
    case SolveMethod::upper_triangular: triangle_ = upper(S); break;
    default:
      reflectors_ = copy_of(S, site);
      triangles_ = triangles_for(reflectors_, site);
      qr(reflectors_, triangles_, {}, site);
      triangle_ = upper(top_of(reflectors_, S.width()));
  }
  zero_pivot_ = first_zero_on_diagonal(triangle_, site);
}

Inverse Solver::inverse() const {
  if (factorization_) {
    return {[this](const View& B) { factorization_->substitute(B, site_); },
            [this](const View& B) { factorization_->substitute_adjoint(B, site_); }};
  }
  const Dim n = triangle_.length();
  return {[this, n](const View& B) {
            if (!reflectors_.empty()) apply_q_adjoint(reflectors_, triangles_, B, site_);
            trsm(left, 1, triangle_, top_of(B, n), {}, site_);
          },
          [this, n](const View& B) {
            trsm(left, 1, adjoint(triangle_), top_of(B, n), {}, site_);
            set(0, bottom_of(B, n), site_);
            if (!reflectors_.empty()) apply_q(reflectors_, triangles_, B, site_);
          }};
}

// A diag(columns) Z = B, whose unknowns have like sizes whatever their units. Residuals are those of the caller's A, so
// factors of a matrix that is only near it still give its solution.
Equations Solver::square_equations() const {
  const auto unscaled = [this](const View& Z) {
    Matrix X = copy_of(Z, site_);
    apply_diagonal(left, scaled_.columns, X, site_);
    return X;
  };
  return {[=, this](const View& Z, const View& R) { multiply(-1, matrix_, unscaled(Z), 1, R, site_); },
          [=, this](const View& M) { return absolute_product(matrix_, unscaled(M), site_); },
          [this](const View& R) {
            apply_diagonal(left, scaled_.rows, R, site_);
            inverse().apply(R);
          }};
}

// Björck's [I S; Sᴴ 0] [U; V] = [F; G]. With G = 0, V is the least-squares solution of S V = F, and U its residual.
// With F = 0, U is the shortest solution of Sᴴ U = G. S is scaled on one side only, so it has A's own digits.
Equations Solver::augmented_equations() const {
  const View S = scaled_.S;
  const Dim m = S.length(), n = S.width();
  const auto subtract_product = [=, this](const View& Z, const View& R) {
    axpy(-1, top_of(Z, m), top_of(R, m), site_);
    multiply(-1, S, bottom_of(Z, m), 1, top_of(R, m), site_);
    multiply(-1, adjoint(S), top_of(Z, m), 1, bottom_of(R, m), site_);
  };
  const auto absolute = [=, this](const View& M) {
    Matrix W = copy_of(M, site_);
    axpy(1, absolute_product(S, bottom_of(M, m), site_), top_of(W, m), site_);
    copy(absolute_product(transpose(S), top_of(M, m), site_), bottom_of(W, m), site_);
    return W;
  };
  const auto solve_roughly = [=, this](const View& R) {
    const View F = top_of(R, m), G = bottom_of(R, m);
    trsm(left, 1, adjoint(triangle_), G, {}, site_);     // H := R⁻ᴴ G
    apply_q_adjoint(reflectors_, triangles_, F, site_);  // [D1; D2] := Qᴴ F
    axpy(-1, G, top_of(F, n), site_);
    swap_elements(top_of(F, n), G, site_);
    trsm(left, 1, triangle_, G, {}, site_);      // V := R⁻¹ (D1 − H)
    apply_q(reflectors_, triangles_, F, site_);  // U := Q [H; D2]
  };
  return {subtract_product, absolute, solve_roughly};
}

// X := the caller's unknowns, from those of the equations.
void Solver::extract(const View& Z, const View& X) const {
  if (method_ == SolveMethod::minimum_norm) return copy(top_of(Z, X.length()), X, site_);
  copy(bottom_of(Z, Z.length() - X.length()), X, site_);
  apply_diagonal(left, scaled_.columns, X, site_);
}

Solver::Accuracy Solver::solve(const View& B, const View& X) const {
  const Dim m = B.length(), r = B.width(), order = is_square() ? m : m + X.length();
  const Equations equations = is_square() ? square_equations() : augmented_equations();
  const Matrix R = constant(0, B.type(), order, r, B.device(), site_);
  const View given = method_ == SolveMethod::minimum_norm ? bottom_of(R, X.length()) : top_of(R, m);
  copy(B, given, site_);
  if (method_ == SolveMethod::minimum_norm) apply_diagonal(left, scaled_.columns, given, site_);

  const Matrix Z = copy_of(R, site_);
  Accuracy result{refine(equations, Z, site_)};
  extract(Z, X);
  equations.subtract_product(Z, R);

  // A least-squares solution may be zero although B is not. Its errors are then set against the size that B suggests.
  const Matrix sizes = column_sums(1, magnitudes(X, site_), site_);
  if (method_ == SolveMethod::least_squares) {
    const Matrix norms = copy_of(scaled_.columns, site_);
    invert_elements(norms, site_);
    axpy(1, column_sums(1 / max_abs(norms, site_), magnitudes(B, site_), site_), sizes, site_);
  }

  // The error is K⁻¹ of the residual and of the rounding errors in computing that. A bound for the worst signs would
  // cast doubt on good answers to large systems, so the signs are sampled, as Kenney and Laub do.
  const Matrix roundings = constant(0, B.type(), order, r, B.device(), site_);
  set_real_part(equations.absolute_product(magnitudes(Z, site_)), roundings, site_);
  scal(2 * epsilon(B.type()), roundings, site_);
  const Matrix error(X.type(), X.length(), r, X.device(), site_);
  for (const std::uint64_t seed : {1, 2, 3}) {
    randomize(Z, Structure::general, seed, site_);
    multiply_elements(roundings, Z, site_);
    axpy(1, R, Z, site_);
    equations.solve_roughly(Z);
    extract(Z, error);
    const Matrix relative = magnitudes(error, site_), reciprocals = copy_of(sizes, site_);
    invert_elements(reciprocals, site_);
    apply_diagonal(right, reciprocals, relative, site_);
    const double largest = norm1(relative, site_);
    result.forward_error = std::isnan(largest) ? HUGE_VAL : std::max(result.forward_error, largest);
  }
  return result;
}

}  // namespace flag::algorithms
