// The calls with which a loop pivots, stops and fails, and those that run it on a batch.
#include <flamegpu/c/options.hpp>

#include <flamegpu/dispatch/stop.hpp>

using namespace flag;
using namespace flag::c;

namespace {

void require_success(FLAG_Error code, const Site& site) {
  if (code < 0) core::fail(code, site, "the program's function returned an error");
}

}  // namespace

FLAG_DEFINE(void, FLAG_Obj_diagonal) { d = diagonal_of(general(A), site); }
FLAG_DEFINE(void, FLAG_Sqrt_elemwise) { sqrt_elements(general(B), site); }
FLAG_DEFINE(void, FLAG_Max_elemwise) { max_elements(scalar(A), general(B), site); }
FLAG_DEFINE(void, FLAG_Select_elemwise) { select_elements(scalar(X), scalar(Y), scalar(A), general(B), site); }
FLAG_DEFINE(void, FLAG_Column_nrm2) { column_nrm2(general(A), d, site); }
FLAG_DEFINE(void, FLAG_Givens) { givens(chi, psi, c, s, site); }
FLAG_DEFINE(void, FLAG_Rotate) { rotate(scalar(c), scalar(s), x, y, site); }
FLAG_DEFINE(void, FLAG_Argmax) { argmax(x, index, site); }

FLAG_DEFINE(void, FLAG_Apply_symmetric_pivots) {
  require_option("symmetry", symmetry, {FLAG_HERMITIAN, FLAG_SYMMETRIC, FLAG_SKEW_SYMMETRIC}, site);
  trans.require("trans", {FLAG_NO_TRANSPOSE, FLAG_TRANSPOSE});
  const auto permute = trans == FLAG_TRANSPOSE ? undo_symmetric_pivots : apply_symmetric_pivots;
  permute(p, uplo(A), Symmetry(symmetry - FLAG_HERMITIAN), site);
}

FLAG_DEFINE(void, FLAG_Stop_begin) { core::begin_stop(count, site); }
FLAG_DEFINE(void, FLAG_Stop_end) { core::end_stop(site); }
FLAG_DEFINE(int, FLAG_Stop_unless_above) { return core::stop_unless_above(alpha, scalar(bound), site) ? 1 : 0; }

FLAG_DEFINE(Dim, FLAG_Attempt) {
  const auto& function = required(calls, "calls", site);
  return attempt([&] { require_success(function(data), site); }, site);
}

FLAG_DEFINE(Dim, FLAG_Fail_unless_above) { return fail_unless_above(alpha, scalar(bound), pivot, site); }
FLAG_DEFINE(Dim, FLAG_Fail_at) { return fail_at(pivot, site); }

FLAG_DEFINE(void, FLAG_Batch_member) { member = member_of(batch, count, index, site); }

FLAG_DEFINE(void, FLAG_For_each_member) {
  const auto& function = required(loop, "loop", site);
  if (count < 0 || count > max_operands) {
    core::fail(FLAG_ERROR_ARGUMENT, site, "the count of batches is {}, and must be from 0 to {}", count, max_operands);
  }
  if (count > 0) required(batches, "batches", site);
  const std::vector<View> views(batches, batches + count);
  const auto run = [&](std::span<const View> members) {
    const std::vector<FLAG_Obj> objects(members.begin(), members.end());
    require_success(function(objects.data(), data), site);
  };
  for_each_member(views, info, run, site);
}

FLAG_DEFINE(void, FLAG_Chol_batch) { chol_batch(uplo(A), info, {}, site); }
FLAG_DEFINE(void, FLAG_LU_piv_batch) { lu_batch(general(A), p, info, {}, site); }
FLAG_DEFINE(void, FLAG_QR_UT_batch) { qr_batch(general(A), general(T), info, {}, site); }
FLAG_DEFINE(void, FLAG_Chol_solve_batch) { chol_solve_batch(uplo(A), general(B), info, site); }
FLAG_DEFINE(void, FLAG_LU_piv_solve_batch) { lu_solve_batch(general(A), p, general(B), info, site); }
FLAG_DEFINE(void, FLAG_QR_UT_solve_batch) { qr_solve_batch(general(A), general(T), general(B), info, site); }
