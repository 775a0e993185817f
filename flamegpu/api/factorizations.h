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

#ifdef __cplusplus
}
#endif

#endif
