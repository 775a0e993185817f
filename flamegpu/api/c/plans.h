/* The calls that take a plan. Part of FLAG.h.
 *
 * Each computes what the call of the same name without _with_plan does, using the variants and block sizes that the
 * plan names, such as "var3:256/var2:32". A null plan is the default one, and a bad plan gives FLAG_ERROR_PLAN. */
#pragma once

FLAG_API FLAG_Error FLAG_Gemv_with_plan(FLAG_Trans trans, FLAG_In alpha, FLAG_In A, FLAG_In x, FLAG_In beta, FLAG_Out y,
                                        const char* plan);
FLAG_API FLAG_Error FLAG_Symv_with_plan(FLAG_Uplo uplo, FLAG_In alpha, FLAG_In A, FLAG_In x, FLAG_In beta, FLAG_Out y,
                                        const char* plan);
FLAG_API FLAG_Error FLAG_Hemv_with_plan(FLAG_Uplo uplo, FLAG_In alpha, FLAG_In A, FLAG_In x, FLAG_In beta, FLAG_Out y,
                                        const char* plan);
FLAG_API FLAG_Error FLAG_Gemm_with_plan(FLAG_Trans transa, FLAG_Trans transb, FLAG_In alpha, FLAG_In A, FLAG_In B,
                                        FLAG_In beta, FLAG_Out C, const char* plan);
FLAG_API FLAG_Error FLAG_Syrk_with_plan(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_In alpha, FLAG_In A, FLAG_In beta,
                                        FLAG_Out C, const char* plan);
FLAG_API FLAG_Error FLAG_Herk_with_plan(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_In alpha, FLAG_In A, FLAG_In beta,
                                        FLAG_Out C, const char* plan);
FLAG_API FLAG_Error FLAG_Trmm_with_plan(FLAG_Side side, FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_In alpha,
                                        FLAG_In A, FLAG_Out B, const char* plan);
FLAG_API FLAG_Error FLAG_Trsm_with_plan(FLAG_Side side, FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_In alpha,
                                        FLAG_In A, FLAG_Out B, const char* plan);
FLAG_API FLAG_Error FLAG_Chol_with_plan(FLAG_Uplo uplo, FLAG_Out A, const char* plan);
FLAG_API FLAG_Error FLAG_Trinv_with_plan(FLAG_Uplo uplo, FLAG_Diag diag, FLAG_Out A, const char* plan);
FLAG_API FLAG_Error FLAG_Ttmm_with_plan(FLAG_Uplo uplo, FLAG_Out A, const char* plan);
FLAG_API FLAG_Error FLAG_SPDinv_with_plan(FLAG_Uplo uplo, FLAG_Out A, const char* plan);
FLAG_API FLAG_Error FLAG_LU_nopiv_with_plan(FLAG_Out A, const char* plan);
FLAG_API FLAG_Error FLAG_LU_piv_with_plan(FLAG_Out A, FLAG_Out p, const char* plan);
FLAG_API FLAG_Error FLAG_QR_UT_with_plan(FLAG_Out A, FLAG_Out T, const char* plan);
