/* What compat/flame/FLAME.h needs of the library: the calls for which libflame's meaning is not that of the FLAG_ name.
 * Each is the FLA_ call of the same name, but returns FLAG's codes. Programs use the FLA_ names. */
#ifndef FLAMEGPU_API_COMPAT_H
#define FLAMEGPU_API_COMPAT_H

#include <flamegpu/api/types.h>

#ifdef __cplusplus
extern "C" {
#endif

FLAG_API double FLAG_Flame_Clock(void);

/* An object owns its buffer, even an attached one, and keeps the strides that it was given. */
FLAG_API FLAG_Error FLAG_Flame_Obj_create_buffer(FLAG_Dim rs, FLAG_Dim cs, FLAG_Obj* obj);
FLAG_API FLAG_Error FLAG_Flame_Obj_attach_buffer(void* buffer, FLAG_Dim rs, FLAG_Dim cs, FLAG_Obj* obj);
FLAG_API FLAG_Error FLAG_Flame_Obj_free(FLAG_Obj* obj);
FLAG_API FLAG_Error FLAG_Flame_Obj_free_buffer(FLAG_Obj* obj);
FLAG_API FLAG_Error FLAG_Flame_Obj_free_without_buffer(FLAG_Obj* obj);
FLAG_API FLAG_Dim FLAG_Flame_Obj_row_stride(FLAG_Obj obj);
FLAG_API FLAG_Dim FLAG_Flame_Obj_col_stride(FLAG_Obj obj);

/* The numbers come from rand(). */
FLAG_API FLAG_Error FLAG_Flame_Random_matrix(FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Flame_Random_tri_matrix(FLAG_Uplo uplo, FLAG_Diag diag, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Flame_Random_symm_matrix(FLAG_Uplo uplo, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Flame_Random_herm_matrix(FLAG_Uplo uplo, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Flame_Random_spd_matrix(FLAG_Uplo uplo, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Flame_Random_unitary_matrix(FLAG_Obj A);

/* A result may be complex. The first three measure a complex number by its parts. */
FLAG_API double FLAG_Flame_Max_elemwise_diff(FLAG_Obj A, FLAG_Obj B);
FLAG_API FLAG_Error FLAG_Flame_Norm1(FLAG_Obj A, FLAG_Obj norm);
FLAG_API FLAG_Error FLAG_Flame_Norm_inf(FLAG_Obj A, FLAG_Obj norm);
FLAG_API FLAG_Error FLAG_Flame_Max_abs_value(FLAG_Obj A, FLAG_Obj amax);
FLAG_API FLAG_Error FLAG_Flame_Asum(FLAG_Obj x, FLAG_Obj asum_x);

FLAG_API FLAG_Error FLAG_Flame_Sqrt(FLAG_Obj alpha); /* leaves the imaginary part, and all if it fails */
FLAG_API FLAG_Error FLAG_Flame_Inv_scalc(FLAG_Conj conj, FLAG_Obj alpha, FLAG_Obj A); /* zero is an error */

/* Reflectors are Hermitian, and even a column that is already reduced is reflected. */
FLAG_API FLAG_Error FLAG_Flame_Househ2_UT(FLAG_Side side, FLAG_Obj chi_1, FLAG_Obj x2, FLAG_Obj tau);
FLAG_API FLAG_Error FLAG_Flame_QR_UT(FLAG_Obj A, FLAG_Obj T);
FLAG_API FLAG_Error FLAG_Flame_QR_UT_create_T(FLAG_Obj A, FLAG_Obj* T);

#ifdef __cplusplus
}
#endif

#endif
