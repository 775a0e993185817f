// Iterative refinement. Its measure is the componentwise backward error, because a normwise one is satisfied by the
// large rows of a badly scaled matrix while the small ones still have half their digits wrong.
#include "../common/product.hpp"
#include "linear_system.hpp"

#include <utility>

namespace flag {
namespace {

using namespace algorithms;

constexpr int max_steps = 30;

// Calls use(P, i, j) for blocks P that make up |A|, with their places. They stay in a processor's cache but fill a GPU.
void for_each_absolute_block(const View& A, Dim min_width, const Site& site, const auto& use) {
  const Dim m = A.length(), n = A.width();
  const Dim step = std::max((Dim{1} << (A.device().on_host() ? 16U : 23U)) / m, min_width);
  for (Dim j = 0; j < n; j += step) {
    const Dim b = std::min(step, n - j);
    if (!A.is(View::triangle)) {
      use(magnitudes(A.block(0, j, m, b), site), 0, j);
      continue;
    }
    const View A11 = A.block(j, j, b, b);
    use(magnitudes(filled(A.is(View::lower) ? A11 : adjoint(A11), true), site), j, j);
    const Dim top = A.is(View::lower) ? j + b : 0, rows = A.is(View::lower) ? n - top : j;
    const Matrix beside = magnitudes(general(A).block(top, j, rows, b), site);
    use(beside, top, j);
    use(transpose(beside), j, top);
  }
}

// What each element of the residual is measured against: |K| |X|. Where B is zero, all of an equation's terms may be
// zero too, and no rounding error is small beside them. So there each |x| counts as raised by the mean of its column.
Matrix error_scale(const Equations& equations, const View& B, const View& X, const Site& site) {
  const Dim n = X.length(), r = X.width();
  // A last column gives the means of K's rows in the same pass. Unlike their sums, they cannot overflow.
  const Matrix factors = constant(1 / static_cast<double>(n), real_type(X.type()), n, r + 1, X.device(), site);
  const View M = left_of(factors, r);
  copy(magnitudes(X, site), M, site);
  const Matrix products = equations.absolute_product(factors);
  const View row_means = right_of(products, r);
  Matrix W = min_normal_numbers(M.type(), n, r, M.device(), site);
  axpy(1, left_of(products, r), W, site);

  // With t the least normal number, t / (|b| + t) is 1 where b is zero, and next to nothing elsewhere.
  const Matrix raise = min_normal_numbers(M.type(), n, r, M.device(), site), divisor = magnitudes(B, site);
  axpy(1, raise, divisor, site);
  divide_elements(divisor, raise, site);
  apply_diagonal(left, row_means, raise, site);
  apply_diagonal(right, column_sums(1, M, site), raise, site);
  axpy(1, raise, W, site);
  return W;
}

}  // namespace

Matrix algorithms::absolute_product(const View& A, const View& M, const Site& site) {
  const Dim r = M.width();
  // The blocks of a transposed view are taken from its storage, whose columns are contiguous.
  const bool flipped = A.is(View::transposed);
  Matrix W = constant(0, M.type(), A.length(), r, M.device(), site);
  for_each_absolute_block(flipped ? transpose(A) : A, std::min<Dim>(r, 256), site, [&](View P, Dim i, Dim j) {
    if (flipped) P = transpose(P), std::swap(i, j);
    multiply(1, P, M.block(j, 0, P.width(), r), 1, W.block(i, 0, P.length(), r), site);
  });
  return W;
}

Equations algorithms::equations_of(const View& A, std::function<void(const View&)> solve_roughly, const Site& site) {
  return {[A, site](const View& X, const View& R) { multiply(-1, A, X, 1, R, site); },
          [A, site](const View& M) { return absolute_product(A, M, site); }, std::move(solve_roughly)};
}

Refinement algorithms::refine(const Equations& equations, const View& B, const Site& site) {
  if (B.empty()) return {.converged = true};
  const double goal = 2 * epsilon(B.type());
  // Rounding in the residual itself may hold the error this high.
  const double tolerance = (4 + std::sqrt(B.length())) * epsilon(B.type());

  const Matrix X = copy_of(B, site), R(B.type(), B.length(), B.width(), B.device(), site);
  equations.solve_roughly(X);
  // Only the sizes of X's elements matter in the scale, and the first solution usually has those.
  Matrix scale = error_scale(equations, B, X, site);
  const auto backward_error = [&] {
    const Matrix errors = magnitudes(R, site), scales = copy_of(scale, site);
    // Dividing the scale by itself gives NaN where it has overflowed, and else 1.
    divide_elements(scale, scales, site);
    multiply_elements(scales, errors, site);
    divide_elements(scale, errors, site);
    const double error = max_abs(errors, site);
    return std::isnan(error) ? HUGE_VAL : error;
  };

  Refinement result;
  bool confirmed = false;
  for (double previous = 1, expected = 1;; ++result.steps) {
    copy(B, R, site);
    equations.subtract_product(X, R);
    double error = backward_error();
    // After growth in LU, the first solution may have been far too large.
    if (error <= tolerance && result.steps > 0 && !confirmed) {
      scale = error_scale(equations, B, X, site);
      const double judged = std::exchange(error, backward_error());
      confirmed = error <= 2 * judged;
      if (!confirmed) previous = expected = 1;
    }
    result.backward_error = error;

    // If the rate so far should have reached the goal, what is left is rounding.
    result.converged = error <= tolerance;
    if (result.converged && std::min(error, expected) <= goal) break;
    const bool halved = error <= previous / 2 || (result.steps == 0 && std::isfinite(error));
    if (!halved || result.steps == max_steps) break;
    expected = error * (error / previous);
    previous = error;

    equations.solve_roughly(R);
    axpy(1, R, X, site);  // X := X + K⁻¹ R
  }
  copy(X, B, site);
  return result;
}

Refinement refine(const View& A, const View& B, const std::function<void(const View&)>& solve_roughly, Site site) {
  site = site.in("refine");
  check_system(A, B, site);
  return algorithms::refine(equations_of(A, solve_roughly, site), B, site);
}

}  // namespace flag
