/* FLAME/C's calls that fill, measure and change matrices element by element. Part of FLAG.h.
 *
 * The operands of a call must conform in size, and share a type and a device. */
#pragma once

/* ---- Filling ---- */

/* Sets every element to alpha. */
FLAG_API FLAG_Error FLAG_Set(FLAG_In alpha, FLAG_Out A);
/* Sets one triangle to alpha, apart from the diagonal. */
FLAG_API FLAG_Error FLAG_Setr(FLAG_Uplo uplo, FLAG_In alpha, FLAG_Out A);
/* A := I */
FLAG_API FLAG_Error FLAG_Set_to_identity(FLAG_Out A);
/* Fills the other triangle of a square A with the transpose of the named one. */
FLAG_API FLAG_Error FLAG_Symmetrize(FLAG_Uplo uplo, FLAG_Out A);
/* Fills the other triangle of a square A with the adjoint of the named one, and makes the diagonal real. */
FLAG_API FLAG_Error FLAG_Hermitianize(FLAG_Uplo uplo, FLAG_Out A);
/* Fills the other triangle with zeros. `diag` keeps the diagonal, or sets it to ones or zeros. */
FLAG_API FLAG_Error FLAG_Triangularize(FLAG_Uplo uplo, FLAG_Diag diag, FLAG_Out A);

/* ---- Diagonals ---- */

/* Sets the diagonal to alpha. */
FLAG_API FLAG_Error FLAG_Set_diag(FLAG_In alpha, FLAG_Out A);
/* Adds sigma, or its conjugate, to the diagonal. */
FLAG_API FLAG_Error FLAG_Shift_diag(FLAG_Conj conj, FLAG_In sigma, FLAG_Out A);
/* Adds a number to the diagonal. `value` points to one of A's type, on the host. */
FLAG_API FLAG_Error FLAG_Add_to_diag(const void* value, FLAG_Out A);
/* Multiplies the diagonal by alpha, or by its conjugate. */
FLAG_API FLAG_Error FLAG_Scale_diag(FLAG_Conj conj, FLAG_In alpha, FLAG_Out A);
/* d := diag(A) */
FLAG_API FLAG_Error FLAG_Set_diagonal_vector(FLAG_In A, FLAG_Out d);
/* diag(A) := d */
FLAG_API FLAG_Error FLAG_Set_diagonal_matrix(FLAG_In d, FLAG_Out A);
/* A := diag(x) A, or A diag(x). `conj` applies to x. */
FLAG_API FLAG_Error FLAG_Apply_diag_matrix(FLAG_Side side, FLAG_Conj conj, FLAG_In x, FLAG_Out A);

/* ---- Changing elements ---- */

/* Replaces a 1 x 1 alpha by its square root. As a 1 x 1 Cholesky, it gives an `info` of 1 unless alpha is positive. */
FLAG_API FLAG_Error FLAG_Sqrt(FLAG_Out alpha);
/* Replaces each element by its modulus. */
FLAG_API FLAG_Error FLAG_Absolute_value(FLAG_Out A);
/* Replaces each element by the square of its modulus. */
FLAG_API FLAG_Error FLAG_Absolute_square(FLAG_Out A);
/* Conjugates each element. */
FLAG_API FLAG_Error FLAG_Conjugate(FLAG_Out A);
/* Conjugates the elements of one triangle. */
FLAG_API FLAG_Error FLAG_Conjugate_r(FLAG_Uplo uplo, FLAG_Out A);
/* Transposes a square A in place. */
FLAG_API FLAG_Error FLAG_Transpose(FLAG_Out A);
/* Replaces each element by its reciprocal, conjugated if `conj` says so. */
FLAG_API FLAG_Error FLAG_Invert(FLAG_Conj conj, FLAG_Out x);
/* x := -x */
FLAG_API FLAG_Error FLAG_Negate(FLAG_Out x);
/* gamma := gamma + alpha beta. It also takes ints. */
FLAG_API FLAG_Error FLAG_Mult_add(FLAG_In alpha, FLAG_In beta, FLAG_Out gamma);
/* Multiplies each element of B by the same element of op(A). */
FLAG_API FLAG_Error FLAG_Scal_elemwise(FLAG_Trans trans, FLAG_In A, FLAG_Out B);
/* Divides each element of B by the same element of op(A). */
FLAG_API FLAG_Error FLAG_Inv_scal_elemwise(FLAG_Trans trans, FLAG_In A, FLAG_Out B);
/* Copies the real parts of A into the real matrix R. */
FLAG_API FLAG_Error FLAG_Obj_extract_real_part(FLAG_In A, FLAG_Out R);
/* Copies the imaginary parts of A into the real matrix R. */
FLAG_API FLAG_Error FLAG_Obj_extract_imag_part(FLAG_In A, FLAG_Out R);
/* Sets the real parts of a complex A to alpha. A real A is left alone. */
FLAG_API FLAG_Error FLAG_Obj_set_real_part(FLAG_In alpha, FLAG_Out A);
/* Sets the imaginary parts of a complex A to alpha. A real A is left alone. */
FLAG_API FLAG_Error FLAG_Obj_set_imag_part(FLAG_In alpha, FLAG_Out A);

/* ---- Norms. The result is a real 1 x 1 object, which is NaN if any element is. ---- */

/* The largest sum of moduli in a column. */
FLAG_API FLAG_Error FLAG_Norm1(FLAG_In A, FLAG_Out norm);
/* The largest sum of moduli in a row. */
FLAG_API FLAG_Error FLAG_Norm_inf(FLAG_In A, FLAG_Out norm);
/* The Frobenius norm. */
FLAG_API FLAG_Error FLAG_Norm_frob(FLAG_In A, FLAG_Out norm);
/* The largest modulus. */
FLAG_API FLAG_Error FLAG_Max_abs_value(FLAG_In A, FLAG_Out amax);
/* Waits for the device, and returns the largest modulus in A - B. That is NaN after an error too. */
FLAG_API double FLAG_Max_elemwise_diff(FLAG_In A, FLAG_In B);

/* ---- Random matrices. A program gets the same sequence of them in every run. ---- */

/* The real and imaginary parts lie in [-1, 1). */
FLAG_API FLAG_Error FLAG_Random_matrix(FLAG_Out A);
/* A symmetric matrix, in both triangles. */
FLAG_API FLAG_Error FLAG_Random_symm_matrix(FLAG_Uplo uplo, FLAG_Out A);
/* A Hermitian matrix, in both triangles. */
FLAG_API FLAG_Error FLAG_Random_herm_matrix(FLAG_Uplo uplo, FLAG_Out A);
/* A Hermitian positive definite matrix, in both triangles. */
FLAG_API FLAG_Error FLAG_Random_spd_matrix(FLAG_Uplo uplo, FLAG_Out A);
/* A well-conditioned triangle, with zeros in the other one. */
FLAG_API FLAG_Error FLAG_Random_tri_matrix(FLAG_Uplo uplo, FLAG_Diag diag, FLAG_Out A);
/* Orthonormal columns or, if A is wide, orthonormal rows. */
FLAG_API FLAG_Error FLAG_Random_unitary_matrix(FLAG_Out A);
