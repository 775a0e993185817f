/* Factorizations whose pivots reveal the rank. Part of FLAG.h.
 *
 * The pivots p have the form of FLAG_LU_piv's, and `rank` is an int 1 x 1 object. A negative tolerance stands for the
 * default one, which api/rank_revealing.hpp gives. */
#pragma once

/* P A Pᵀ = L Lᴴ or Uᴴ U, for a positive semidefinite A. It stops at a pivot that does not exceed the tolerance, and the
 * rest of the factor is zero. */
FLAG_API FLAG_Error FLAG_Chol_piv(FLAG_Uplo uplo, FLAG_Out A, FLAG_Out p, FLAG_Out rank, double tolerance);
FLAG_API FLAG_Error FLAG_Chol_piv_with_plan(FLAG_Uplo uplo, FLAG_Out A, FLAG_Out p, FLAG_Out rank, double tolerance,
                                            const char* plan);
/* A Pᵀ = Q R, for any shape, with A and T as FLAG_QR_UT leaves them. The rank is the number of leading elements on R's
 * diagonal whose modulus exceeds the tolerance. */
FLAG_API FLAG_Error FLAG_QR_piv(FLAG_Out A, FLAG_Out T, FLAG_Out p, FLAG_Out rank, double tolerance);
FLAG_API FLAG_Error FLAG_QR_piv_with_plan(FLAG_Out A, FLAG_Out T, FLAG_Out p, FLAG_Out rank, double tolerance,
                                          const char* plan);
