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

FLAG_DEFINE(void, FLAG_Axpy) { axpy(scalar(alpha), Unaliased(general(A), B, site), general(B), site); }
FLAG_DEFINE(void, FLAG_Axpyt) { axpy(scalar(alpha), Unaliased(op(trans, A), B, site), general(B), site); }

FLAG_DEFINE(void, FLAG_Copy) {
  if (!is_same_view(A, B, site)) copy_or_set(general(A), general(B), site);
}

FLAG_DEFINE(void, FLAG_Copyt) { copy_or_set(Unaliased(op(trans, A), B, site), general(B), site); }
FLAG_DEFINE(void, FLAG_Copyr) { convert(Unaliased(general(A), B, site), uplo(B), site); }
FLAG_DEFINE(void, FLAG_Dot) { dots(1, x, y, 0, rho, site); }
FLAG_DEFINE(void, FLAG_Dotc) { dots(1, conj(x), y, 0, rho, site); }
FLAG_DEFINE(void, FLAG_Dots) { dots(scalar(alpha), x, y, scalar(beta), rho, site); }
FLAG_DEFINE(void, FLAG_Dotcs) { dots(scalar(alpha), conj(x), y, scalar(beta), rho, site); }
FLAG_DEFINE(void, FLAG_Scal) { scal(scalar(alpha), general(A), site.in(nullptr, "A")); }
FLAG_DEFINE(void, FLAG_Scalc) { scal(conj(alpha), general(A), site.in(nullptr, "A")); }
FLAG_DEFINE(void, FLAG_Inv_scal) { inv_scal(scalar(alpha), general(A), site.in(nullptr, "A")); }
FLAG_DEFINE(void, FLAG_Inv_scalc) { inv_scal(conj(alpha), general(A), site.in(nullptr, "A")); }
FLAG_DEFINE(void, FLAG_Amax) { amax(x, index, site); }
FLAG_DEFINE(void, FLAG_Asum) { asum(x, asum_x, site); }
FLAG_DEFINE(void, FLAG_Nrm2) { nrm2(x, norm_x, site); }
FLAG_DEFINE(void, FLAG_Axpyrt) { axpy(scalar(alpha), trans(Unaliased(general(A), B, site)), uplo(B), site); }

FLAG_DEFINE(void, FLAG_Axpys) {
  const Matrix scaled = copy_of(A, site);
  scal(scalar(alpha1), scaled, site.in(nullptr, "A"));
  axpby(scalar(alpha0), scaled, scalar(beta), B, site);
}

FLAG_DEFINE(void, FLAG_Copyrt) { convert(trans(Unaliased(general(A), B, site)), uplo(B), site); }
FLAG_DEFINE(void, FLAG_Dot2s) { dot2s(scalar(alpha), x, y, scalar(beta), rho, site); }
FLAG_DEFINE(void, FLAG_Dot2cs) { (conj.conjugates() ? dot2cs : dot2s)(scalar(alpha), x, y, scalar(beta), rho, site); }
FLAG_DEFINE(void, FLAG_Scalr) { scal(scalar(alpha), uplo(A), site.in(nullptr, "A")); }

FLAG_DEFINE(void, FLAG_Swap) {
  if (!is_same_view(A, B, site)) swap_elements(A, B, site);
}

FLAG_DEFINE(void, FLAG_Swapt) { swap_elements(op(trans, A), B, site); }

