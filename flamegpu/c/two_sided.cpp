// Updates of one triangle, and the reduction to tridiagonal form.
#include <flamegpu/c/options.hpp>

using namespace flag;
using namespace flag::c;

FLAG_DEFINE_WITH_PLAN(void, FLAG_Gemmt) {
  gemmt(scalar(alpha), op(transa, A), op(transb, B), scalar(beta), uplo(C), plan, site);
}

FLAG_DEFINE(void, FLAG_Skr2) { skr2(scalar(alpha), x, y, uplo(A), site); }
FLAG_DEFINE(void, FLAG_Skr2k) { skr2k(scalar(alpha), op(trans, A), op(trans, B), scalar(beta), uplo(C), {}, site); }

FLAG_DEFINE_WITH_PLAN(void, FLAG_Tridiag) { tridiag(uplo(A), t, plan, site); }
FLAG_DEFINE(void, FLAG_Tridiag_diagonals) { tridiag_diagonals(uplo(A), d, e, site); }

FLAG_DEFINE(void, FLAG_Tridiag_apply_Q) {
  // B op(Q) is the transpose of op(Q)ᵀ Bᵀ, and conj(Q) B is the conjugate of Q conj(B).
  const bool on_left = side() == left;
  const View applied = on_left ? op(trans, A) : transpose(op(trans, A));
  const bool transposes = applied.is(View::transposed) != View(A).is(View::transposed);
  const bool conjugates = applied.is(View::conjugated) != View(A).is(View::conjugated);
  const View rows = on_left ? general(B) : transpose(general(B));
  (transposes ? tridiag_apply_q_adjoint : tridiag_apply_q)(uplo(A), t,
                                                           transposes == conjugates ? rows : conjugate(rows), site);
}

FLAG_DEFINE(void, FLAG_Tridiag_form_Q) {
  // If Q shares storage with the reflectors, they are copied first.
  if (A.slot != Q.slot) return tridiag_form_q(uplo(A), t, general(Q), site);
  tridiag_form_q(uplo(copy_of(general(A), site)), t, general(Q), site);
}
