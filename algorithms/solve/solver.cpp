#include "solver.hpp"

#include <cmath>

namespace flag::algorithms {

Solver::Solver(const View& A, SolveMethod method, Precision precision, const Site& site)
    : method_(method),
      site_(site),
      scaled_(equilibrate(method == SolveMethod::minimum_norm ? adjoint(A) : A, method, site)) {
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

void Solver::apply_inverse(const View& B) const {
  if (factorization_) return factorization_->substitute(B, site_);
  if (!reflectors_.empty()) apply_q_adjoint(reflectors_, triangles_, B, site_);
  trsm(left, 1, triangle_, top_of(B, triangle_.length()), {}, site_);
}

void Solver::apply_inverse_adjoint(const View& B) const {
  if (factorization_) return factorization_->substitute_adjoint(B, site_);
  trsm(left, 1, adjoint(triangle_), top_of(B, triangle_.length()), {}, site_);
  set(0, bottom_of(B, triangle_.length()), site_);
  if (!reflectors_.empty()) apply_q(reflectors_, triangles_, B, site_);
}

// Björck's [I S; Sᴴ 0] [U; V] = [F; G]. With G = 0, V is the least-squares solution of S V = F, and U its residual.
// With F = 0, U is the shortest solution of Sᴴ U = G.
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

// The rows of Z that hold the caller's X, scaled.
View Solver::unknowns(const View& Z) const {
  const Dim m = scaled_.S.length();
  return method_ == SolveMethod::least_squares ? bottom_of(Z, m) : top_of(Z, m);
}

// The error is K⁻¹ of the residual and of the rounding errors in computing that. A bound for the worst signs would cast
// doubt on good answers to large systems, so the signs are sampled, as Kenney and Laub do. It overwrites R, the
// right-hand side. `exponents` take the unknowns to the caller's units, in which the error counts.
double Solver::forward_error(const Equations& equations, const View& R, const View& Z,
                             const Exponents& exponents) const {
  const Matrix sizes = magnitudes(unknowns(Z), site_);
  // A least-squares solution may be zero although B is not, so it counts as no smaller than ‖B‖ / ‖A‖.
  if (method_ == SolveMethod::least_squares) {
    const Dim largest_column = std::ranges::min_element(exponents) - exponents.begin();
    axpy(1, column_sums(1, magnitudes(R, site_), site_), sizes.block(largest_column, 0, 1, Z.width()), site_);
  }
  const Exponents largest = column_exponents(sizes, exponents, site_);
  rescale(sizes, exponents, largest, site_);
  const Matrix reciprocals = column_sums(1, sizes, site_);
  invert_elements(reciprocals, site_);

  equations.subtract_product(Z, R);
  const Matrix roundings = constant(0, Z.type(), Z.length(), Z.width(), Z.device(), site_), error = copy_of(Z, site_);
  set_real_part(equations.absolute_product(magnitudes(Z, site_)), roundings, site_);
  scal(2 * epsilon(Z.type()), roundings, site_);
  double result = 0;
  for (const std::uint64_t seed : {1, 2, 3}) {
    randomize(error, Structure::general, seed, site_);
    multiply_elements(roundings, error, site_);
    axpy(1, R, error, site_);
    equations.solve_roughly(error);
    const Matrix relative = magnitudes(unknowns(error), site_);
    rescale(relative, exponents, largest, site_);
    apply_diagonal(right, reciprocals, relative, site_);
    const double sample = norm1(relative, site_);
    result = std::isnan(sample) ? HUGE_VAL : std::max(result, sample);
  }
  return result;
}

// All the work is on the equilibrated system. It has every digit of A and B, so its residuals are theirs, in units in
// which none overflows or underflows. Cholesky reads one triangle, but the residuals take all of S.
Solver::Accuracy Solver::solve(const View& B, const View& X) const {
  const View& S = scaled_.S;
  const bool square = S.length() == S.width(), wide = method_ == SolveMethod::minimum_norm;
  const Exponents &of_equations = wide ? scaled_.columns : scaled_.rows,
                  &of_unknowns = wide ? scaled_.rows : scaled_.columns;
  const auto inverse = [this](const View& R) { apply_inverse(R); };
  const Equations equations = square ? equations_of(S, inverse, site_) : augmented_equations();

  // Numbers of the type lie below 2^max_exponent.
  const int max_exponent = std::ilogb(core::max_finite(B.type())) + 1;
  const int digits = -std::ilogb(epsilon(B.type()));
  // A small column of B is raised to 1. A large one is lowered no more than its solution needs, to keep its least
  // elements.
  const Matrix R = constant(0, B.type(), S.length() + (square ? 0 : S.width()), B.width(), B.device(), site_);
  const View given = wide ? bottom_of(R, S.length()) : top_of(R, S.length());
  copy(B, given, site_);
  Exponents shifts = column_exponents(given, of_equations, site_);
  for (int& shift : shifts) shift -= std::clamp(shift, 0, max_exponent - 3 * digits);
  rescale(given, of_equations, shifts, site_);

  const Matrix Z = copy_of(R, site_);
  Accuracy result{refine(equations, Z, site_)};
  result.forward_error = forward_error(equations, R, Z, of_unknowns);

  copy(unknowns(Z), X, site_);
  const Exponents largest = column_exponents(X, of_unknowns, site_);
  for (Dim j = 0; j < X.width(); ++j) {
    const int exponent = largest[j] + shifts[j];
    result.overflows = result.overflows || exponent >= max_exponent;
    result.forward_error = std::max(result.forward_error, relative_spacing(B.type(), exponent));
    shifts[j] = -shifts[j];
  }
  rescale(X, of_unknowns, shifts, site_);
  return result;
}

}  // namespace flag::algorithms
