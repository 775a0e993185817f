#include "../common/default_blocks.hpp"
#include "../common/definitions.hpp"

namespace flag {
namespace algorithms {
namespace {

void pme(Quadrants A) {
  chol(lower(A.TL));
  trsm(right, 1, adjoint(lower(A.TL)), A.BL);
  herk(-1, A.BL, 1, lower(A.BR));
  chol(lower(A.BR));
}

// ‖A − L Lᴴ‖ / (n ‖A‖ ε)
double residual(const Call& before, const Call& after) {
  const Matrix A = copy_of(reduced(before).operands[0]);
  const View L = general(reduced(after).operands[0]);
  hermitianize(lower(A));
  const double norm = norm1(A);
  // Panels skip L's zeros and need no copy of it. The last goes first, so that a variant's roundings are not repeated.
  constexpr Dim max_width = 512;
  for (Dim end = A.width(); end > 0; end -= max_width) {
    const Dim width = std::min(end, max_width), j = end - width, rest = A.length() - j;
    const Matrix panel = copy_of(lower(L.block(j, j, rest, width)));
    herk(-1, panel, 1, lower(A.block(j, j, rest, rest)));
  }
  hermitianize(lower(A));
  return scaled_norm(A, norm) / static_cast<double>(std::max<Dim>(A.length(), 1));
}

}  // namespace

std::vector<Variant> chol_variants();

Operation define_chol() {
  return {.name = "chol",
          .summary = "Cholesky factorization, A = L Lᴴ",
          .parameters = {{'A', Access::update, 'n', 'n', Structure::positive_definite}},
          .check = reject_reversed,
          .reduce = flip_if_upper<0, transpose>,
          .leaf = backend::chol,
          .pmes = {{"n", pme}},
          .variants = chol_variants(),
          .flops = flops_of("nnn", 6),
          .residual = residual,
          .result = "L",
          .default_blocks = default_blocks<6>,
          .kind = Operation::Kind::factorization,
          .peer = {"potrf"}};
}

}  // namespace algorithms

Dim chol(const View& A, const Plan& plan, Site site) {
  static const Operation& self = library_operation("chol");
  return submit({.operation = &self, .operands = {A}, .plan = plan, .site = site.in("chol")});
}

Dim square_root(const View& alpha, Site site) {
  static const Plan leaf = "leaf";
  site = site.in("square_root", "a");
  if (alpha.length() != 1 || alpha.width() != 1) algorithms::reject_shape("alpha", alpha, "be 1 x 1", site);
  return chol(lower(alpha), leaf, site);
}

void chol_solve(const View& A, const View& B, Site site) {
  site = site.in("chol_solve");
  const View L = A.is(View::upper) ? adjoint(A) : A;
  trsm(left, 1, L, B, {}, site);
  trsm(left, 1, adjoint(L), B, {}, site);
}

}  // namespace flag
