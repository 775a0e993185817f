// The C calls for LU with partial pivoting and for QR.
#include <flamegpu/c/entry.hpp>

using namespace flag;
using namespace flag::c;

namespace {

bool is_left(FLAG_Side side, const Site& site) {
  require_option("side", side, {FLAG_LEFT, FLAG_RIGHT}, site);
  return side == FLAG_LEFT;
}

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

// The solution is found beside B, so that X may be B itself and is not written unless the whole call is sound.
void solve_into(const View& A, const View& B, const View& X, const Site& site, const auto& solve) {
  B.require_alive("B", site);
  const Matrix Y = copy_of(general(B), site);
  solve(Y);
  copy(Y.block(0, 0, A.width(), Y.width()), general(X), site.in(nullptr, "BX"));
}

void create_workspace(const View& T, Dim width, FLAG_Obj* W, const Site& site) {
  FLAG_Obj& result = required(W, "W", site);
  result = Matrix(T.type(site), T.length(), width, T.device(site), site).release();
}

}  // namespace

FLAG_Error FLAG_LU_piv(FLAG_Obj A, FLAG_Obj p) {
  return enter(__func__, [&](const Site& site) { return lu(general(A), p, {}, site); });
}

FLAG_Error FLAG_LU_piv_with_plan(FLAG_Obj A, FLAG_Obj p, const char* plan) {
  return enter(__func__, [&](const Site& site) { return lu(general(A), p, Plan(plan, site), site); });
}

FLAG_Error FLAG_LU_piv_solve(FLAG_Obj A, FLAG_Obj p, FLAG_Obj B, FLAG_Obj X) {
  return enter(__func__, [&](const Site& site) {
    solve_into(A, B, X, site, [&](const View& Y) { lu_solve(left, general(A), p, Y, site); });
  });
}

FLAG_Error FLAG_Apply_pivots(FLAG_Side side, FLAG_Trans trans, FLAG_Obj p, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) {
    const View rows = is_left(side, site) ? general(A) : transpose(general(A));
    require_option("trans", trans, {FLAG_NO_TRANSPOSE, FLAG_TRANSPOSE, FLAG_CONJ_TRANSPOSE}, site);
    const bool forwards = (trans == FLAG_NO_TRANSPOSE) == (side == FLAG_LEFT);
    (forwards ? apply_pivots : undo_pivots)(p, rows, site.in(nullptr, "Ap"));
  });
}

FLAG_Error FLAG_Shift_pivots_to(FLAG_Pivot_type ptype, FLAG_Obj p) {
  return enter(__func__, [&](const Site& site) {
    require_option("ptype", ptype, {FLAG_NATIVE_PIVOTS, FLAG_LAPACK_PIVOTS}, site);
    (ptype == FLAG_LAPACK_PIVOTS ? pivots_to_lapack : pivots_from_lapack)(p, site);
  });
}

FLAG_Error FLAG_Form_perm_matrix(FLAG_Obj p, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) {
    // On no columns, this only checks the arguments.
    apply_pivots(p, general(A).block(0, 0, A.m, 0, site), site.in(nullptr, "Ap"));
    set(0, general(A), site);
    set_diagonal(1, A, site);
    apply_pivots(p, general(A), site);
  });
}

FLAG_Error FLAG_QR_UT(FLAG_Obj A, FLAG_Obj T) {
  return enter(__func__, [&](const Site& site) { qr(general(A), T, {}, site); });
}

FLAG_Error FLAG_QR_UT_with_plan(FLAG_Obj A, FLAG_Obj T, const char* plan) {
  return enter(__func__, [&](const Site& site) { qr(general(A), T, Plan(plan, site), site); });
}

FLAG_Error FLAG_QR_UT_create_T(FLAG_Obj A, FLAG_Obj* T) {
  return enter(__func__, [&](const Site& site) {
    FLAG_Obj& result = required(T, "T", site);
    View(A).require_alive("A", site);
    // As in libflame it is as wide as A, though the columns beyond the reflectors are not used.
    Matrix wide(View(A).type(), triangles_for(A, site).length(), A.n, View(A).device(), site);
    set(0, wide, site);
    result = wide.release();
  });
}

