// The computational routines of the C API. Their options become properties of the views.
#include <flamegpu/c/entry.hpp>

#include <flamegpu/memory/storage.hpp>

using namespace flag;
using namespace flag::c;

namespace {

// FLAME code gives a scalar its value by copying a constant.
void copy_or_set(const View& A, const View& B, const Site& site) {
  if (core::storage_of(A, "A", site).type == Type::constant && B.length() == 1 && B.width() == 1) {
    set(A, B, site);
  } else {
    convert(A, B, site);
  }
}

}  // namespace

FLAG_Error FLAG_Axpy(FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj B) {
  return enter(__func__, [&](const Site& site) {
    with_input(general(A), B, site, [&](const View& X) { axpy(scalar(alpha), X, general(B), site); });
  });
}

FLAG_Error FLAG_Axpyt(FLAG_Trans trans, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj B) {
  return enter(__func__, [&](const Site& site) {
    with_input(with_trans(trans, general(A), site), B, site,
               [&](const View& X) { axpy(scalar(alpha), X, general(B), site); });
  });
}

FLAG_Error FLAG_Copy(FLAG_Obj A, FLAG_Obj B) {
  return enter(__func__, [&](const Site& site) {
    if (!is_same_view(A, B, site)) copy_or_set(general(A), general(B), site);
  });
}

FLAG_Error FLAG_Copyt(FLAG_Trans trans, FLAG_Obj A, FLAG_Obj B) {
  return enter(__func__, [&](const Site& site) {
    with_input(with_trans(trans, general(A), site), B, site, [&](const View& X) { copy_or_set(X, general(B), site); });
  });
}

FLAG_Error FLAG_Copyr(FLAG_Uplo uplo, FLAG_Obj A, FLAG_Obj B) {
  return enter(__func__, [&](const Site& site) {
    with_input(general(A), B, site, [&](const View& X) { convert(X, with_uplo(uplo, B, site), site); });
  });
}

FLAG_Error FLAG_Dot(FLAG_Obj x, FLAG_Obj y, FLAG_Obj rho) {
  return enter(__func__, [&](const Site& site) { dots(1, x, y, 0, rho, site); });
}

FLAG_Error FLAG_Dotc(FLAG_Conj conj, FLAG_Obj x, FLAG_Obj y, FLAG_Obj rho) {
  return enter(__func__, [&](const Site& site) { dots(1, with_conj(conj, x, site), y, 0, rho, site); });
}

FLAG_Error FLAG_Dots(FLAG_Obj alpha, FLAG_Obj x, FLAG_Obj y, FLAG_Obj beta, FLAG_Obj rho) {
  return enter(__func__, [&](const Site& site) { dots(scalar(alpha), x, y, scalar(beta), rho, site); });
}

FLAG_Error FLAG_Dotcs(FLAG_Conj conj, FLAG_Obj alpha, FLAG_Obj x, FLAG_Obj y, FLAG_Obj beta, FLAG_Obj rho) {
  return enter(__func__,
               [&](const Site& site) { dots(scalar(alpha), with_conj(conj, x, site), y, scalar(beta), rho, site); });
}

FLAG_Error FLAG_Scal(FLAG_Obj alpha, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { scal(scalar(alpha), general(A), site.in(nullptr, "A")); });
}

FLAG_Error FLAG_Scalc(FLAG_Conj conj, FLAG_Obj alpha, FLAG_Obj A) {
  return enter(__func__,
               [&](const Site& site) { scal(with_conj(conj, alpha, site), general(A), site.in(nullptr, "A")); });
}

FLAG_Error FLAG_Inv_scal(FLAG_Obj alpha, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { inv_scal(scalar(alpha), general(A), site.in(nullptr, "A")); });
}

FLAG_Error FLAG_Inv_scalc(FLAG_Conj conj, FLAG_Obj alpha, FLAG_Obj A) {
  return enter(__func__,
               [&](const Site& site) { inv_scal(with_conj(conj, alpha, site), general(A), site.in(nullptr, "A")); });
}

