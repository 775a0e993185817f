// The BLAS. The options of each call become properties of its views.
#include <flamegpu/c/options.hpp>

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

FLAG_DEFINE(void, FLAG_Axpy) {
  with_input(general(A), B, site, [&](const View& X) { axpy(scalar(alpha), X, general(B), site); });
}

FLAG_DEFINE(void, FLAG_Axpyt) {
  with_input(op(trans, A, site), B, site, [&](const View& X) { axpy(scalar(alpha), X, general(B), site); });
}

FLAG_DEFINE(void, FLAG_Copy) {
  if (!is_same_view(A, B, site)) copy_or_set(general(A), general(B), site);
}

FLAG_DEFINE(void, FLAG_Copyt) {
  with_input(op(trans, A, site), B, site, [&](const View& X) { copy_or_set(X, general(B), site); });
}

FLAG_DEFINE(void, FLAG_Copyr) {
  with_input(general(A), B, site, [&](const View& X) { convert(X, with_uplo(uplo, B, site), site); });
}

FLAG_DEFINE(void, FLAG_Dot) { dots(1, x, y, 0, rho, site); }
FLAG_DEFINE(void, FLAG_Dotc) { dots(1, with_conj(conj, x, site), y, 0, rho, site); }
FLAG_DEFINE(void, FLAG_Dots) { dots(scalar(alpha), x, y, scalar(beta), rho, site); }
FLAG_DEFINE(void, FLAG_Dotcs) { dots(scalar(alpha), with_conj(conj, x, site), y, scalar(beta), rho, site); }
FLAG_DEFINE(void, FLAG_Scal) { scal(scalar(alpha), general(A), site.in(nullptr, "A")); }
FLAG_DEFINE(void, FLAG_Scalc) { scal(with_conj(conj, alpha, site), general(A), site.in(nullptr, "A")); }
FLAG_DEFINE(void, FLAG_Inv_scal) { inv_scal(scalar(alpha), general(A), site.in(nullptr, "A")); }
FLAG_DEFINE(void, FLAG_Inv_scalc) { inv_scal(with_conj(conj, alpha, site), general(A), site.in(nullptr, "A")); }
FLAG_DEFINE(void, FLAG_Amax) { amax(x, index, site); }
FLAG_DEFINE(void, FLAG_Asum) { asum(x, asum_x, site); }
FLAG_DEFINE(void, FLAG_Nrm2) { nrm2(x, norm_x, site); }

FLAG_DEFINE(void, FLAG_Axpyrt) {
  with_input(general(A), B, site,
             [&](const View& X) { axpy(scalar(alpha), with_trans(trans, X, site), with_uplo(uplo, B, site), site); });
}

FLAG_DEFINE(void, FLAG_Axpys) {
  const Matrix scaled = copy_of(A, site);
  scal(scalar(alpha1), scaled, site.in(nullptr, "A"));
  axpby(scalar(alpha0), scaled, scalar(beta), B, site);
}

FLAG_DEFINE(void, FLAG_Copyrt) {
  with_input(general(A), B, site,
             [&](const View& X) { convert(with_trans(trans, X, site), with_uplo(uplo, B, site), site); });
}

FLAG_DEFINE(void, FLAG_Dot2s) { dot2s(scalar(alpha), x, y, scalar(beta), rho, site); }

FLAG_DEFINE(void, FLAG_Dot2cs) {
  require_option("conj", conj, {FLAG_NO_CONJUGATE, FLAG_CONJUGATE}, site);
  (conj == FLAG_CONJUGATE ? dot2cs : dot2s)(scalar(alpha), x, y, scalar(beta), rho, site);
}

FLAG_DEFINE(void, FLAG_Scalr) { scal(scalar(alpha), with_uplo(uplo, A, site), site.in(nullptr, "A")); }

FLAG_DEFINE(void, FLAG_Swap) {
  if (!is_same_view(A, B, site)) swap_elements(A, B, site);
}

FLAG_DEFINE(void, FLAG_Swapt) { swap_elements(op(trans, A, site), B, site); }
FLAG_DEFINE_WITH_PLAN(void, FLAG_Gemv) { gemv(scalar(alpha), op(trans, A, site), x, scalar(beta), y, plan, site); }

FLAG_DEFINE(void, FLAG_Gemvc) {
  gemv(scalar(alpha), op(trans, A, site), with_conj(conjx, x, site), scalar(beta), y, {}, site);
}

FLAG_DEFINE(void, FLAG_Ger) { ger(scalar(alpha), x, y, general(A), site); }

