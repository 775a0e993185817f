/* FLAME/C's BLAS. Part of FLAG.h.
 *
 * The operands of a call must conform in size, and share a type and a device. An output must not overlap an input. A
 * scalar is a constant or a 1 x 1 object, and a vector is a row or a column. With `uplo`, a call uses only that
 * triangle of its triangular, symmetric or Hermitian operand. */
#pragma once

/* ---- Level 1 ---- */

/* B := B + alpha A */
FLAG_API FLAG_Error FLAG_Axpy(FLAG_In alpha, FLAG_In A, FLAG_Out B);
/* B := B + alpha op(A) */
FLAG_API FLAG_Error FLAG_Axpyt(FLAG_Trans trans, FLAG_In alpha, FLAG_In A, FLAG_Out B);
/* B := B + alpha op(A), in one triangle of B. */
FLAG_API FLAG_Error FLAG_Axpyrt(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_In alpha, FLAG_In A, FLAG_Out B);
/* B := alpha0 alpha1 A + beta B */
FLAG_API FLAG_Error FLAG_Axpys(FLAG_In alpha0, FLAG_In alpha1, FLAG_In A, FLAG_In beta, FLAG_Out B);
/* B := A. The four Copy calls convert between any two types. */
FLAG_API FLAG_Error FLAG_Copy(FLAG_In A, FLAG_Out B);
/* B := op(A) */
FLAG_API FLAG_Error FLAG_Copyt(FLAG_Trans trans, FLAG_In A, FLAG_Out B);
/* B := A, in one triangle of B. */
FLAG_API FLAG_Error FLAG_Copyr(FLAG_Uplo uplo, FLAG_In A, FLAG_Out B);
/* B := op(A), in one triangle of B. */
FLAG_API FLAG_Error FLAG_Copyrt(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_In A, FLAG_Out B);
/* Exchanges the elements of A and B. */
FLAG_API FLAG_Error FLAG_Swap(FLAG_Out A, FLAG_Out B);
/* Exchanges the elements of op(A) and B. */
FLAG_API FLAG_Error FLAG_Swapt(FLAG_Trans trans, FLAG_Out A, FLAG_Out B);
/* A := alpha A */
FLAG_API FLAG_Error FLAG_Scal(FLAG_In alpha, FLAG_Out A);
/* A := alpha A, where `conj` applies to alpha. */
FLAG_API FLAG_Error FLAG_Scalc(FLAG_Conj conj, FLAG_In alpha, FLAG_Out A);
/* A := alpha A, in one triangle. */
FLAG_API FLAG_Error FLAG_Scalr(FLAG_Uplo uplo, FLAG_In alpha, FLAG_Out A);
/* A := A / alpha */
FLAG_API FLAG_Error FLAG_Inv_scal(FLAG_In alpha, FLAG_Out A);
/* A := A / alpha, where `conj` applies to alpha. */
FLAG_API FLAG_Error FLAG_Inv_scalc(FLAG_Conj conj, FLAG_In alpha, FLAG_Out A);
/* rho := xᵀ y */
FLAG_API FLAG_Error FLAG_Dot(FLAG_In x, FLAG_In y, FLAG_Out rho);
/* rho := xᵀ y, where `conj` applies to x. */
FLAG_API FLAG_Error FLAG_Dotc(FLAG_Conj conj, FLAG_In x, FLAG_In y, FLAG_Out rho);
/* rho := alpha xᵀ y + beta rho */
FLAG_API FLAG_Error FLAG_Dots(FLAG_In alpha, FLAG_In x, FLAG_In y, FLAG_In beta, FLAG_Out rho);
/* rho := alpha xᵀ y + beta rho, where `conj` applies to x. */
FLAG_API FLAG_Error FLAG_Dotcs(FLAG_Conj conj, FLAG_In alpha, FLAG_In x, FLAG_In y, FLAG_In beta, FLAG_Out rho);
/* rho := alpha xᵀ y + conj(alpha) yᵀ x + beta rho */
FLAG_API FLAG_Error FLAG_Dot2s(FLAG_In alpha, FLAG_In x, FLAG_In y, FLAG_In beta, FLAG_Out rho);
/* The same, with xᴴ and yᴴ if `conj` says so. */
FLAG_API FLAG_Error FLAG_Dot2cs(FLAG_Conj conj, FLAG_In alpha, FLAG_In x, FLAG_In y, FLAG_In beta, FLAG_Out rho);
/* Sets the 1 x 1 int `index` to the position, from 0, of the first element with the largest |re| + |im|. */
FLAG_API FLAG_Error FLAG_Amax(FLAG_In x, FLAG_Out index);
/* Sets the real 1 x 1 `asum_x` to the sum of |re| + |im|. */
FLAG_API FLAG_Error FLAG_Asum(FLAG_In x, FLAG_Out asum_x);
/* Sets the real 1 x 1 `norm_x` to the 2-norm of x. */
FLAG_API FLAG_Error FLAG_Nrm2(FLAG_In x, FLAG_Out norm_x);

