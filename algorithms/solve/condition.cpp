// How near a matrix is to one of lower rank. S is equilibrated, so that no product here leaves the range of its type
// unless S is singular.
#include "solver.hpp"

namespace flag::algorithms {
namespace {

// x := x / |x|, element by element. A zero stays.
void take_signs(const View& x, const Site& site) {
  const Matrix moduli = copy_of(x, site);
  absolute_value(moduli, site);
  axpy(1, min_normal_numbers(x.type(), x.length(), 1, x.device(), site), moduli, site);
  divide_elements(moduli, x, site);
}

// The longest S⁺ x that Hager's search finds among the x of 1-norm 1. A random start guards against the matrices whose
// structure defeats the usual one.
Matrix longest_image(const View& S, const Solver& solver, const Site& site) {
  constexpr int max_steps = 5;
  const Matrix x(S.type(), S.length(), 1, S.device(), site), place(Type::int32, 1, 1, S.device(), site);
  const View y = top_of(x, S.width());
  Matrix longest = constant(0, S.type(), S.width(), 1, S.device(), site);
  double longest_norm = 0;
  for (const bool random : {false, true}) {
    random ? randomize(x, Structure::general, 1, site) : set(1, x, site);
    inv_scal(norm1(x, site), x, site);
    double previous = 0;
    for (int step = 0; step < max_steps; ++step) {
      solver.apply_inverse(x);
      const double norm = norm1(y, site);
      if (!std::isfinite(norm)) return copy_of(y, site);
      if (norm <= previous) break;
      if (norm > longest_norm) copy(y, longest, site);
      longest_norm = std::max(longest_norm, previous = norm);

      take_signs(y, site);
      solver.apply_inverse_adjoint(x);
      amax(x, place, site);
      const auto steepest = static_cast<Dim>(value_of(place, site).real());
      set(0, x, site);
      set(1, x.block(steepest, 0, 1, 1), site);
    }
  }
  return longest;
}

}  // namespace

// Rounding makes the factors of a singular S those of a regular matrix, whose rcond may lie well above ε. But a step
// of refinement for S z = 0 shrinks z only if S is regular, and else leaves it nearer to a null vector.
Solver::Condition Solver::condition() const {
  const View& S = scaled_.S;
  const Matrix z = longest_image(S, *this, site_), w(S.type(), S.length(), 1, S.device(), site_);
  const double norm = norm1(S, site_), inverse_norm = norm1(z, site_);
  if (!std::isfinite(inverse_norm) || inverse_norm == 0) return {};
  Condition result{.rcond = 1 / (norm * inverse_norm)};

  inv_scal(inverse_norm, z, site_);
  multiply(1, S, z, 0, w, site_);
  apply_inverse(w);
  axpy(-1, top_of(w, S.width()), z, site_);  // z := z − S⁺ S z
  const double left_over = norm1(z, site_);
  result.resolved = left_over <= 0.5;
  if (!result.resolved && std::isfinite(left_over)) {
    multiply(1, S, z, 0, w, site_);
    result.rcond = std::min(result.rcond, norm1(w, site_) / (norm * left_over));
  }
  return result;
}

}  // namespace flag::algorithms