FLAG_Error FLAG_Amax(FLAG_Obj x, FLAG_Obj index) {
  return enter(__func__, [&](const Site& site) { amax(x, index, site); });
}

FLAG_Error FLAG_Asum(FLAG_Obj x, FLAG_Obj asum_x) {
  return enter(__func__, [&](const Site& site) { asum(x, asum_x, site); });
}

FLAG_Error FLAG_Nrm2(FLAG_Obj x, FLAG_Obj norm_x) {
  return enter(__func__, [&](const Site& site) { nrm2(x, norm_x, site); });
}

FLAG_Error FLAG_Axpyrt(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj B) {
  return enter(__func__, [&](const Site& site) {
    with_input(general(A), B, site,
               [&](const View& X) { axpy(scalar(alpha), with_trans(trans, X, site), with_uplo(uplo, B, site), site); });
  });
}

FLAG_Error FLAG_Axpys(FLAG_Obj alpha0, FLAG_Obj alpha1, FLAG_Obj A, FLAG_Obj beta, FLAG_Obj B) {
  return enter(__func__, [&](const Site& site) {
    const Matrix scaled = copy_of(A, site);
    scal(scalar(alpha1), scaled, site.in(nullptr, "A"));
    axpby(scalar(alpha0), scaled, scalar(beta), B, site);
  });
}

FLAG_Error FLAG_Copyrt(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Obj A, FLAG_Obj B) {
  return enter(__func__, [&](const Site& site) {
    with_input(general(A), B, site,
               [&](const View& X) { convert(with_trans(trans, X, site), with_uplo(uplo, B, site), site); });
  });
}

FLAG_Error FLAG_Dot2s(FLAG_Obj alpha, FLAG_Obj x, FLAG_Obj y, FLAG_Obj beta, FLAG_Obj rho) {
  return enter(__func__, [&](const Site& site) { dot2s(scalar(alpha), x, y, scalar(beta), rho, site); });
}

FLAG_Error FLAG_Dot2cs(FLAG_Conj conj, FLAG_Obj alpha, FLAG_Obj x, FLAG_Obj y, FLAG_Obj beta, FLAG_Obj rho) {
  return enter(__func__, [&](const Site& site) {
    require_option("conj", conj, {FLAG_NO_CONJUGATE, FLAG_CONJUGATE}, site);
    (conj == FLAG_CONJUGATE ? dot2cs : dot2s)(scalar(alpha), x, y, scalar(beta), rho, site);
  });
}

FLAG_Error FLAG_Scalr(FLAG_Uplo uplo, FLAG_Obj alpha, FLAG_Obj A) {
  return enter(__func__,
               [&](const Site& site) { scal(scalar(alpha), with_uplo(uplo, A, site), site.in(nullptr, "A")); });
}

FLAG_Error FLAG_Swap(FLAG_Obj A, FLAG_Obj B) {
  return enter(__func__, [&](const Site& site) {
    if (!is_same_view(A, B, site)) swap_elements(A, B, site);
  });
}

FLAG_Error FLAG_Swapt(FLAG_Trans trans, FLAG_Obj A, FLAG_Obj B) {
  return enter(__func__, [&](const Site& site) { swap_elements(with_trans(trans, general(A), site), B, site); });
}

FLAG_Error FLAG_Gemv(FLAG_Trans trans, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj x, FLAG_Obj beta, FLAG_Obj y) {
  return enter(__func__, [&](const Site& site) {
    gemv(scalar(alpha), with_trans(trans, general(A), site), x, scalar(beta), y, {}, site);
  });
}

FLAG_Error FLAG_Gemvc(FLAG_Trans trans, FLAG_Conj conjx, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj x, FLAG_Obj beta,
                      FLAG_Obj y) {
  return enter(__func__, [&](const Site& site) {
    gemv(scalar(alpha), with_trans(trans, general(A), site), with_conj(conjx, x, site), scalar(beta), y, {}, site);
  });
}

