/* libflame's computing calls on hierarchical objects. FLASH.h includes this. */
#ifndef FLAMEGPU_COMPAT_FLASH_ROUTINES_H
#define FLAMEGPU_COMPAT_FLASH_ROUTINES_H

/* ---- The calls that run at once. The build generates the queued ones in FLAME_names.h. ---- */

static inline double flash_max_diff(const char* file, int line, FLA_Obj A, FLA_Obj B) {
  const double largest = FLAME_CALL(FLAG_Flame_Max_elemwise_diff, FLASH_IN(A), FLASH_IN(B));
  return A.m == 0 || A.n == 0 ? -1 : largest;
}

#define FLASH_Random_matrix(H) FLASH_AT_ONCE(FLAG_Flame_Random_matrix(FLAG_Hier_gather(H, TRUE)))
#define FLASH_Random_spd_matrix(uplo, H) FLASH_AT_ONCE(FLAG_Flame_Random_spd_matrix(uplo, FLAG_Hier_gather(H, TRUE)))
#define FLASH_Set(alpha, H) FLASH_AT_ONCE(FLAG_Set(alpha, FLASH_OUT(H)))
#define FLASH_Obj_shift_diagonal(conj, sigma, H) FLASH_AT_ONCE(FLAG_Shift_diag(conj, sigma, FLASH_OUT(H)))
#define FLASH_Triangularize(uplo, diag, H) FLASH_AT_ONCE(FLAG_Triangularize(uplo, diag, FLASH_OUT(H)))
#define FLASH_Hermitianize(uplo, H) FLASH_AT_ONCE(FLAG_Hermitianize(uplo, FLASH_OUT(H)))
#define FLASH_Norm1(H, norm) FLA_Norm1(FLASH_IN(H), norm)
#define FLASH_Max_elemwise_diff(...) FLAME_FROM_HERE(flash_max_diff, __VA_ARGS__)

/* ---- QR. Each call works on a T of FLAG's layout, made from TW. ---- */

static inline FLA_Error flash_end_qr(const char* file, int line, FLA_Obj* T, FLAG_Error code) {
  if (T->slot != 0) FLAME_CALL(FLAG_Obj_free, T);
  return flame_result(FLAME_CALL(FLAG_Hier_end, code));
}

static inline FLAG_Error flash_begin_qr(const char* file, int line, FLA_Obj* A, FLA_Obj TW, FLA_Obj* T) {
  memset(T, 0, sizeof *T);
  *A = FLAME_CALL(FLAG_Hier_enqueue, FLAG_Hier_gather(*A, TRUE));
  return FLAME_CALL(FLAG_Hier_create_T, *A, FLAG_Hier_gather(TW, TRUE), T);
}

static inline FLA_Error flash_qr(const char* file, int line, FLA_Obj A, FLA_Obj TW) {
  FLA_Obj T;
  FLAG_Error code = flash_begin_qr(file, line, &A, TW, &T);
  if (code == 0) code = FLAME_CALL(FLAG_Flame_QR_UT, A, T);
  if (code == 0) code = FLAME_CALL(FLAG_Hier_store_T, T, TW);
  return flash_end_qr(file, line, &T, code);
}

static inline FLA_Error flash_qr_solve(const char* file, int line, FLA_Obj A, FLA_Obj TW, FLA_Obj B, FLA_Obj X) {
  FLA_Obj T;
  FLAG_Error code = flash_begin_qr(file, line, &A, TW, &T);
  if (code == 0) code = FLAME_CALL(FLAG_QR_UT_solve, A, T, FLASH_IN(B), FLASH_OUT(X));
  return flash_end_qr(file, line, &T, code);
}

static inline FLA_Error flash_apply_q(const char* file, int line, FLA_Side side, FLA_Trans trans, FLA_Direct direct,
                                      FLA_Store storev, FLA_Obj A, FLA_Obj TW, FLA_Obj W, FLA_Obj B) {
  FLA_Obj T;
  FLAG_Error code = flash_begin_qr(file, line, &A, TW, &T);
  if (code == 0) code = FLAME_CALL(FLAG_Apply_Q_UT, side, trans, direct, storev, A, T, flash_flat(W), FLASH_OUT(B));
  return flash_end_qr(file, line, &T, code);
}

static inline FLA_Error flash_create_for_qr(const char* file, int line, FLA_Obj F, dim_t depth, const dim_t* b_mn,
                                            FLA_Obj* A, FLA_Obj* TW) {
  const dim_t k = (dim_t)min(F.m, F.n);
  if (flash_square_from_flat(file, line, TRUE, FLA_NO_TRANSPOSE, F, depth, b_mn, A) != FLA_SUCCESS) return FLA_FAILURE;
  return flash_create_square(file, line, TRUE, FLAME_CALL(FLAG_Obj_datatype, F), k, k, depth, b_mn, TW);
}

/* One row of blocks, as wide as B. */
static inline FLA_Error flash_create_workspace(const char* file, int line, FLA_Obj TW, FLA_Obj B, FLA_Obj* W) {
  const dim_t block = (dim_t)max(1, min(TW.m, FLAG_Hier_extent(TW, FLA_TOP, 1)));
  return flash_create_square(file, line, TRUE, FLAME_CALL(FLAG_Obj_datatype, TW), block, (dim_t)B.n, 1, &block, W);
}

#define FLASH_QR_UT(...) FLAME_FROM_HERE(flash_qr, __VA_ARGS__)
#define FLASH_QR_UT_solve(...) FLAME_FROM_HERE(flash_qr_solve, __VA_ARGS__)
#define FLASH_QR_UT_create_hier_matrices(...) FLAME_FROM_HERE(flash_create_for_qr, __VA_ARGS__)
#define FLASH_Apply_Q_UT(...) FLAME_FROM_HERE(flash_apply_q, __VA_ARGS__)
#define FLASH_Apply_Q_UT_create_workspace(...) FLAME_FROM_HERE(flash_create_workspace, __VA_ARGS__)

#endif
