// The C calls for inverses, and for the solves that are two triangular ones.
#include <flamegpu/c/entry.hpp>

#include <flamegpu/dispatch/stages.hpp>

using namespace flag;
using namespace flag::c;

FLAG_Error FLAG_Trinv(FLAG_Uplo uplo, FLAG_Diag diag, FLAG_Obj A) {
  return enter(__func__,
               [&](const Site& site) { return trinv(triangle(uplo, FLAG_NO_TRANSPOSE, diag, A, site), {}, site); });
}

FLAG_Error FLAG_Trinv_with_plan(FLAG_Uplo uplo, FLAG_Diag diag, FLAG_Obj A, const char* plan) {
  return enter(__func__, [&](const Site& site) {
    return trinv(triangle(uplo, FLAG_NO_TRANSPOSE, diag, A, site), Plan(plan, site), site);
  });
}

FLAG_Error FLAG_Ttmm(FLAG_Uplo uplo, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { ttmm(with_uplo(uplo, A, site), {}, site); });
}

FLAG_Error FLAG_Ttmm_with_plan(FLAG_Uplo uplo, FLAG_Obj A, const char* plan) {
  return enter(__func__, [&](const Site& site) { ttmm(with_uplo(uplo, A, site), Plan(plan, site), site); });
}

FLAG_Error FLAG_SPDinv(FLAG_Uplo uplo, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { return spdinv(with_uplo(uplo, A, site), {}, site); });
}

FLAG_Error FLAG_SPDinv_with_plan(FLAG_Uplo uplo, FLAG_Obj A, const char* plan) {
  return enter(__func__, [&](const Site& site) { return spdinv(with_uplo(uplo, A, site), Plan(plan, site), site); });
}

FLAG_Error FLAG_Chol_solve(FLAG_Uplo uplo, FLAG_Obj A, FLAG_Obj B, FLAG_Obj X) {
  return enter(__func__, [&](const Site& site) {
    const View factor = with_uplo(uplo, A, site);
    chol_solve(factor, start_solution(factor, B, X, site), site.in(nullptr, "AX"));
  });
}

FLAG_Error FLAG_LU_nopiv_solve(FLAG_Obj A, FLAG_Obj B, FLAG_Obj X) {
  return enter(__func__, [&](const Site& site) {
    lu_nopiv_solve(general(A), start_solution(lower(general(A)), B, X, site), site.in(nullptr, "AX"));
  });
}

View c::start_solution(const View& triangle, const View& B, const View& X, const Site& site) {
  static const Operation& solve = operation("trsm");
  core::check_call({.operation = &solve, .operands = {triangle, general(X)}, .site = site.in(nullptr, "AX")});
  if (!is_same_view(B, X, site)) copy(general(B), general(X), site.in(nullptr, "BX"));
  return general(X);
}