FLAG_Error FLAG_Ger(FLAG_Obj alpha, FLAG_Obj x, FLAG_Obj y, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { ger(scalar(alpha), x, y, general(A), site); });
}

FLAG_Error FLAG_Gerc(FLAG_Conj conjx, FLAG_Conj conjy, FLAG_Obj alpha, FLAG_Obj x, FLAG_Obj y, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) {
    ger(scalar(alpha), with_conj(conjx, x, site), with_conj(conjy, y, site), general(A), site);
  });
}

FLAG_Error FLAG_Syr(FLAG_Uplo uplo, FLAG_Obj alpha, FLAG_Obj x, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { syr(scalar(alpha), x, with_uplo(uplo, A, site), site); });
}

FLAG_Error FLAG_Her(FLAG_Uplo uplo, FLAG_Obj alpha, FLAG_Obj x, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { her(scalar(alpha), x, with_uplo(uplo, A, site), site); });
}

FLAG_Error FLAG_Herc(FLAG_Uplo uplo, FLAG_Conj conj, FLAG_Obj alpha, FLAG_Obj x, FLAG_Obj A) {
  return enter(__func__,
               [&](const Site& site) { her(scalar(alpha), with_conj(conj, x, site), with_uplo(uplo, A, site), site); });
}

FLAG_Error FLAG_Trmv(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_Obj A, FLAG_Obj x) {
  return enter(__func__, [&](const Site& site) { trmv(triangle(uplo, trans, diag, A, site), x, site); });
}

FLAG_Error FLAG_Trsv(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_Obj A, FLAG_Obj x) {
  return enter(__func__, [&](const Site& site) { trsv(triangle(uplo, trans, diag, A, site), x, site); });
}

FLAG_Error FLAG_Symv(FLAG_Uplo uplo, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj x, FLAG_Obj beta, FLAG_Obj y) {
  return enter(__func__,
               [&](const Site& site) { symv(scalar(alpha), with_uplo(uplo, A, site), x, scalar(beta), y, {}, site); });
}

FLAG_Error FLAG_Hemv(FLAG_Uplo uplo, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj x, FLAG_Obj beta, FLAG_Obj y) {
  return enter(__func__,
               [&](const Site& site) { hemv(scalar(alpha), with_uplo(uplo, A, site), x, scalar(beta), y, {}, site); });
}

FLAG_Error FLAG_Hemvc(FLAG_Uplo uplo, FLAG_Conj conj, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj x, FLAG_Obj beta,
                      FLAG_Obj y) {
  return enter(__func__, [&](const Site& site) {
    hemv(scalar(alpha), with_uplo(uplo, with_conj(conj, A, site), site), x, scalar(beta), y, {}, site);
  });
}

FLAG_Error FLAG_Syr2(FLAG_Uplo uplo, FLAG_Obj alpha, FLAG_Obj x, FLAG_Obj y, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { syr2(scalar(alpha), x, y, with_uplo(uplo, A, site), site); });
}

FLAG_Error FLAG_Her2(FLAG_Uplo uplo, FLAG_Obj alpha, FLAG_Obj x, FLAG_Obj y, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { her2(scalar(alpha), x, y, with_uplo(uplo, A, site), site); });
}

FLAG_Error FLAG_Her2c(FLAG_Uplo uplo, FLAG_Conj conj, FLAG_Obj alpha, FLAG_Obj x, FLAG_Obj y, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) {
    her2(scalar(alpha), with_conj(conj, x, site), with_conj(conj, y, site), with_uplo(uplo, A, site), site);
  });
}

FLAG_Error FLAG_Trmvsx(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj x,
                       FLAG_Obj beta, FLAG_Obj y) {
  return enter(__func__, [&](const Site& site) {
    trmvsx(scalar(alpha), triangle(uplo, trans, diag, A, site), x, scalar(beta), y, site);
  });
}

