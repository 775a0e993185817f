// Factorizations, inverses, and solves with the factors.
#include <flamegpu/c/options.hpp>

using namespace flag;
using namespace flag::c;

namespace {

// For a real matrix, transposes and adjoints are the same.
bool is_adjoint(FLAG_Trans trans, const View& A, const Site& site) {
  if (trans == FLAG_TRANSPOSE && !is_complex(A.type(site))) return true;
  require_option("trans", trans, {FLAG_NO_TRANSPOSE, FLAG_CONJ_TRANSPOSE}, site);
  return trans == FLAG_CONJ_TRANSPOSE;
}

View by_columns(FLAG_Store storev, const View& A, const Site& site) {
  require_option("storev", storev, {FLAG_COLUMNWISE, FLAG_ROWWISE}, site);
  return storev == FLAG_COLUMNWISE ? general(A) : transpose(general(A));
}

// Solves in a copy of B. So X may be B itself, and X is not written unless all the arguments are valid.
void solve_into(const View& A, const View& B, const View& X, const Site& site, const auto& solve) {
  B.require_alive("B", site);
  const Matrix Y = copy_of(general(B), site);
  solve(Y);
  copy(Y.block(0, 0, A.width(), Y.width()), general(X), site.in(nullptr, "BX"));
}

// Checks that X suits a solve with the triangle, copies B into X unless B is X, and returns X.
View start_solution(const View& triangle, const View& B, const View& X, const Site& site) {
  check_only([&] { trsm(left, 1, triangle, general(X), {}, site.in(nullptr, "AX")); });
  if (!is_same_view(B, X, site)) copy(general(B), general(X), site.in(nullptr, "BX"));
  return general(X);
}

// The workspace for applying T's reflectors to B.
FLAG_Obj workspace(const View& T, const View& B, Dim width, const Site& site) {
  B.require_alive("B", site);
  return Matrix(T.type(site), T.length(), width, T.device(site), site).release();
}

}  // namespace

FLAG_DEFINE_WITH_PLAN(Dim, FLAG_Chol) { return chol(uplo(A), plan, site); }
FLAG_DEFINE_WITH_PLAN(Dim, FLAG_LU_nopiv) { return lu_nopiv(general(A), plan, site); }
FLAG_DEFINE_WITH_PLAN(Dim, FLAG_Trinv) { return trinv(diag(uplo(A)), plan, site); }
FLAG_DEFINE_WITH_PLAN(void, FLAG_Ttmm) { ttmm(uplo(A), plan, site); }
FLAG_DEFINE_WITH_PLAN(Dim, FLAG_SPDinv) { return spdinv(uplo(A), plan, site); }

FLAG_DEFINE(void, FLAG_Chol_solve) {
  const View factor = uplo(A);
  chol_solve(factor, start_solution(factor, B, X, site), site.in(nullptr, "AX"));
}

FLAG_DEFINE(void, FLAG_LU_nopiv_solve) {
  lu_nopiv_solve(general(A), start_solution(lower(general(A)), B, X, site), site.in(nullptr, "AX"));
}

FLAG_DEFINE_WITH_PLAN(Dim, FLAG_LU_piv) { return lu(general(A), p, plan, site); }

FLAG_DEFINE(void, FLAG_LU_piv_solve) {
  solve_into(A, B, X, site, [&](const View& Y) { lu_solve(left, general(A), p, Y, site); });
}

FLAG_DEFINE(void, FLAG_Apply_pivots) {
  const View rows = side() == left ? general(A) : transpose(general(A));
  require_option("trans", trans, {FLAG_NO_TRANSPOSE, FLAG_TRANSPOSE, FLAG_CONJ_TRANSPOSE}, site);
  const bool forwards = (trans == FLAG_NO_TRANSPOSE) == (side == FLAG_LEFT);
  (forwards ? apply_pivots : undo_pivots)(p, rows, site.in(nullptr, "Ap"));
}

FLAG_DEFINE(void, FLAG_Shift_pivots_to) {
  require_option("ptype", ptype, {FLAG_NATIVE_PIVOTS, FLAG_LAPACK_PIVOTS}, site);
  (ptype == FLAG_LAPACK_PIVOTS ? pivots_to_lapack : pivots_from_lapack)(p, site);
}

FLAG_DEFINE(void, FLAG_Form_perm_matrix) {
  // This call has no columns, so it only checks the arguments.
  apply_pivots(p, general(A).block(0, 0, A.m, 0, site), site.in(nullptr, "Ap"));
  set(0, general(A), site);
  set_diagonal(1, A, site);
  apply_pivots(p, general(A), site);
}

FLAG_DEFINE_WITH_PLAN(void, FLAG_QR_UT) { qr(general(A), T, plan, site); }

FLAG_DEFINE(void, FLAG_QR_UT_create_T) {
  View(A).require_alive("A", site);
  // As in libflame, T is as wide as A, though the columns beyond the reflectors are not used.
  Matrix wide(View(A).type(), triangles_for(A, site).length(), A.n, View(A).device(), site);
  set(0, wide, site);
  T = wide.release();
}

FLAG_DEFINE(void, FLAG_QR_UT_solve) {
  solve_into(A, B, X, site, [&](const View& Y) { qr_solve(A, T, Y, site); });
}

FLAG_DEFINE(void, FLAG_QR_UT_form_Q) {
  // If Q shares storage with the reflectors, they are copied first.
  if (A.slot != Q.slot) return form_q(A, T, general(Q), site);
  form_q(copy_of(general(A), site), T, general(Q), site);
}

FLAG_DEFINE(void, FLAG_QR_UT_recover_tau) {
  const Dim count = tau.m == 1 ? tau.n : tau.m;
  View(T).require_alive("T", site);
  recover_tau(general(T).block(0, 0, T.m, std::min(T.n, count), site), tau, site);
}

FLAG_DEFINE(void, FLAG_Househ2_UT) {
  const bool on_left = side() == left;
  householder(chi_1, x2, tau, Reflector::hermitian, site);
  if (!on_left && is_complex(View(x2).type())) copy(copy_of(conjugate(general(x2)), site), general(x2), site);
}

FLAG_DEFINE(void, FLAG_Apply_H2_UT) {
  if (side() == left) return reflect(tau, u2, a1, general(A2), site);
  reflect(tau, conjugate(u2), a1, transpose(general(A2)), site);
}

FLAG_DEFINE(void, FLAG_Accum_T_UT) {
  // FLAG_Apply_Q_UT takes the same triangles in both directions.
  require_option("direct", direct, {FLAG_FORWARD, FLAG_BACKWARD}, site);
  accumulate_t(by_columns(storev, A, site), tau, T, site);
}

FLAG_DEFINE(void, FLAG_Apply_Q_UT) {
  require_option("direct", direct, {FLAG_FORWARD, FLAG_BACKWARD}, site);
  const bool on_left = side() == left;
  // Reversing the order of the reflectors turns Q into Qᴴ, and so does applying them from the other side.
  const bool adjoint_of_q = (is_adjoint(trans, A, site) != (direct == FLAG_BACKWARD)) == on_left;
  (adjoint_of_q ? apply_q_adjoint : apply_q)(by_columns(storev, A, site), T, on_left ? general(B) : adjoint(general(B)),
                                             site);
}

FLAG_DEFINE(void, FLAG_Apply_Q_UT_create_workspace) { W = workspace(T, B, std::max(B.m, B.n), site); }

FLAG_DEFINE(void, FLAG_Apply_Q_UT_create_workspace_side) { W = workspace(T, B, side() == left ? B.n : B.m, site); }
