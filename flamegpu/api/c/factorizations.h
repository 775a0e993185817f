/* The C calls for inverses and solves, and for the factorizations other than Cholesky. <flamegpu/FLAG.h> includes it.
 */
#ifndef FLAMEGPU_API_FACTORIZATIONS_H
#define FLAMEGPU_API_FACTORIZATIONS_H

#include <flamegpu/api/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Inverses ---- */

FLAG_API FLAG_Error FLAG_Trinv(FLAG_Uplo uplo, FLAG_Diag diag, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Ttmm(FLAG_Uplo uplo, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_SPDinv(FLAG_Uplo uplo, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Trinv_with_plan(FLAG_Uplo uplo, FLAG_Diag diag, FLAG_Obj A, const char* plan);
FLAG_API FLAG_Error FLAG_Ttmm_with_plan(FLAG_Uplo uplo, FLAG_Obj A, const char* plan);
FLAG_API FLAG_Error FLAG_SPDinv_with_plan(FLAG_Uplo uplo, FLAG_Obj A, const char* plan);

/* ---- Solves, given the factors in A. X may be B itself. ---- */

FLAG_API FLAG_Error FLAG_Chol_solve(FLAG_Uplo uplo, FLAG_Obj A, FLAG_Obj B, FLAG_Obj X);
FLAG_API FLAG_Error FLAG_LU_nopiv_solve(FLAG_Obj A, FLAG_Obj B, FLAG_Obj X);

/* ---- LU with partial pivoting. Native pivots are ints: row i is swapped with row i + p[i]. ---- */

typedef int FLAG_Pivot_type;
enum { FLAG_NATIVE_PIVOTS = 700, FLAG_LAPACK_PIVOTS };

FLAG_API FLAG_Error FLAG_LU_piv(FLAG_Obj A, FLAG_Obj p);
FLAG_API FLAG_Error FLAG_LU_piv_with_plan(FLAG_Obj A, FLAG_Obj p, const char* plan);
FLAG_API FLAG_Error FLAG_LU_piv_solve(FLAG_Obj A, FLAG_Obj p, FLAG_Obj B, FLAG_Obj X);
FLAG_API FLAG_Error FLAG_Apply_pivots(FLAG_Side side, FLAG_Trans trans, FLAG_Obj p, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Shift_pivots_to(FLAG_Pivot_type ptype, FLAG_Obj p);
FLAG_API FLAG_Error FLAG_Form_perm_matrix(FLAG_Obj p, FLAG_Obj A);

/* ---- Householder QR in the UT form. factorizations.hpp describes T. ---- */

typedef int FLAG_Direct;
typedef int FLAG_Store;
enum { FLAG_FORWARD = 800, FLAG_BACKWARD };
enum { FLAG_COLUMNWISE = 900, FLAG_ROWWISE };

FLAG_API FLAG_Error FLAG_QR_UT(FLAG_Obj A, FLAG_Obj T);
FLAG_API FLAG_Error FLAG_QR_UT_with_plan(FLAG_Obj A, FLAG_Obj T, const char* plan);
FLAG_API FLAG_Error FLAG_QR_UT_create_T(FLAG_Obj A, FLAG_Obj* T);
FLAG_API FLAG_Error FLAG_QR_UT_solve(FLAG_Obj A, FLAG_Obj T, FLAG_Obj B, FLAG_Obj X);
/* Q may be A itself. */
FLAG_API FLAG_Error FLAG_QR_UT_form_Q(FLAG_Obj A, FLAG_Obj T, FLAG_Obj Q);
FLAG_API FLAG_Error FLAG_QR_UT_recover_tau(FLAG_Obj T, FLAG_Obj tau);
FLAG_API FLAG_Error FLAG_Househ2_UT(FLAG_Side side, FLAG_Obj chi_1, FLAG_Obj x2, FLAG_Obj tau);
FLAG_API FLAG_Error FLAG_Apply_H2_UT(FLAG_Side side, FLAG_Obj tau, FLAG_Obj u2, FLAG_Obj a1, FLAG_Obj A2);
FLAG_API FLAG_Error FLAG_Accum_T_UT(FLAG_Direct direct, FLAG_Store storev, FLAG_Obj A, FLAG_Obj tau, FLAG_Obj T);
/* W is not used, since the library finds its own workspace. */
FLAG_API FLAG_Error FLAG_Apply_Q_UT(FLAG_Side side, FLAG_Trans trans, FLAG_Direct direct, FLAG_Store storev, FLAG_Obj A,
                                    FLAG_Obj T, FLAG_Obj W, FLAG_Obj B);
FLAG_API FLAG_Error FLAG_Apply_Q_UT_create_workspace(FLAG_Obj T, FLAG_Obj B, FLAG_Obj* W);
FLAG_API FLAG_Error FLAG_Apply_Q_UT_create_workspace_side(FLAG_Side side, FLAG_Obj T, FLAG_Obj B, FLAG_Obj* W);

#ifdef __cplusplus
}
#endif

#endif