FLAG_DEFINE(void, FLAG_Gerc) {
  ger(scalar(alpha), with_conj(conjx, x, site), with_conj(conjy, y, site), general(A), site);
}

FLAG_DEFINE(void, FLAG_Syr) { syr(scalar(alpha), x, with_uplo(uplo, A, site), site); }
FLAG_DEFINE(void, FLAG_Her) { her(scalar(alpha), x, with_uplo(uplo, A, site), site); }
FLAG_DEFINE(void, FLAG_Herc) { her(scalar(alpha), with_conj(conj, x, site), with_uplo(uplo, A, site), site); }
FLAG_DEFINE(void, FLAG_Trmv) { trmv(triangle(uplo, trans, diag, A, site), x, site); }
FLAG_DEFINE(void, FLAG_Trsv) { trsv(triangle(uplo, trans, diag, A, site), x, site); }

FLAG_DEFINE_WITH_PLAN(void, FLAG_Symv) {
  symv(scalar(alpha), with_uplo(uplo, A, site), x, scalar(beta), y, plan, site);
}

FLAG_DEFINE_WITH_PLAN(void, FLAG_Hemv) {
  hemv(scalar(alpha), with_uplo(uplo, A, site), x, scalar(beta), y, plan, site);
}

FLAG_DEFINE(void, FLAG_Hemvc) {
  hemv(scalar(alpha), with_uplo(uplo, with_conj(conj, A, site), site), x, scalar(beta), y, {}, site);
}

FLAG_DEFINE(void, FLAG_Syr2) { syr2(scalar(alpha), x, y, with_uplo(uplo, A, site), site); }
FLAG_DEFINE(void, FLAG_Her2) { her2(scalar(alpha), x, y, with_uplo(uplo, A, site), site); }

FLAG_DEFINE(void, FLAG_Her2c) {
  her2(scalar(alpha), with_conj(conj, x, site), with_conj(conj, y, site), with_uplo(uplo, A, site), site);
}

FLAG_DEFINE(void, FLAG_Trmvsx) {
  trmvsx(scalar(alpha), triangle(uplo, trans, diag, A, site), x, scalar(beta), y, site);
}

FLAG_DEFINE(void, FLAG_Trsvsx) {
  trsvsx(scalar(alpha), triangle(uplo, trans, diag, A, site), x, scalar(beta), y, site);
}

FLAG_DEFINE_WITH_PLAN(void, FLAG_Gemm) {
  gemm(scalar(alpha), op(transa, A, site), op(transb, B, site), scalar(beta), general(C), plan, site);
}

FLAG_DEFINE_WITH_PLAN(void, FLAG_Syrk) {
  syrk(scalar(alpha), op(trans, A, site), scalar(beta), with_uplo(uplo, C, site), plan, site);
}

FLAG_DEFINE_WITH_PLAN(void, FLAG_Herk) {
  herk(scalar(alpha), op(trans, A, site), scalar(beta), with_uplo(uplo, C, site), plan, site);
}

FLAG_DEFINE_WITH_PLAN(void, FLAG_Trmm) {
  trmm(side_of(side, site), scalar(alpha), triangle(uplo, trans, diag, A, site), general(B), plan, site);
}

FLAG_DEFINE_WITH_PLAN(void, FLAG_Trsm) {
  trsm(side_of(side, site), scalar(alpha), triangle(uplo, trans, diag, A, site), general(B), plan, site);
}

FLAG_DEFINE(void, FLAG_Symm) {
  symm(side_of(side, site), scalar(alpha), with_uplo(uplo, A, site), general(B), scalar(beta), general(C), {}, site);
}

FLAG_DEFINE(void, FLAG_Hemm) {
  hemm(side_of(side, site), scalar(alpha), with_uplo(uplo, A, site), general(B), scalar(beta), general(C), {}, site);
}

FLAG_DEFINE(void, FLAG_Syr2k) {
  syr2k(scalar(alpha), op(trans, A, site), op(trans, B, site), scalar(beta), with_uplo(uplo, C, site), {}, site);
}

FLAG_DEFINE(void, FLAG_Her2k) {
  her2k(scalar(alpha), op(trans, A, site), op(trans, B, site), scalar(beta), with_uplo(uplo, C, site), {}, site);
}

FLAG_DEFINE(void, FLAG_Trmmsx) {
  trmmsx(side_of(side, site), scalar(alpha), triangle(uplo, trans, diag, A, site), B, scalar(beta), C, site);
}

FLAG_DEFINE(void, FLAG_Trsmsx) {
  trsmsx(side_of(side, site), scalar(alpha), triangle(uplo, trans, diag, A, site), B, scalar(beta), C, site);
}