/* ---- Level 2 ---- */

/* y := alpha op(A) x + beta y */
FLAG_API FLAG_Error FLAG_Gemv(FLAG_Trans trans, FLAG_In alpha, FLAG_In A, FLAG_In x, FLAG_In beta, FLAG_Out y);
/* The same, where `conjx` applies to x. */
FLAG_API FLAG_Error FLAG_Gemvc(FLAG_Trans trans, FLAG_Conj conjx, FLAG_In alpha, FLAG_In A, FLAG_In x, FLAG_In beta,
                               FLAG_Out y);
/* y := alpha A x + beta y, for a symmetric A. */
FLAG_API FLAG_Error FLAG_Symv(FLAG_Uplo uplo, FLAG_In alpha, FLAG_In A, FLAG_In x, FLAG_In beta, FLAG_Out y);
/* y := alpha A x + beta y, for a Hermitian A. */
FLAG_API FLAG_Error FLAG_Hemv(FLAG_Uplo uplo, FLAG_In alpha, FLAG_In A, FLAG_In x, FLAG_In beta, FLAG_Out y);
/* The same, where `conj` applies to A. */
FLAG_API FLAG_Error FLAG_Hemvc(FLAG_Uplo uplo, FLAG_Conj conj, FLAG_In alpha, FLAG_In A, FLAG_In x, FLAG_In beta,
                               FLAG_Out y);
/* A := A + alpha x yᵀ */
FLAG_API FLAG_Error FLAG_Ger(FLAG_In alpha, FLAG_In x, FLAG_In y, FLAG_Out A);
/* The same, where `conjx` and `conjy` apply to x and y. */
FLAG_API FLAG_Error FLAG_Gerc(FLAG_Conj conjx, FLAG_Conj conjy, FLAG_In alpha, FLAG_In x, FLAG_In y, FLAG_Out A);
/* A := A + alpha x xᵀ */
FLAG_API FLAG_Error FLAG_Syr(FLAG_Uplo uplo, FLAG_In alpha, FLAG_In x, FLAG_Out A);
/* A := A + alpha x xᴴ, for a real alpha. */
FLAG_API FLAG_Error FLAG_Her(FLAG_Uplo uplo, FLAG_In alpha, FLAG_In x, FLAG_Out A);
/* The same, where `conj` applies to x. */
FLAG_API FLAG_Error FLAG_Herc(FLAG_Uplo uplo, FLAG_Conj conj, FLAG_In alpha, FLAG_In x, FLAG_Out A);
/* A := A + alpha x yᵀ + alpha y xᵀ */
FLAG_API FLAG_Error FLAG_Syr2(FLAG_Uplo uplo, FLAG_In alpha, FLAG_In x, FLAG_In y, FLAG_Out A);
/* A := A + alpha x yᴴ + conj(alpha) y xᴴ */
FLAG_API FLAG_Error FLAG_Her2(FLAG_Uplo uplo, FLAG_In alpha, FLAG_In x, FLAG_In y, FLAG_Out A);
/* The same, where `conj` applies to x and y. */
FLAG_API FLAG_Error FLAG_Her2c(FLAG_Uplo uplo, FLAG_Conj conj, FLAG_In alpha, FLAG_In x, FLAG_In y, FLAG_Out A);
/* x := op(A) x, for a triangular A. */
FLAG_API FLAG_Error FLAG_Trmv(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_In A, FLAG_Out x);
/* x := op(A)⁻¹ x, for a triangular A. */
FLAG_API FLAG_Error FLAG_Trsv(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_In A, FLAG_Out x);
/* y := alpha op(A) x + beta y, for a triangular A. */
FLAG_API FLAG_Error FLAG_Trmvsx(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_In alpha, FLAG_In A, FLAG_In x,
                                FLAG_In beta, FLAG_Out y);
