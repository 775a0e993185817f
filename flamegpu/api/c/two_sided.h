/* Reductions that transform a matrix from both sides, and the updates of one triangle that they need. Part of FLAG.h.
 */
#pragma once

/* ---- Loops that expose two or three diagonal blocks ----
 *
 * The blocks come out of the named quadrant, and their orders b1, b2 and b3 count from the part that is done. The first
 * must fit, and must not be empty. The others are as large as the quadrant allows. Cont_with then adds the first
 * `passed` of them to the opposite quadrant. */

/* clang-format off */
FLAG_API FLAG_Error FLAG_Repart_2x2_to_4x4(FLAG_Obj ATL, FLAG_Obj ATR, FLAG_Obj ABL, FLAG_Obj ABR,
                                           FLAG_Obj* A00, FLAG_Obj* A01, FLAG_Obj* A02, FLAG_Obj* A03,
                                           FLAG_Obj* A10, FLAG_Obj* A11, FLAG_Obj* A12, FLAG_Obj* A13,
                                           FLAG_Obj* A20, FLAG_Obj* A21, FLAG_Obj* A22, FLAG_Obj* A23,
                                           FLAG_Obj* A30, FLAG_Obj* A31, FLAG_Obj* A32, FLAG_Obj* A33,
                                           FLAG_Dim b1, FLAG_Dim b2, int passed, FLAG_Quadrant quadrant);
FLAG_API FLAG_Error FLAG_Cont_with_4x4_to_2x2(FLAG_Obj* ATL, FLAG_Obj* ATR, FLAG_Obj* ABL, FLAG_Obj* ABR,
                                              FLAG_Obj A00, FLAG_Obj A01, FLAG_Obj A02, FLAG_Obj A03,
                                              FLAG_Obj A10, FLAG_Obj A11, FLAG_Obj A12, FLAG_Obj A13,
                                              FLAG_Obj A20, FLAG_Obj A21, FLAG_Obj A22, FLAG_Obj A23,
                                              FLAG_Obj A30, FLAG_Obj A31, FLAG_Obj A32, FLAG_Obj A33,
                                              FLAG_Quadrant quadrant);
FLAG_API FLAG_Error FLAG_Repart_2x2_to_5x5(FLAG_Obj ATL, FLAG_Obj ATR, FLAG_Obj ABL, FLAG_Obj ABR,
                                           FLAG_Obj* A00, FLAG_Obj* A01, FLAG_Obj* A02, FLAG_Obj* A03, FLAG_Obj* A04,
                                           FLAG_Obj* A10, FLAG_Obj* A11, FLAG_Obj* A12, FLAG_Obj* A13, FLAG_Obj* A14,
                                           FLAG_Obj* A20, FLAG_Obj* A21, FLAG_Obj* A22, FLAG_Obj* A23, FLAG_Obj* A24,
                                           FLAG_Obj* A30, FLAG_Obj* A31, FLAG_Obj* A32, FLAG_Obj* A33, FLAG_Obj* A34,
                                           FLAG_Obj* A40, FLAG_Obj* A41, FLAG_Obj* A42, FLAG_Obj* A43, FLAG_Obj* A44,
                                           FLAG_Dim b1, FLAG_Dim b2, FLAG_Dim b3, int passed, FLAG_Quadrant quadrant);
FLAG_API FLAG_Error FLAG_Cont_with_5x5_to_2x2(FLAG_Obj* ATL, FLAG_Obj* ATR, FLAG_Obj* ABL, FLAG_Obj* ABR,
                                              FLAG_Obj A00, FLAG_Obj A01, FLAG_Obj A02, FLAG_Obj A03, FLAG_Obj A04,
                                              FLAG_Obj A10, FLAG_Obj A11, FLAG_Obj A12, FLAG_Obj A13, FLAG_Obj A14,
                                              FLAG_Obj A20, FLAG_Obj A21, FLAG_Obj A22, FLAG_Obj A23, FLAG_Obj A24,
                                              FLAG_Obj A30, FLAG_Obj A31, FLAG_Obj A32, FLAG_Obj A33, FLAG_Obj A34,
                                              FLAG_Obj A40, FLAG_Obj A41, FLAG_Obj A42, FLAG_Obj A43, FLAG_Obj A44,
                                              FLAG_Quadrant quadrant);
/* clang-format on */

/* ---- Updates of one triangle. The skew-symmetric ones leave its diagonal alone. ---- */

/* C := alpha op(A) op(B) + beta C */
FLAG_API FLAG_Error FLAG_Gemmt(FLAG_Uplo uplo, FLAG_Trans transa, FLAG_Trans transb, FLAG_In alpha, FLAG_In A,
                               FLAG_In B, FLAG_In beta, FLAG_Out C);
FLAG_API FLAG_Error FLAG_Gemmt_with_plan(FLAG_Uplo uplo, FLAG_Trans transa, FLAG_Trans transb, FLAG_In alpha, FLAG_In A,
                                         FLAG_In B, FLAG_In beta, FLAG_Out C, const char* plan);
/* A := A + alpha (x yᵀ - y xᵀ) */
FLAG_API FLAG_Error FLAG_Skr2(FLAG_Uplo uplo, FLAG_In alpha, FLAG_In x, FLAG_In y, FLAG_Out A);
/* C := alpha (op(A) op(B)ᵀ - op(B) op(A)ᵀ) + beta C */
FLAG_API FLAG_Error FLAG_Skr2k(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_In alpha, FLAG_In A, FLAG_In B, FLAG_In beta,
                               FLAG_Out C);

/* ---- Reduction of a Hermitian matrix to a real tridiagonal one. api/two_sided.hpp describes the result. ---- */

/* Qᴴ A Q = T. The vector t has one element fewer than A has rows. */
FLAG_API FLAG_Error FLAG_Tridiag(FLAG_Uplo uplo, FLAG_Out A, FLAG_Out t);
FLAG_API FLAG_Error FLAG_Tridiag_with_plan(FLAG_Uplo uplo, FLAG_Out A, FLAG_Out t, const char* plan);
/* Copies T's diagonal to the real vector d, and the one next to it to the real vector e. */
FLAG_API FLAG_Error FLAG_Tridiag_diagonals(FLAG_Uplo uplo, FLAG_In A, FLAG_Out d, FLAG_Out e);
/* Multiplies B by op(Q), from either side. */
FLAG_API FLAG_Error FLAG_Tridiag_apply_Q(FLAG_Side side, FLAG_Uplo uplo, FLAG_Trans trans, FLAG_In A, FLAG_In t,
                                         FLAG_Out B);
/* Writes the unitary factor to Q, which may be A itself. */
FLAG_API FLAG_Error FLAG_Tridiag_form_Q(FLAG_Uplo uplo, FLAG_In A, FLAG_In t, FLAG_Out Q);