FLAG_DEFINE_WITH_PLAN(void, FLAG_Gemv) { gemv(scalar(alpha), op(trans, A), x, scalar(beta), y, plan, site); }
FLAG_DEFINE(void, FLAG_Gemvc) { gemv(scalar(alpha), op(trans, A), conjx(x), scalar(beta), y, {}, site); }
FLAG_DEFINE(void, FLAG_Ger) { ger(scalar(alpha), x, y, general(A), site); }
FLAG_DEFINE(void, FLAG_Gerc) { ger(scalar(alpha), conjx(x), conjy(y), general(A), site); }
FLAG_DEFINE(void, FLAG_Syr) { syr(scalar(alpha), x, uplo(A), site); }
FLAG_DEFINE(void, FLAG_Her) { her(scalar(alpha), x, uplo(A), site); }
FLAG_DEFINE(void, FLAG_Herc) { her(scalar(alpha), conj(x), uplo(A), site); }
FLAG_DEFINE(void, FLAG_Trmv) { trmv(trans(diag(uplo(A))), x, site); }
FLAG_DEFINE(void, FLAG_Trsv) { trsv(trans(diag(uplo(A))), x, site); }
FLAG_DEFINE_WITH_PLAN(void, FLAG_Symv) { symv(scalar(alpha), uplo(A), x, scalar(beta), y, plan, site); }
FLAG_DEFINE_WITH_PLAN(void, FLAG_Hemv) { hemv(scalar(alpha), uplo(A), x, scalar(beta), y, plan, site); }
FLAG_DEFINE(void, FLAG_Hemvc) { hemv(scalar(alpha), uplo(conj(A)), x, scalar(beta), y, {}, site); }
FLAG_DEFINE(void, FLAG_Syr2) { syr2(scalar(alpha), x, y, uplo(A), site); }
FLAG_DEFINE(void, FLAG_Her2) { her2(scalar(alpha), x, y, uplo(A), site); }
FLAG_DEFINE(void, FLAG_Her2c) { her2(scalar(alpha), conj(x), conj(y), uplo(A), site); }
FLAG_DEFINE(void, FLAG_Trmvsx) { trmvsx(scalar(alpha), trans(diag(uplo(A))), x, scalar(beta), y, site); }
FLAG_DEFINE(void, FLAG_Trsvsx) { trsvsx(scalar(alpha), trans(diag(uplo(A))), x, scalar(beta), y, site); }

FLAG_DEFINE_WITH_PLAN(void, FLAG_Gemm) {
  gemm(scalar(alpha), op(transa, A), op(transb, B), scalar(beta), general(C), plan, site);
}

FLAG_DEFINE_WITH_PLAN(void, FLAG_Syrk) { syrk(scalar(alpha), op(trans, A), scalar(beta), uplo(C), plan, site); }
FLAG_DEFINE_WITH_PLAN(void, FLAG_Herk) { herk(scalar(alpha), op(trans, A), scalar(beta), uplo(C), plan, site); }
FLAG_DEFINE_WITH_PLAN(void, FLAG_Trmm) { trmm(side(), scalar(alpha), trans(diag(uplo(A))), general(B), plan, site); }
FLAG_DEFINE_WITH_PLAN(void, FLAG_Trsm) { trsm(side(), scalar(alpha), trans(diag(uplo(A))), general(B), plan, site); }
FLAG_DEFINE(void, FLAG_Symm) { symm(side(), scalar(alpha), uplo(A), general(B), scalar(beta), general(C), {}, site); }
FLAG_DEFINE(void, FLAG_Hemm) { hemm(side(), scalar(alpha), uplo(A), general(B), scalar(beta), general(C), {}, site); }
FLAG_DEFINE(void, FLAG_Syr2k) { syr2k(scalar(alpha), op(trans, A), op(trans, B), scalar(beta), uplo(C), {}, site); }
FLAG_DEFINE(void, FLAG_Her2k) { her2k(scalar(alpha), op(trans, A), op(trans, B), scalar(beta), uplo(C), {}, site); }
FLAG_DEFINE(void, FLAG_Trmmsx) { trmmsx(side(), scalar(alpha), trans(diag(uplo(A))), B, scalar(beta), C, site); }
FLAG_DEFINE(void, FLAG_Trsmsx) { trsmsx(side(), scalar(alpha), trans(diag(uplo(A))), B, scalar(beta), C, site); }