/* y := alpha op(A)⁻¹ x + beta y, for a triangular A. */
FLAG_API FLAG_Error FLAG_Trsvsx(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_In alpha, FLAG_In A, FLAG_In x,
                                FLAG_In beta, FLAG_Out y);

/* ---- Level 3. With FLAG_RIGHT as its `side`, a call multiplies B by A from the right. ---- */

/* C := alpha op(A) op(B) + beta C */
FLAG_API FLAG_Error FLAG_Gemm(FLAG_Trans transa, FLAG_Trans transb, FLAG_In alpha, FLAG_In A, FLAG_In B, FLAG_In beta,
                              FLAG_Out C);
/* C := alpha A B + beta C, for a symmetric A. */
FLAG_API FLAG_Error FLAG_Symm(FLAG_Side side, FLAG_Uplo uplo, FLAG_In alpha, FLAG_In A, FLAG_In B, FLAG_In beta,
                              FLAG_Out C);
/* C := alpha A B + beta C, for a Hermitian A. */
FLAG_API FLAG_Error FLAG_Hemm(FLAG_Side side, FLAG_Uplo uplo, FLAG_In alpha, FLAG_In A, FLAG_In B, FLAG_In beta,
                              FLAG_Out C);
/* C := alpha op(A) op(A)ᵀ + beta C */
FLAG_API FLAG_Error FLAG_Syrk(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_In alpha, FLAG_In A, FLAG_In beta, FLAG_Out C);
/* C := alpha op(A) op(A)ᴴ + beta C, for real scalars. */
FLAG_API FLAG_Error FLAG_Herk(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_In alpha, FLAG_In A, FLAG_In beta, FLAG_Out C);
/* C := alpha op(A) op(B)ᵀ + alpha op(B) op(A)ᵀ + beta C */
FLAG_API FLAG_Error FLAG_Syr2k(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_In alpha, FLAG_In A, FLAG_In B, FLAG_In beta,
                               FLAG_Out C);
/* C := alpha op(A) op(B)ᴴ + conj(alpha) op(B) op(A)ᴴ + beta C, for a real beta. */
FLAG_API FLAG_Error FLAG_Her2k(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_In alpha, FLAG_In A, FLAG_In B, FLAG_In beta,
                               FLAG_Out C);
/* B := alpha op(A) B, for a triangular A. */
FLAG_API FLAG_Error FLAG_Trmm(FLAG_Side side, FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_In alpha,
                              FLAG_In A, FLAG_Out B);
/* B := alpha op(A)⁻¹ B, for a triangular A. */
FLAG_API FLAG_Error FLAG_Trsm(FLAG_Side side, FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_In alpha,
                              FLAG_In A, FLAG_Out B);
/* C := alpha op(A) B + beta C, for a triangular A. */
FLAG_API FLAG_Error FLAG_Trmmsx(FLAG_Side side, FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_In alpha,
                                FLAG_In A, FLAG_In B, FLAG_In beta, FLAG_Out C);
/* C := alpha op(A)⁻¹ B + beta C, for a triangular A. */
FLAG_API FLAG_Error FLAG_Trsmsx(FLAG_Side side, FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_In alpha,
                                FLAG_In A, FLAG_In B, FLAG_In beta, FLAG_Out C);
