// Cholesky or LU factors, in A's own type or in single precision with refinement.
#include "linear_system.hpp"

namespace flag {
namespace {

using namespace algorithms;

// Within a factor of √n of the largest element, and not finite if any element is not. Unlike a norm, one product
// serves both structures and runs at the speed of memory.
double magnitude_of(const View& A, const Site& site) {
  const Matrix x(A.type(), A.length(), 1, A.device(), site), y(A.type(), A.length(), 1, A.device(), site);
  randomize(x, Structure::general, 1, site);
  multiply(1, A, x, 0, y, site);
  return max_abs(y, site);
}

// Below this, elements that matter beside the largest ones are subnormal.
constexpr double min_magnitude = core::min_normal(Type::float32) / epsilon(Type::float32);

}  // namespace

Factorization::Factorization(const View& A, Precision precision, Site site) : matrix_(A) {
  site = site.in("Factorization");
  A.require_alive("A", site);
  check_system(A, left_of(general(A), 0), site);
  if (precision == Precision::mixed && is_single(A.type())) {
    throw Error(
        FLAG_ERROR_TYPE, site,
        "A (" + shape(A) + ") is " + name_of(A.type()) + ", and mixed precision needs double or double complex");
  }
  if (precision == Precision::full || A.empty()) {
    factor_in_full(Fallback::none, site);
    return;
  }
  load(is_complex(A.type()) ? Type::complex64 : Type::float32, site);
  magnitude_ = magnitude_of(triangle_of_factors(), site);
  if (!std::isfinite(magnitude_) || magnitude_ < min_magnitude) {
    factor_in_full(Fallback::out_of_range, site);
  } else if (factor(site) != 0) {
    factor_in_full(Fallback::factorization_failed, site);
  }
}

View Factorization::triangle_of_factors() const { return factors_.with(matrix_.object().flags & View::triangle); }

void Factorization::load(Type type, const Site& site) {
  factors_ = {};  // so that two sets never take memory at once
  factors_ = Matrix(type, matrix_.length(), matrix_.width(), matrix_.device(), site);
  convert(general(matrix_), triangle_of_factors(), site);
}

Dim Factorization::factor(const Site& site) {
  const bool hermitian = matrix_.is(View::triangle);
  if (!hermitian) pivots_ = pivots_for(factors_, site);
  const Dim info = hermitian ? chol(triangle_of_factors(), {}, site) : lu(factors_, pivots_, {}, site);
  return info != 0 ? info : take_info(factors_, site);
}

void Factorization::factor_in_full(Fallback reason, const Site& site) {
  load(matrix_.type(), site);
  report_.info = factor(site);
  report_.fallback = reason;
}

void Factorization::substitute(const View& B, bool by_adjoint, const Site& site) const {
  const auto in_place = [&](const View& X) {
    if (matrix_.is(View::triangle)) return chol_solve(triangle_of_factors(), X, site);
    lu_solve(by_adjoint ? right : left, factors_, pivots_, by_adjoint ? adjoint(X) : X, site);
  };
  check_system(matrix_, B, site);
  if (precision() == Precision::full) return in_place(B);

  // A column of norm √‖A‖ has a solution near 1 / √‖A‖, so both fit float, however small a residual has become.
  const Matrix norms = column_sums(1 / std::sqrt(magnitude_), magnitudes(B, site), site);
  const Matrix reciprocals = copy_of(norms, site), X(factors_.type(), B.length(), B.width(), B.device(), site);
  invert_elements(reciprocals, site);
  apply_diagonal(right, reciprocals, B, site);
  convert(B, X, site);
  in_place(X);
  convert(X, B, site);
  apply_diagonal(right, norms, B, site);
}

void Factorization::substitute(const View& B, Site site) const { substitute(B, false, site.in("substitute")); }

void Factorization::substitute_adjoint(const View& B, Site site) const {
  substitute(B, true, site.in("substitute_adjoint"));
}

SolveReport Factorization::solve(const View& B, Site site) {
  site = site.in("solve");
  check_system(matrix_, B, site);
  report_.refinement_steps = 0;
  if (precision() == Precision::mixed) {
    const Matrix X = copy_of(B, site);
    const Refinement refined = refine(matrix_, X, [&](const View& R) { substitute(R, site); }, site);
    report_.refinement_steps = refined.steps;
    refined.converged ? copy(X, B, site) : factor_in_full(Fallback::refinement_stalled, site);
  }
  if (precision() == Precision::full && report_.info == 0) substitute(B, site);
  return report_;
}

SolveReport solve_mixed(const View& A, const View& B, Site site) {
  site = site.in("solve_mixed");
  check_system(A, B, site);
  return Factorization(A, Precision::mixed, site).solve(B, site);
}

double single_to_double_ratio(Device device) {
  const double in_double = device.peak_flops(Type::float64);
  return in_double > 0 ? device.peak_flops(Type::float32) / in_double : 0;
}

bool has_weak_double(Device device) { return single_to_double_ratio(device) >= 16; }

// Below this order, launches and waits take longer than the arithmetic. Each step of refinement costs 2 n² r flops in
// double, so with many right-hand sides a few steps cost as much as the factorization that they replace.
Precision default_precision(const View& A, const View& B, Site site) {
  constexpr Dim min_order = 1000, rows_for_a_column = 32;
  site = site.in("default_precision");
  const bool pays = !is_single(A.type(site)) && A.length() >= min_order && B.width() <= A.length() / rows_for_a_column;
  return pays && has_weak_double(A.device(site)) ? Precision::mixed : Precision::full;
}

}  // namespace flag