FLAG_Error FLAG_Trsvsx(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj x,
                       FLAG_Obj beta, FLAG_Obj y) {
  return enter(__func__, [&](const Site& site) {
    trsvsx(scalar(alpha), triangle(uplo, trans, diag, A, site), x, scalar(beta), y, site);
  });
}

FLAG_Error FLAG_Gemm(FLAG_Trans transa, FLAG_Trans transb, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj B, FLAG_Obj beta,
                     FLAG_Obj C) {
  return enter(__func__, [&](const Site& site) {
    gemm(scalar(alpha), with_trans(transa, general(A), site), with_trans(transb, general(B), site), scalar(beta),
         general(C), {}, site);
  });
}

FLAG_Error FLAG_Syrk(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj beta, FLAG_Obj C) {
  return enter(__func__, [&](const Site& site) {
    syrk(scalar(alpha), with_trans(trans, general(A), site), scalar(beta), with_uplo(uplo, C, site), {}, site);
  });
}

FLAG_Error FLAG_Herk(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj beta, FLAG_Obj C) {
  return enter(__func__, [&](const Site& site) {
    herk(scalar(alpha), with_trans(trans, general(A), site), scalar(beta), with_uplo(uplo, C, site), {}, site);
  });
}

FLAG_Error FLAG_Trmm(FLAG_Side side, FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_Obj alpha, FLAG_Obj A,
                     FLAG_Obj B) {
  return enter(__func__, [&](const Site& site) {
    trmm(side_of(side, site), scalar(alpha), triangle(uplo, trans, diag, A, site), general(B), {}, site);
  });
}

FLAG_Error FLAG_Trsm(FLAG_Side side, FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_Obj alpha, FLAG_Obj A,
                     FLAG_Obj B) {
  return enter(__func__, [&](const Site& site) {
    trsm(side_of(side, site), scalar(alpha), triangle(uplo, trans, diag, A, site), general(B), {}, site);
  });
}

FLAG_Error FLAG_Symm(FLAG_Side side, FLAG_Uplo uplo, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj B, FLAG_Obj beta,
                     FLAG_Obj C) {
  return enter(__func__, [&](const Site& site) {
    symm(side_of(side, site), scalar(alpha), with_uplo(uplo, A, site), general(B), scalar(beta), general(C), {}, site);
  });
}

FLAG_Error FLAG_Hemm(FLAG_Side side, FLAG_Uplo uplo, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj B, FLAG_Obj beta,
                     FLAG_Obj C) {
  return enter(__func__, [&](const Site& site) {
    hemm(side_of(side, site), scalar(alpha), with_uplo(uplo, A, site), general(B), scalar(beta), general(C), {}, site);
  });
}

FLAG_Error FLAG_Syr2k(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj B, FLAG_Obj beta,
                      FLAG_Obj C) {
  return enter(__func__, [&](const Site& site) {
    syr2k(scalar(alpha), with_trans(trans, general(A), site), with_trans(trans, general(B), site), scalar(beta),
          with_uplo(uplo, C, site), {}, site);
  });
}

FLAG_Error FLAG_Her2k(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj B, FLAG_Obj beta,
                      FLAG_Obj C) {
  return enter(__func__, [&](const Site& site) {
    her2k(scalar(alpha), with_trans(trans, general(A), site), with_trans(trans, general(B), site), scalar(beta),
          with_uplo(uplo, C, site), {}, site);
  });
}

FLAG_Error FLAG_Trmmsx(FLAG_Side side, FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_Obj alpha, FLAG_Obj A,
                       FLAG_Obj B, FLAG_Obj beta, FLAG_Obj C) {
  return enter(__func__, [&](const Site& site) {
    trmmsx(side_of(side, site), scalar(alpha), triangle(uplo, trans, diag, A, site), B, scalar(beta), C, site);
  });
}

