// Iterative refinement. Its measure is the componentwise backward error, because a normwise one is satisfied by the
// large rows of a badly scaled matrix while the small ones still have half their digits wrong.
#include "linear_system.hpp"
#include "symmetric_product.hpp"

namespace flag {
namespace {

using namespace algorithms;

constexpr int max_steps = 30;

// Calls use(P, i, j) for blocks P that make up |A|, with their places. They stay in a processor's cache but fill a GPU.
void for_each_absolute_block(const View& A, Dim least_width, const Site& site, const auto& use) {
  const Dim n = A.length();
  const Dim step = std::max((Dim{1} << (A.device().on_host() ? 16U : 23U)) / n, least_width);
  for (Dim j = 0; j < n; j += step) {
    const Dim b = std::min(step, n - j);
    if (!A.is(View::triangle)) {
      use(magnitudes(A.block(0, j, n, b), site), 0, j);
      continue;
    }
    const View A11 = A.block(j, j, b, b);
    use(magnitudes(SymmetricProduct<true>::filled(A.is(View::lower) ? A11 : adjoint(A11)), site), j, j);
    const Dim top = A.is(View::lower) ? j + b : 0, rows = A.is(View::lower) ? n - top : j;
    const Matrix beside = magnitudes(general(A).block(top, j, rows, b), site);
    use(beside, top, j);
    use(transpose(beside), j, top);
  }
}

// What each element of the residual is measured against: |A| |X|. Where B is zero, all of an equation's terms may be
// zero too, and no rounding error is small beside them. So there each |x| counts as raised by the mean of its column.
Matrix error_scale(const View& A, const View& B, const View& X, const Site& site) {
  const Dim n = X.length(), r = X.width();
  const Matrix M = magnitudes(X, site);
  const Matrix ones = constant(1, M.type(), n, 1, M.device(), site),
               row_sums = constant(0, M.type(), n, 1, M.device(), site);
  Matrix W = least_normal_numbers(M.type(), n, r, M.device(), site);
  for_each_absolute_block(A, std::min<Dim>(r, 256), site, [&](const View& P, Dim i, Dim j) {
    multiply(1, P, M.block(j, 0, P.width(), r), 1, W.block(i, 0, P.length(), r), site);
    multiply(1, P, top_of(ones, P.width()), 1, row_sums.block(i, 0, P.length(), 1), site);
  });

  // With t the least normal number, t / (|b| + t) is 1 where b is zero, and next to nothing elsewhere.
  const Matrix raise = least_normal_numbers(M.type(), n, r, M.device(), site), divisor = magnitudes(B, site);
  axpy(1, raise, divisor, site);
  divide_elements(divisor, raise, site);
  apply_diagonal(left, row_sums, raise, site);
  apply_diagonal(right, column_sums(1 / static_cast<double>(n), M, site), raise, site);
  axpy(1, raise, W, site);
  return W;
}

}  // namespace

Refinement refine(const View& A, const View& B, const std::function<void(const View&)>& solve_roughly, Site site) {
  site = site.in("refine");
  check_system(A, B, site);
  if (B.empty()) return {.converged = true};
  const double goal = 2 * epsilon(A.type());
  // Rounding in the residual itself may hold the error this high.
  const double tolerance = (4 + std::sqrt(A.length())) * epsilon(A.type());

  const Matrix X = copy_of(B, site), R(B.type(), B.length(), B.width(), B.device(), site);
  solve_roughly(X);
  // Only the sizes of the elements matter here, and the first solution has those.
  const Matrix scale = error_scale(A, B, X, site);
  Refinement result{.backward_error = HUGE_VAL};
  if (std::isfinite(max_abs(scale, site))) {
    for (double previous = 1, expected = 1;; ++result.steps) {
      copy(B, R, site);
      multiply(-1, A, X, 1, R, site);  // R := B − A X
      const Matrix errors = magnitudes(R, site);
      divide_elements(scale, errors, site);
      const double error = result.backward_error = max_abs(errors, site);

      // If the rate so far should have reached the goal, what is left is rounding.
      result.converged = error <= tolerance;
      if (result.converged && std::min(error, expected) <= goal) break;
      const bool halved = error <= previous / 2 || (result.steps == 0 && std::isfinite(error));
      if (!halved || result.steps == max_steps) break;
      expected = error * (error / previous);
      previous = error;

      solve_roughly(R);
      axpy(1, R, X, site);  // X := X + A⁻¹ R
    }
  }
  copy(X, B, site);
  return result;
}

}  // namespace flag
