// The computational routines of the C API. Their options become properties of the views.
#include <flamegpu/c/entry.hpp>

#include <flamegpu/core/storage.hpp>

using namespace flag;
using namespace flag::c;

namespace {

std::atomic<std::uint64_t> next_seed = 1;

Side side_of(FLAG_Side side, const Site& site) {
  require_option("side", side, {FLAG_LEFT, FLAG_RIGHT}, site);
  return Side(side);
}

View triangle(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, const View& A, const Site& site) {
  require_option("diag", diag, {FLAG_UNIT_DIAG, FLAG_NONUNIT_DIAG}, site);
  const View stored = with_uplo(uplo, A, site);
  return with_trans(trans, diag == FLAG_UNIT_DIAG ? unit(stored) : stored, site);
}

void check_diag_to_set(FLAG_Diag diag, const Site& site) {
  require_option("diag", diag, {FLAG_UNIT_DIAG, FLAG_NONUNIT_DIAG, FLAG_ZERO_DIAG}, site);
}

void keep_triangle(FLAG_Uplo uplo, FLAG_Diag diag, const View& A, const Site& site) {
  check_diag_to_set(diag, site);
  triangularize(with_uplo(uplo, A, site), site);
  if (diag != FLAG_NONUNIT_DIAG) set_diagonal(diag == FLAG_UNIT_DIAG ? 1 : 0, A, site);
}

// FLAME code gives a scalar its value by copying a constant.
void copy_or_set(const View& A, const View& B, const Site& site) {
  if (core::storage_of(A, "A", site).type == Type::constant && B.length() == 1 && B.width() == 1) {
    set(A, B, site);
  } else {
    copy(A, B, site);
  }
}

}  // namespace

FLAG_Error FLAG_Set(FLAG_Obj alpha, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { set(scalar(alpha), general(A), site.in(nullptr, "A")); });
}

FLAG_Error FLAG_Set_diag(FLAG_Obj alpha, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { set_diagonal(scalar(alpha), A, site.in(nullptr, "A")); });
}

FLAG_Error FLAG_Set_to_identity(FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) {
    set(0, general(A), site.in(nullptr, "A"));
    set_diagonal(1, A, site.in(nullptr, "A"));
  });
}

FLAG_Error FLAG_Shift_diag(FLAG_Conj conj, FLAG_Obj sigma, FLAG_Obj A) {
  return enter(__func__,
               [&](const Site& site) { shift_diagonal(with_conj(conj, sigma, site), A, site.in(nullptr, "A")); });
}

FLAG_Error FLAG_Sqrt(FLAG_Obj alpha) {
  return enter(__func__, [&](const Site& site) { return square_root(alpha, site); });
}

FLAG_Error FLAG_Symmetrize(FLAG_Uplo uplo, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { symmetrize(with_uplo(uplo, A, site), site); });
}

FLAG_Error FLAG_Hermitianize(FLAG_Uplo uplo, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { hermitianize(with_uplo(uplo, A, site), site); });
}

FLAG_Error FLAG_Triangularize(FLAG_Uplo uplo, FLAG_Diag diag, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { keep_triangle(uplo, diag, A, site); });
}

FLAG_Error FLAG_Norm1(FLAG_Obj A, FLAG_Obj norm) {
  return enter(__func__, [&](const Site& site) { norm1(A, norm, site); });
}

FLAG_Error FLAG_Norm_inf(FLAG_Obj A, FLAG_Obj norm) {
  return enter(__func__, [&](const Site& site) { norm1(transpose(A), norm, site); });
}

FLAG_Error FLAG_Max_abs_value(FLAG_Obj A, FLAG_Obj amax) {
  return enter(__func__, [&](const Site& site) { max_abs(A, amax, site); });
}

double FLAG_Max_elemwise_diff(FLAG_Obj A, FLAG_Obj B) {
  return enter<double>(__func__, [&](const Site& site) {
    const Matrix difference = copy_of(B, site);
    axpy(-1, general(A), difference, site);
    return max_abs(difference, site);
  });
}

FLAG_Error FLAG_Random_matrix(FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) { randomize(A, Structure::general, next_seed++, site); });
}

FLAG_Error FLAG_Random_spd_matrix(FLAG_Uplo uplo, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) {
    randomize(with_uplo(uplo, A, site), Structure::positive_definite, next_seed++, site);
  });
}

FLAG_Error FLAG_Random_tri_matrix(FLAG_Uplo uplo, FLAG_Diag diag, FLAG_Obj A) {
  return enter(__func__, [&](const Site& site) {
    check_diag_to_set(diag, site);
    randomize(with_uplo(uplo, A, site), Structure::triangular, next_seed++, site);
    keep_triangle(uplo, diag, A, site);
  });
}

FLAG_Error FLAG_Axpy(FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj B) {
  return enter(__func__, [&](const Site& site) { axpy(scalar(alpha), general(A), general(B), site); });
}

FLAG_Error FLAG_Axpyt(FLAG_Trans trans, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj B) {
  return enter(__func__,
               [&](const Site& site) { axpy(scalar(alpha), with_trans(trans, general(A), site), general(B), site); });
}

FLAG_Error FLAG_Copy(FLAG_Obj A, FLAG_Obj B) {
  return enter(__func__, [&](const Site& site) { copy_or_set(general(A), general(B), site); });
}

FLAG_Error FLAG_Copyt(FLAG_Trans trans, FLAG_Obj A, FLAG_Obj B) {
  return enter(__func__, [&](const Site& site) { copy_or_set(with_trans(trans, general(A), site), general(B), site); });
}

FLAG_Error FLAG_Copyr(FLAG_Uplo uplo, FLAG_Obj A, FLAG_Obj B) {
  return enter(__func__, [&](const Site& site) { copy(general(A), with_uplo(uplo, B, site), site); });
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

FLAG_Error FLAG_Gemv(FLAG_Trans trans, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj x, FLAG_Obj beta, FLAG_Obj y) {
  return enter(__func__, [&](const Site& site) {
    gemv(scalar(alpha), with_trans(trans, general(A), site), x, scalar(beta), y, site);
  });
}

FLAG_Error FLAG_Gemvc(FLAG_Trans trans, FLAG_Conj conjx, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj x, FLAG_Obj beta,
                      FLAG_Obj y) {
  return enter(__func__, [&](const Site& site) {
    gemv(scalar(alpha), with_trans(trans, general(A), site), with_conj(conjx, x, site), scalar(beta), y, site);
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
