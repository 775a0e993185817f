/* The calls whose meaning in libflame differs from that of the FLAG_ call of the same name. Part of FLAME.h.
 *
 * FLAG_Flame_X is libflame's FLA_X, but returns FLAG's codes. Programs use the FLA_ names. */
#pragma once

/* Waits for the device, and returns the time in seconds from about the first call. */
FLAG_API double FLAG_Flame_Clock(void);

/* ---- Objects. As in libflame, an object owns even an attached buffer, and keeps the strides that it was given. ----
 */

/* Gives an object new memory with the strides that libflame would choose for these. */
FLAG_API FLAG_Error FLAG_Flame_Obj_create_buffer(FLAG_Dim rs, FLAG_Dim cs, FLAG_Obj* obj);
/* Attaches a host array. On a GPU, the array becomes the object's mirror. */
FLAG_API FLAG_Error FLAG_Flame_Obj_attach_buffer(void* buffer, FLAG_Dim rs, FLAG_Dim cs, FLAG_Obj* obj);
/* Frees an object, and passes an attached array to free(). An object of all zeros is left alone. */
FLAG_API FLAG_Error FLAG_Flame_Obj_free(FLAG_Obj* obj);
/* Frees the buffer in the same way, and keeps the object. */
FLAG_API FLAG_Error FLAG_Flame_Obj_free_buffer(FLAG_Obj* obj);
/* Frees an object, and leaves its buffer to the program. On a GPU it fails if the program points to the object's own
 * buffer. */
FLAG_API FLAG_Error FLAG_Flame_Obj_free_without_buffer(FLAG_Obj* obj);
/* The row stride, which for a FLASH object counts blocks. */
FLAG_API FLAG_Dim FLAG_Flame_Obj_row_stride(FLAG_Obj obj);
/* The column stride, which for a FLASH object counts blocks. */
FLAG_API FLAG_Dim FLAG_Flame_Obj_col_stride(FLAG_Obj obj);

/* ---- Random matrices. They are libflame's, drawn from rand() on the host, and need a floating-point type. ---- */

/* The real and imaginary parts lie in [-1, 1]. */
FLAG_API FLAG_Error FLAG_Flame_Random_matrix(FLAG_Out A);
/* A diagonally dominant triangle, with zeros in the other one. */
FLAG_API FLAG_Error FLAG_Flame_Random_tri_matrix(FLAG_Uplo uplo, FLAG_Diag diag, FLAG_Out A);
/* A symmetric matrix, in both triangles. */
FLAG_API FLAG_Error FLAG_Flame_Random_symm_matrix(FLAG_Uplo uplo, FLAG_Out A);
/* A Hermitian matrix, in both triangles. */
FLAG_API FLAG_Error FLAG_Flame_Random_herm_matrix(FLAG_Uplo uplo, FLAG_Out A);
/* A Hermitian positive definite matrix, in the named triangle. */
FLAG_API FLAG_Error FLAG_Flame_Random_spd_matrix(FLAG_Uplo uplo, FLAG_Out A);
/* Orthonormal columns or, if A is wide, orthonormal rows. */
FLAG_API FLAG_Error FLAG_Flame_Random_unitary_matrix(FLAG_Out A);

/* ---- Norms and scalars. The 1 x 1 result of a norm may have a complex type. ---- */

/* Returns the largest real or imaginary part of A - B, in magnitude. */
FLAG_API double FLAG_Flame_Max_elemwise_diff(FLAG_In A, FLAG_In B);
/* The largest sum of |re| + |im| in a column. */
FLAG_API FLAG_Error FLAG_Flame_Norm1(FLAG_In A, FLAG_Out norm);
/* The largest sum of |re| + |im| in a row. */
FLAG_API FLAG_Error FLAG_Flame_Norm_inf(FLAG_In A, FLAG_Out norm);
/* The largest modulus. */
FLAG_API FLAG_Error FLAG_Flame_Max_abs_value(FLAG_In A, FLAG_Out amax);
/* The sum of |re| + |im|. */
FLAG_API FLAG_Error FLAG_Flame_Asum(FLAG_In x, FLAG_Out asum_x);
/* Takes the square root of the real part, and keeps the imaginary part. If it fails, alpha is unchanged. */
FLAG_API FLAG_Error FLAG_Flame_Sqrt(FLAG_Out alpha);
/* A := A / alpha. At FLA_FULL_ERROR_CHECKING, outside a scope, an alpha of 0 is an error. */
FLAG_API FLAG_Error FLAG_Flame_Inv_scalc(FLAG_Conj conj, FLAG_In alpha, FLAG_Out A);

/* ---- LAPACK's machine parameters, which the FLA_MACH_ constants name. ---- */

/* Sets the real 1 x 1 val to the parameter of its precision. */
FLAG_API FLAG_Error FLAG_Flame_Mach_params(int machval, FLAG_Out val);
/* These give it for float and for double. */
FLAG_API float FLAG_Flame_Mach_params_ops(int machval);
FLAG_API double FLAG_Flame_Mach_params_opd(int machval);

/* ---- QR. The reflectors are Hermitian, and even a column that is already reduced is reflected. ---- */

/* Finds one such reflector, as FLAG_Househ2_UT does. */
FLAG_API FLAG_Error FLAG_Flame_Househ2_UT(FLAG_Side side, FLAG_Out chi_1, FLAG_Out x2, FLAG_Out tau);
/* The same from the left and from the right, in the host's arrays. x2 has m_x2 elements, which are inc_x2 apart. */
FLAG_API FLAG_Error FLAG_Flame_Househ2_UT_l_ops(int m_x2, float* chi_1, float* x2, int inc_x2, float* tau);
FLAG_API FLAG_Error FLAG_Flame_Househ2_UT_l_opd(int m_x2, double* chi_1, double* x2, int inc_x2, double* tau);
FLAG_API FLAG_Error FLAG_Flame_Househ2_UT_l_opc(int m_x2, FLAG_Complex* chi_1, FLAG_Complex* x2, int inc_x2,
                                                FLAG_Complex* tau);
FLAG_API FLAG_Error FLAG_Flame_Househ2_UT_l_opz(int m_x2, FLAG_Double_complex* chi_1, FLAG_Double_complex* x2,
                                                int inc_x2, FLAG_Double_complex* tau);
FLAG_API FLAG_Error FLAG_Flame_Househ2_UT_r_ops(int m_x2, float* chi_1, float* x2, int inc_x2, float* tau);
FLAG_API FLAG_Error FLAG_Flame_Househ2_UT_r_opd(int m_x2, double* chi_1, double* x2, int inc_x2, double* tau);
FLAG_API FLAG_Error FLAG_Flame_Househ2_UT_r_opc(int m_x2, FLAG_Complex* chi_1, FLAG_Complex* x2, int inc_x2,
                                                FLAG_Complex* tau);
FLAG_API FLAG_Error FLAG_Flame_Househ2_UT_r_opz(int m_x2, FLAG_Double_complex* chi_1, FLAG_Double_complex* x2,
                                                int inc_x2, FLAG_Double_complex* tau);
/* A = Q R with such reflectors, as FLAG_QR_UT does. */
FLAG_API FLAG_Error FLAG_Flame_QR_UT(FLAG_Out A, FLAG_Out T);
/* Creates a T with libflame's height and with A's layout. */
FLAG_API FLAG_Error FLAG_Flame_QR_UT_create_T(FLAG_Obj A, FLAG_Obj* T);
