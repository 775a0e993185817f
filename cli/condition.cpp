// Hager's estimate of ‖A⁻¹‖₁, with Higham's extra vector, as in LAPACK.
#include "cli/condition.hpp"

#include <cmath>

#include "cli/structure.hpp"

namespace flag::cli {

double reciprocal_condition(const Invertible& A, Type type, Dim n, Device device) {
  if (n == 0) return 1;
  const auto size = static_cast<double>(n);
  // Right sides of a small matrix's own size keep its solutions from overflowing.
  const double scale = std::min(A.norm, 1.0);
  const auto solved = [&](const auto& solve, const auto& entry) {
    Matrix x = moved_to(device, generated(type, n, 1, [&](Dim i, Dim) { return scale * entry(i); }));
    solve(x);
    return moved_to(Device("cpu"), std::move(x));
  };

  constexpr int most_steps = 5;
  double growth = 0;
  Matrix y = solved(A.solve, [&](Dim) { return 1 / size; });
  for (int step = 0; step < most_steps; ++step) {
    const double norm = norm1(y);
    if (!std::isfinite(norm)) return 0;
    if (norm <= growth) break;
    growth = norm;
    const Entries signs(y);
    const Matrix z = solved(A.solve_adjoint, [&](Dim i) { return std::polar(1.0, std::arg(signs(i, 0))); });
    const Entries slopes(z);
    Dim steepest = 0;
    for (Dim i = 1; i < n; ++i) steepest = std::abs(slopes(i, 0)) > std::abs(slopes(steepest, 0)) ? i : steepest;
    y = solved(A.solve, [&](Dim i) { return i == steepest ? 1.0 : 0.0; });
  }

  const auto alternating = [&](Dim i) { return (i % 2 == 0 ? 1 : -1) * (1 + static_cast<double>(i) / size) / size; };
  const double other = norm1(solved(A.solve, alternating)) / 1.5;
  return std::isfinite(other) ? scale / A.norm / std::max(growth, other) : 0;
}

}  // namespace flag::cli
