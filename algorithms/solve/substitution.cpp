// Solves that are two triangular ones.
#include "../common/panel.hpp"

namespace flag {

void chol_solve(const View& A, const View& B, Site site) {
  site = site.in("chol_solve");
  const View L = A.is(View::upper) ? adjoint(A) : A;
  trsm(left, 1, L, B, {}, site);
  trsm(left, 1, adjoint(L), B, {}, site);
}

void lu_nopiv_solve(const View& A, const View& B, Site site) {
  site = site.in("lu_nopiv_solve");
  algorithms::require_whole('A', A, site);
  trsm(left, 1, unit(lower(A)), B, {}, site);
  trsm(left, 1, upper(A), B, {}, site);
}

}  // namespace flag