FLAG_Error FLAG_Trsmsx(FLAG_Side side, FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_Obj alpha, FLAG_Obj A,
                       FLAG_Obj B, FLAG_Obj beta, FLAG_Obj C) {
  return enter(__func__, [&](const Site& site) {
    trsmsx(side_of(side, site), scalar(alpha), triangle(uplo, trans, diag, A, site), B, scalar(beta), C, site);
  });
}

FLAG_Error FLAG_Chol(FLAG_Uplo uplo, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { return chol(with_uplo(uplo, A, site), {}, site); });
}

FLAG_Error FLAG_Gemm_with_plan(FLAG_Trans transa, FLAG_Trans transb, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj B,
                               FLAG_Obj beta, FLAG_Obj C, const char* plan) {
  return enter(__func__, [&](const Site& site) {
    gemm(scalar(alpha), with_trans(transa, general(A), site), with_trans(transb, general(B), site), scalar(beta),
         general(C), Plan(plan, site), site);
  });
}

FLAG_Error FLAG_Gemv_with_plan(FLAG_Trans trans, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj x, FLAG_Obj beta, FLAG_Obj y,
                               const char* plan) {
  return enter(__func__, [&](const Site& site) {
    gemv(scalar(alpha), with_trans(trans, general(A), site), x, scalar(beta), y, Plan(plan, site), site);
  });
}

FLAG_Error FLAG_Symv_with_plan(FLAG_Uplo uplo, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj x, FLAG_Obj beta, FLAG_Obj y,
                               const char* plan) {
  return enter(__func__, [&](const Site& site) {
    symv(scalar(alpha), with_uplo(uplo, A, site), x, scalar(beta), y, Plan(plan, site), site);
  });
}

FLAG_Error FLAG_Hemv_with_plan(FLAG_Uplo uplo, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj x, FLAG_Obj beta, FLAG_Obj y,
                               const char* plan) {
  return enter(__func__, [&](const Site& site) {
    hemv(scalar(alpha), with_uplo(uplo, A, site), x, scalar(beta), y, Plan(plan, site), site);
  });
}

FLAG_Error FLAG_Syrk_with_plan(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj beta, FLAG_Obj C,
                               const char* plan) {
  return enter(__func__, [&](const Site& site) {
    syrk(scalar(alpha), with_trans(trans, general(A), site), scalar(beta), with_uplo(uplo, C, site), Plan(plan, site),
         site);
  });
}

FLAG_Error FLAG_Herk_with_plan(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj beta, FLAG_Obj C,
                               const char* plan) {
  return enter(__func__, [&](const Site& site) {
    herk(scalar(alpha), with_trans(trans, general(A), site), scalar(beta), with_uplo(uplo, C, site), Plan(plan, site),
         site);
  });
}

FLAG_Error FLAG_Trmm_with_plan(FLAG_Side side, FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_Obj alpha,
                               FLAG_Obj A, FLAG_Obj B, const char* plan) {
  return enter(__func__, [&](const Site& site) {
    trmm(side_of(side, site), scalar(alpha), triangle(uplo, trans, diag, A, site), general(B), Plan(plan, site), site);
  });
}

FLAG_Error FLAG_Trsm_with_plan(FLAG_Side side, FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_Obj alpha,
                               FLAG_Obj A, FLAG_Obj B, const char* plan) {
  return enter(__func__, [&](const Site& site) {
    trsm(side_of(side, site), scalar(alpha), triangle(uplo, trans, diag, A, site), general(B), Plan(plan, site), site);
  });
}

FLAG_Error FLAG_Chol_with_plan(FLAG_Uplo uplo, FLAG_Obj A, const char* plan) {
  return enter(__func__, [&](const Site& site) { return chol(with_uplo(uplo, A, site), Plan(plan, site), site); });
}

FLAG_Error FLAG_LU_nopiv(FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { return lu_nopiv(general(A), {}, site); });
}

FLAG_Error FLAG_LU_nopiv_with_plan(FLAG_Obj A, const char* plan) {
  return enter(__func__, [&](const Site& site) { return lu_nopiv(general(A), Plan(plan, site), site); });
}
