// The leaves of the operations that share a back end's unblocked routine.
#include "../elementwise/primitives.hpp"

namespace flag {
namespace {

// Each function commutes with conjugation, so that flag is dropped.
bool unblocked(const Call& call, FLAG_Unblocked_function function, const View& A, bool may_fail) {
  // Then the call is cut, or made of element-wise calls, and those are steps.
  const bool by_steps = core::may_fuse(call) && algorithms::is_small(A.length(), 1);
  if (by_steps && function != FLAG_UNBLOCKED_FIND_ZERO) return false;
  const auto [status, position] = may_fail ? core::status_word(A, call.site) : std::pair<std::int64_t*, Dim>();
  if (by_steps) {
    FLAG_Step step = core::step_of(FLAG_STEP_FIND_ZERO, call);
    step.m = A.length();
    step.a = core::strided(A);
    step.a.row_stride += step.a.col_stride;
    step.status = status;
    step.position = position;
    if (core::run_step(call, step)) return true;
  }
  const FLAG_Unblocked_args args{FLAG_Datatype(A.type()),
                                 function,
                                 A.is(View::unit) ? FLAG_UNIT_DIAG : FLAG_NONUNIT_DIAG,
                                 A.length(),
                                 core::strided(A.with(0, View::conjugated)),
                                 status,
                                 position};
  return core::offer<&FLAG_Backend::unblocked>(call, args, function == FLAG_UNBLOCKED_FIND_ZERO ? 0 : A.length());
}

// Every back end has Cholesky, and that of a mark which is 0 or 1 fails where the element is zero.
void check_element(const Call& call, const View& alpha) {
  const Matrix mark(alpha.type(), 1, 1, alpha.device(), call.site);
  const auto type = FLAG_Datatype(alpha.type());
  const auto [status, position] = core::status_word(alpha, call.site);
  const FLAG_Map_args marking = core::map_args(call, FLAG_MAP_NONZERO, &alpha, mark);
  const FLAG_Chol_args factoring{type, FLAG_LOWER_TRIANGULAR, 1, core::by_columns(mark), status, position};
  if (!core::offer<&FLAG_Backend::map>(call, marking) || !core::offer<&FLAG_Backend::chol>(call, factoring)) {
    core::fail(FLAG_ERROR_BACKEND, call.site, "{} declines a single element", core::label(alpha.device()));
  }
}

}  // namespace

void backend::check_diagonal(const Call& call, const View& A) {
  if (A.empty() || unblocked(call, FLAG_UNBLOCKED_FIND_ZERO, A, true)) return;
  for (Dim i = 0; i < A.length(); ++i) check_element(call, A.block(i, i, 1, 1));
}

bool backend::lu_nopiv(const Call& call, const View& A) {
  return (core::may_fuse(call) && algorithms::fuse_factorization(call, FLAG_STEP_LU, A)) ||
         unblocked(call, FLAG_UNBLOCKED_LU, A, true);
}

bool backend::trinv(const Call& call, const View& L) {
  return unblocked(call, FLAG_UNBLOCKED_INVERT, L, !L.is(View::unit));
}

bool backend::ttmm(const Call& call, const View& L) { return unblocked(call, FLAG_UNBLOCKED_TTMM, L, false); }

}  // namespace flag