FLAG_Error FLAG_QR_UT_solve(FLAG_Obj A, FLAG_Obj T, FLAG_Obj B, FLAG_Obj X) {
  return enter(__func__,
               [&](const Site& site) { solve_into(A, B, X, site, [&](const View& Y) { qr_solve(A, T, Y, site); }); });
}

FLAG_Error FLAG_QR_UT_form_Q(FLAG_Obj A, FLAG_Obj T, FLAG_Obj Q) {
  return enter(__func__, [&](const Site& site) {
    // Q may grow out of the reflectors where they lie.
    if (A.slot != Q.slot) return form_q(A, T, general(Q), site);
    form_q(copy_of(general(A), site), T, general(Q), site);
  });
}

FLAG_Error FLAG_QR_UT_recover_tau(FLAG_Obj T, FLAG_Obj tau) {
  return enter(__func__, [&](const Site& site) {
    const Dim count = tau.m == 1 ? tau.n : tau.m;
    View(T).require_alive("T", site);
    recover_tau(general(T).block(0, 0, T.m, std::min(T.n, count), site), tau, site);
  });
}

FLAG_Error FLAG_Househ2_UT(FLAG_Side side, FLAG_Obj chi_1, FLAG_Obj x2, FLAG_Obj tau) {
  return enter(__func__, [&](const Site& site) {
    const bool on_left = is_left(side, site);
    householder(chi_1, x2, tau, Reflector::hermitian, site);
    if (!on_left && is_complex(View(x2).type())) copy(copy_of(conjugate(general(x2)), site), general(x2), site);
  });
}

FLAG_Error FLAG_Apply_H2_UT(FLAG_Side side, FLAG_Obj tau, FLAG_Obj u2, FLAG_Obj a1, FLAG_Obj A2) {
  return enter(__func__, [&](const Site& site) {
    if (is_left(side, site)) return reflect(tau, u2, a1, general(A2), site);
    reflect(tau, conjugate(u2), a1, transpose(general(A2)), site);
  });
}

FLAG_Error FLAG_Accum_T_UT(FLAG_Direct direct, FLAG_Store storev, FLAG_Obj A, FLAG_Obj tau, FLAG_Obj T) {
  return enter(__func__, [&](const Site& site) {
    // FLAG_Apply_Q_UT takes the same triangles in both directions.
    require_option("direct", direct, {FLAG_FORWARD, FLAG_BACKWARD}, site);
    accumulate_t(by_columns(storev, A, site), tau, T, site);
  });
}

FLAG_Error FLAG_Apply_Q_UT(FLAG_Side side, FLAG_Trans trans, FLAG_Direct direct, FLAG_Store storev, FLAG_Obj A,
                           FLAG_Obj T, FLAG_Obj /*W*/, FLAG_Obj B) {
  return enter(__func__, [&](const Site& site) {
    require_option("direct", direct, {FLAG_FORWARD, FLAG_BACKWARD}, site);
    const bool on_left = is_left(side, site);
    // The reflectors in the other order make Qᴴ, and so does moving to the other side.
    const bool adjoint_of_q = (is_adjoint(trans, A, site) != (direct == FLAG_BACKWARD)) == on_left;
    (adjoint_of_q ? apply_q_adjoint : apply_q)(by_columns(storev, A, site), T,
                                               on_left ? general(B) : adjoint(general(B)), site);
  });
}

FLAG_Error FLAG_Apply_Q_UT_create_workspace(FLAG_Obj T, FLAG_Obj B, FLAG_Obj* W) {
  return enter(__func__, [&](const Site& site) {
    View(B).require_alive("B", site);
    create_workspace(T, std::max(B.m, B.n), W, site);
  });
}

FLAG_Error FLAG_Apply_Q_UT_create_workspace_side(FLAG_Side side, FLAG_Obj T, FLAG_Obj B, FLAG_Obj* W) {
  return enter(__func__, [&](const Site& site) {
    View(B).require_alive("B", site);
    create_workspace(T, is_left(side, site) ? B.n : B.m, W, site);
  });
}
