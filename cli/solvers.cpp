#include "cli/solvers.hpp"

#include <flamegpu/flag.hpp>

#include <algorithm>

#include "cli/structure.hpp"
#include "cli/tiling.hpp"

namespace flag::cli {
namespace {

using Shared = std::shared_ptr<const Matrix>;

Shared share(Matrix A) { return std::make_shared<const Matrix>(std::move(A)); }

auto on_a_copy(const auto& solve) {
  return [solve](const View& B) {
    Matrix X = copy_of(B);
    solve(X);
    return X;
  };
}

Invertible by_substitution(const View& triangle, double norm) {
  return {norm, [triangle](const View& X) { trsm(left, 1, triangle, X); },
          [triangle](const View& X) { trsm(left, 1, adjoint(triangle), X); }};
}

}  // namespace

Solver by_triangle(const View& A) {
  const Invertible core = by_substitution(A, norm1(A));
  return {A.is(View::lower) ? "lower triangular" : "upper triangular", first_zero(diagonal_of(A)), core,
          on_a_copy(core.solve)};
}

Solver by_factors(const View& A, double norm, Precision precision, const std::optional<Blocks>& blocks) {
  std::shared_ptr<Factorization> factors;
  by_blocks(blocks, [&] { factors = std::make_shared<Factorization>(A, precision, Site()); });
  return {.method = A.is(View::triangle) ? "cholesky" : "lu",
          .core = {norm, [factors](const View& X) { factors->substitute(X); },
                   [factors](const View& X) { factors->substitute_adjoint(X); }},
          .solve = on_a_copy([factors](const View& X) { factors->solve(X); }),
          .factors = factors};
}

// For a wide A, the QR of its adjoint gives X = Q R⁻ᴴ B, the shortest solution.
Solver by_qr(const View& A, const std::optional<Blocks>& blocks) {
  const bool wide = A.length() < A.width();
  const Shared F = share(copy_of(wide ? adjoint(A) : A));
  const Shared T = share(triangles_for(*F));
  by_blocks(blocks, [&] { qr(*F, *T); });
  const Dim k = F->width();
  const View R = upper(F->block(0, 0, k, k));
  const Matrix dense = copy_of(R);
  triangularize(upper(dense));

  const auto least_squares = [F, T, k](const View& B) {
    const Matrix Y = copy_of(B);
    qr_solve(*F, *T, Y);
    return copy_of(Y.block(0, 0, k, Y.width()));
  };
  const auto shortest = [F, T, R, k](const View& B) {
    Matrix X(B.type(), F->length(), B.width(), B.device());
    const View top = X.block(0, 0, k, X.width());
    set(0, X);
    copy(B, top);
    trsm(left, 1, adjoint(R), top);
    apply_q(*F, *T, X);
    return X;
  };
  Solver solver{A.length() > k ? "least squares" : "qr", first_zero(diagonal_of(R)), by_substitution(R, norm1(dense)),
                least_squares};
  if (wide) {
    solver.method = "minimum norm";
    solver.solve = shortest;
  }
  return solver;
}

Shape shape_of(const io::MatrixFile& file) {
  const Matrix& A = file.matrix;
  if (A.length() != A.width()) return A.length() > A.width() ? Shape::tall : Shape::wide;
  if (is_zero_above_diagonal(A)) return Shape::lower;
  if (is_zero_below_diagonal(A)) return Shape::upper;
  if (hermitian_violation(file)) return Shape::square;
  hermitianize(lower(A));
  const bool positive = std::ranges::all_of(diagonal_of(A), [](auto entry) { return entry.real() > 0; });
  return positive ? Shape::maybe_definite : Shape::square;
}

}  // namespace flag::cli
