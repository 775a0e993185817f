/* FLAG's C API: FLAME/C with the prefix FLAG_. docs/api.md is its guide.
 *
 * Calls return FLAG_SUCCESS, a failed factorization's 1-based `info`, or a negative FLAG_ERROR_ code. An error goes to
 * the error handler first, and the default one prints it and exits. */
#ifndef FLAMEGPU_FLAG_H
#define FLAMEGPU_FLAG_H

#include <flamegpu/api/annotation.h>
#include <flamegpu/api/c/blocks.h>
#include <flamegpu/api/c/factorizations.h>
#include <flamegpu/api/c/quantized.h>
#include <flamegpu/api/c/solve.h>
#include <flamegpu/api/types.h>

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

struct FLAG_Backend;

/* ---- Lifetime, errors and back ends ---- */

FLAG_API FLAG_Error FLAG_Init(void);
FLAG_API FLAG_Error FLAG_Finalize(void);
FLAG_API FLAG_Bool FLAG_Initialized(void);
FLAG_API double FLAG_Clock(void); /* seconds; it does not wait for the device */

/* For a library that may or may not be first: `result` is whether it was, and only then does the second call act. */
FLAG_API FLAG_Error FLAG_Init_safe(FLAG_Bool* result);
FLAG_API FLAG_Error FLAG_Finalize_safe(FLAG_Bool result);
/* The level is kept, but every check is always made. Setters return the previous value. */
FLAG_API unsigned FLAG_Check_error_level(void);
FLAG_API unsigned FLAG_Check_error_level_set(unsigned level);
/* While it is on, FLAG_Finalize prints how many more objects there are than when it was turned on. */
FLAG_API FLAG_Bool FLAG_Memory_leak_counter_set(FLAG_Bool on);
FLAG_API void FLAG_Print_message(const char* message, const char* file, int line);
FLAG_API void FLAG_Abort(void);

/* If the handler returns, so does the call, with the code. Null restores the default. Returns the previous one. */
typedef void (*FLAG_Error_handler)(FLAG_Error code, const char* message);
FLAG_API FLAG_Error_handler FLAG_Set_error_handler(FLAG_Error_handler handler);

/* Where new objects go. */
FLAG_API FLAG_Error FLAG_Set_backend(const char* name);
FLAG_API FLAG_Error FLAG_Set_device(int index);
FLAG_API const char* FLAG_Backend_name(void);
FLAG_API FLAG_Error FLAG_Backend_register(const struct FLAG_Backend* table);
FLAG_API FLAG_Error FLAG_Set_threads(int count);
FLAG_API void* FLAG_Stream(void); /* the calling thread's on that device, such as a cudaStream_t */

/* Between these, calls return 0 and never wait. The outermost FLAG_End gives the `info` of what was factored. */
FLAG_API FLAG_Error FLAG_Begin(void);
FLAG_API FLAG_Error FLAG_End(void);

/* ---- Objects ---- */

FLAG_API extern FLAG_Obj FLAG_THREE, FLAG_TWO, FLAG_ONE, FLAG_ONE_HALF, FLAG_ZERO, FLAG_MINUS_ONE_HALF, FLAG_MINUS_ONE,
    FLAG_MINUS_TWO, FLAG_MINUS_THREE;
/* The value of these depends on the precision of the call. As in libflame, a _SQUARE one is a square root. */
FLAG_API extern FLAG_Obj FLAG_EPSILON, FLAG_SAFE_MIN, FLAG_SAFE_MIN_SQUARE, FLAG_SAFE_INV_MIN, FLAG_SAFE_INV_MIN_SQUARE,
    FLAG_UNDERFLOW_THRES, FLAG_OVERFLOW_THRES, FLAG_UNDERFLOW_SQUARE_THRES, FLAG_OVERFLOW_SQUARE_THRES;

FLAG_API FLAG_Error FLAG_Obj_create(FLAG_Datatype datatype, FLAG_Dim m, FLAG_Dim n, FLAG_Obj* obj);
FLAG_API FLAG_Error FLAG_Obj_create_conf_to(FLAG_Trans trans, FLAG_Obj old, FLAG_Obj* obj);
FLAG_API FLAG_Error FLAG_Obj_create_copy_of(FLAG_Trans trans, FLAG_Obj old, FLAG_Obj* obj);
FLAG_API FLAG_Error FLAG_Obj_create_constant(double real, FLAG_Obj* obj);
FLAG_API FLAG_Error FLAG_Obj_create_complex_constant(double real, double imag, FLAG_Obj* obj);
FLAG_API FLAG_Error FLAG_Obj_free(FLAG_Obj* obj);

/* An attached buffer stays the caller's. An object with a host buffer is on `cpu`, unless its back end is on the host.
 */
FLAG_API FLAG_Error FLAG_Obj_create_without_buffer(FLAG_Datatype datatype, FLAG_Dim m, FLAG_Dim n, FLAG_Obj* obj);
FLAG_API FLAG_Error FLAG_Obj_attach_buffer(void* buffer, FLAG_Dim rs, FLAG_Dim cs, FLAG_Obj* obj);
FLAG_API FLAG_Error FLAG_Obj_attach_device_buffer(void* buffer, FLAG_Dim rs, FLAG_Dim cs, FLAG_Obj* obj);
FLAG_API FLAG_Error FLAG_Obj_free_without_buffer(FLAG_Obj* obj);
/* New memory on the object's device, with exactly these strides. Two zeros give columns with no gaps. */
FLAG_API FLAG_Error FLAG_Obj_create_buffer(FLAG_Dim rs, FLAG_Dim cs, FLAG_Obj* obj);
FLAG_API FLAG_Error FLAG_Obj_free_buffer(FLAG_Obj* obj);

/* These give an object on a GPU a copy on the host, with the same strides. From then on, each call on it uploads its
 * view, downloads what it wrote, and waits. On the host they are FLAG_Obj_buffer_at_view and FLAG_Obj_attach_buffer. */
FLAG_API void* FLAG_Obj_mirror_at_view(FLAG_Obj obj);
FLAG_API FLAG_Error FLAG_Obj_attach_mirror(void* buffer, FLAG_Dim rs, FLAG_Dim cs, FLAG_Obj* obj);
/* FLAG_Obj_mirror_at_view, but for a constant its value in that type. */
FLAG_API void* FLAG_Obj_pointer(FLAG_Datatype datatype, FLAG_Obj obj);

FLAG_API FLAG_Datatype FLAG_Obj_datatype(FLAG_Obj obj);
FLAG_API FLAG_Datatype FLAG_Obj_datatype_proj_to_real(FLAG_Obj obj);
FLAG_API FLAG_Datatype FLAG_Obj_datatype_proj_to_complex(FLAG_Obj obj);
FLAG_API FLAG_Elemtype FLAG_Obj_elemtype(FLAG_Obj obj);
FLAG_API FLAG_Dim FLAG_Obj_datatype_size(FLAG_Datatype datatype);
FLAG_API FLAG_Dim FLAG_Obj_elem_size(FLAG_Obj obj);
FLAG_API FLAG_Dim FLAG_Obj_length(FLAG_Obj obj);
FLAG_API FLAG_Dim FLAG_Obj_width(FLAG_Obj obj);
FLAG_API FLAG_Dim FLAG_Obj_min_dim(FLAG_Obj obj);
FLAG_API FLAG_Dim FLAG_Obj_max_dim(FLAG_Obj obj);
FLAG_API FLAG_Dim FLAG_Obj_vector_dim(FLAG_Obj obj);
FLAG_API FLAG_Dim FLAG_Obj_vector_inc(FLAG_Obj obj);
FLAG_API FLAG_Dim FLAG_Obj_row_stride(FLAG_Obj obj);
FLAG_API FLAG_Dim FLAG_Obj_col_stride(FLAG_Obj obj);
FLAG_API FLAG_Dim FLAG_Obj_row_offset(FLAG_Obj obj);
FLAG_API FLAG_Dim FLAG_Obj_col_offset(FLAG_Obj obj);
FLAG_API void* FLAG_Obj_buffer_at_view(FLAG_Obj obj); /* in the device's memory */
FLAG_API FLAG_Obj FLAG_Obj_base(FLAG_Obj obj);        /* the view of all that `obj` was cut from */
FLAG_API FLAG_Dim FLAG_Obj_base_length(FLAG_Obj obj);
FLAG_API FLAG_Dim FLAG_Obj_base_width(FLAG_Obj obj);
FLAG_API void* FLAG_Obj_base_buffer(FLAG_Obj obj);
FLAG_API FLAG_Bool FLAG_Obj_buffer_is_null(FLAG_Obj obj);
FLAG_API void* FLAG_Submatrix_at(FLAG_Datatype datatype, void* buffer, FLAG_Dim i, FLAG_Dim j, FLAG_Dim rs,
                                 FLAG_Dim cs);
FLAG_API const char* FLAG_Obj_backend(FLAG_Obj obj);
FLAG_API FLAG_Bool FLAG_Obj_is_on_host(FLAG_Obj obj);
FLAG_API FLAG_Bool FLAG_Obj_is_int(FLAG_Obj obj);
FLAG_API FLAG_Bool FLAG_Obj_is_floating_point(FLAG_Obj obj);
FLAG_API FLAG_Bool FLAG_Obj_is_constant(FLAG_Obj obj);
FLAG_API FLAG_Bool FLAG_Obj_is_real(FLAG_Obj obj);
FLAG_API FLAG_Bool FLAG_Obj_is_complex(FLAG_Obj obj);
FLAG_API FLAG_Bool FLAG_Obj_is_single_precision(FLAG_Obj obj);
FLAG_API FLAG_Bool FLAG_Obj_is_double_precision(FLAG_Obj obj);
FLAG_API FLAG_Bool FLAG_Obj_is_scalar(FLAG_Obj obj);
FLAG_API FLAG_Bool FLAG_Obj_is_vector(FLAG_Obj obj);
FLAG_API FLAG_Bool FLAG_Obj_has_zero_dim(FLAG_Obj obj);
FLAG_API FLAG_Bool FLAG_Obj_is_conformal_to(FLAG_Trans trans, FLAG_Obj A, FLAG_Obj B);
FLAG_API FLAG_Bool FLAG_Obj_is(FLAG_Obj A, FLAG_Obj B); /* whether they are cut from one object */
/* These three wait for the device. */
FLAG_API FLAG_Bool FLAG_Obj_equals(FLAG_Obj A, FLAG_Obj B);
FLAG_API FLAG_Error FLAG_Obj_extract_complex_scalar(FLAG_Obj alpha, FLAG_Double_complex* value);
FLAG_API FLAG_Error FLAG_Obj_extract_real_scalar(FLAG_Obj alpha, double* value);

/* `format` is printf's, for one number; for complex elements it may take both parts. */
FLAG_API FLAG_Error FLAG_Obj_show(const char* before, FLAG_Obj A, const char* format, const char* after);
FLAG_API FLAG_Error FLAG_Obj_fshow(FILE* file, const char* before, FLAG_Obj A, const char* format, const char* after);
/* The same, with complex numbers and constants laid out as libflame has them. */
FLAG_API FLAG_Error FLAG_Obj_fshow_as_flame(FILE* file, const char* before, FLAG_Obj A, const char* format,
                                            const char* after);

/* ---- Transfers. The host array is column-major. After an _async call, leave it alone until FLAG_Sync. ---- */

FLAG_API FLAG_Error FLAG_Obj_upload(const void* host, FLAG_Dim ld, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Obj_download(FLAG_Obj A, void* host, FLAG_Dim ld);
FLAG_API FLAG_Error FLAG_Obj_upload_async(const void* host, FLAG_Dim ld, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Obj_download_async(FLAG_Obj A, void* host, FLAG_Dim ld);
FLAG_API FLAG_Error FLAG_Obj_transfer(FLAG_Obj from, FLAG_Obj to); /* between any two devices */
FLAG_API FLAG_Error FLAG_Sync(void);

/* Between an m x n host array with any strides and the block of A at (i, j). `trans` applies to the source. */
FLAG_API FLAG_Error FLAG_Copy_buffer_to_object(FLAG_Trans trans, FLAG_Dim m, FLAG_Dim n, const void* buffer,
                                               FLAG_Dim rs, FLAG_Dim cs, FLAG_Dim i, FLAG_Dim j, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Copy_object_to_buffer(FLAG_Trans trans, FLAG_Dim i, FLAG_Dim j, FLAG_Obj A, FLAG_Dim m,
                                               FLAG_Dim n, void* buffer, FLAG_Dim rs, FLAG_Dim cs);
FLAG_API FLAG_Error FLAG_Axpy_buffer_to_object(FLAG_Trans trans, FLAG_Obj alpha, FLAG_Dim m, FLAG_Dim n,
                                               const void* buffer, FLAG_Dim rs, FLAG_Dim cs, FLAG_Dim i, FLAG_Dim j,
                                               FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Axpy_object_to_buffer(FLAG_Trans trans, FLAG_Obj alpha, FLAG_Dim i, FLAG_Dim j, FLAG_Obj A,
                                               FLAG_Dim m, FLAG_Dim n, void* buffer, FLAG_Dim rs, FLAG_Dim cs);

/* ---- Views ---- */

/* clang-format off */
FLAG_API FLAG_Error FLAG_Part_2x2(FLAG_Obj A, FLAG_Obj* ATL, FLAG_Obj* ATR,
                                              FLAG_Obj* ABL, FLAG_Obj* ABR,
                                  FLAG_Dim mb, FLAG_Dim nb, FLAG_Quadrant quadrant);
FLAG_API FLAG_Error FLAG_Repart_2x2_to_3x3(FLAG_Obj ATL, FLAG_Obj ATR, FLAG_Obj* A00, FLAG_Obj* A01, FLAG_Obj* A02,
                                                                       FLAG_Obj* A10, FLAG_Obj* A11, FLAG_Obj* A12,
                                           FLAG_Obj ABL, FLAG_Obj ABR, FLAG_Obj* A20, FLAG_Obj* A21, FLAG_Obj* A22,
                                           FLAG_Dim mb, FLAG_Dim nb, FLAG_Quadrant quadrant);
FLAG_API FLAG_Error FLAG_Cont_with_3x3_to_2x2(FLAG_Obj* ATL, FLAG_Obj* ATR, FLAG_Obj A00, FLAG_Obj A01, FLAG_Obj A02,
                                                                            FLAG_Obj A10, FLAG_Obj A11, FLAG_Obj A12,
                                              FLAG_Obj* ABL, FLAG_Obj* ABR, FLAG_Obj A20, FLAG_Obj A21, FLAG_Obj A22,
                                              FLAG_Quadrant quadrant);
/* clang-format on */
FLAG_API FLAG_Error FLAG_Part_2x1(FLAG_Obj A, FLAG_Obj* AT, FLAG_Obj* AB, FLAG_Dim mb, FLAG_Side side);
FLAG_API FLAG_Error FLAG_Repart_2x1_to_3x1(FLAG_Obj AT, FLAG_Obj* A0, FLAG_Obj* A1, FLAG_Obj AB, FLAG_Obj* A2,
                                           FLAG_Dim mb, FLAG_Side side);
FLAG_API FLAG_Error FLAG_Cont_with_3x1_to_2x1(FLAG_Obj* AT, FLAG_Obj A0, FLAG_Obj A1, FLAG_Obj* AB, FLAG_Obj A2,
                                              FLAG_Side side);
FLAG_API FLAG_Error FLAG_Part_1x2(FLAG_Obj A, FLAG_Obj* AL, FLAG_Obj* AR, FLAG_Dim nb, FLAG_Side side);
FLAG_API FLAG_Error FLAG_Repart_1x2_to_1x3(FLAG_Obj AL, FLAG_Obj AR, FLAG_Obj* A0, FLAG_Obj* A1, FLAG_Obj* A2,
                                           FLAG_Dim nb, FLAG_Side side);
FLAG_API FLAG_Error FLAG_Cont_with_1x3_to_1x2(FLAG_Obj* AL, FLAG_Obj* AR, FLAG_Obj A0, FLAG_Obj A1, FLAG_Obj A2,
                                              FLAG_Side side);
FLAG_API FLAG_Error FLAG_Merge_2x2(FLAG_Obj ATL, FLAG_Obj ATR, FLAG_Obj ABL, FLAG_Obj ABR, FLAG_Obj* A);
FLAG_API FLAG_Error FLAG_Merge_2x1(FLAG_Obj AT, FLAG_Obj AB, FLAG_Obj* A);
FLAG_API FLAG_Error FLAG_Merge_1x2(FLAG_Obj AL, FLAG_Obj AR, FLAG_Obj* A);

/* ---- Utilities ---- */

FLAG_API FLAG_Error FLAG_Set(FLAG_Obj alpha, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Set_diag(FLAG_Obj alpha, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Set_to_identity(FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Shift_diag(FLAG_Conj conj, FLAG_Obj sigma, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Sqrt(FLAG_Obj alpha); /* the 1 x 1 Cholesky: `info` is 1 unless alpha is positive */
FLAG_API FLAG_Error FLAG_Symmetrize(FLAG_Uplo uplo, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Hermitianize(FLAG_Uplo uplo, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Triangularize(FLAG_Uplo uplo, FLAG_Diag diag, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Norm1(FLAG_Obj A, FLAG_Obj norm);
FLAG_API FLAG_Error FLAG_Norm_inf(FLAG_Obj A, FLAG_Obj norm);
FLAG_API FLAG_Error FLAG_Max_abs_value(FLAG_Obj A, FLAG_Obj amax);
FLAG_API double FLAG_Max_elemwise_diff(FLAG_Obj A, FLAG_Obj B); /* NaN if any element is, or after an error */
FLAG_API FLAG_Error FLAG_Random_matrix(FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Random_spd_matrix(FLAG_Uplo uplo, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Random_tri_matrix(FLAG_Uplo uplo, FLAG_Diag diag, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Setr(FLAG_Uplo uplo, FLAG_Obj alpha, FLAG_Obj A); /* leaves the diagonal */
FLAG_API FLAG_Error FLAG_Set_diagonal_vector(FLAG_Obj A, FLAG_Obj d);      /* d := diag(A) */
FLAG_API FLAG_Error FLAG_Set_diagonal_matrix(FLAG_Obj d, FLAG_Obj A);      /* diag(A) := d */
FLAG_API FLAG_Error FLAG_Scale_diag(FLAG_Conj conj, FLAG_Obj alpha, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Apply_diag_matrix(FLAG_Side side, FLAG_Conj conj, FLAG_Obj x, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Obj_extract_real_part(FLAG_Obj A, FLAG_Obj R);
FLAG_API FLAG_Error FLAG_Obj_extract_imag_part(FLAG_Obj A, FLAG_Obj R);
FLAG_API FLAG_Error FLAG_Obj_set_real_part(FLAG_Obj alpha, FLAG_Obj A); /* both leave a real A alone */
FLAG_API FLAG_Error FLAG_Obj_set_imag_part(FLAG_Obj alpha, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Absolute_value(FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Absolute_square(FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Conjugate(FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Conjugate_r(FLAG_Uplo uplo, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Transpose(FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Invert(FLAG_Conj conj, FLAG_Obj x);
FLAG_API FLAG_Error FLAG_Negate(FLAG_Obj x);
FLAG_API FLAG_Error FLAG_Mult_add(FLAG_Obj alpha, FLAG_Obj beta, FLAG_Obj gamma); /* gamma += alpha beta */
FLAG_API FLAG_Error FLAG_Scal_elemwise(FLAG_Trans trans, FLAG_Obj A, FLAG_Obj B);
FLAG_API FLAG_Error FLAG_Inv_scal_elemwise(FLAG_Trans trans, FLAG_Obj A, FLAG_Obj B);
FLAG_API FLAG_Error FLAG_Norm_frob(FLAG_Obj A, FLAG_Obj norm);
FLAG_API FLAG_Error FLAG_Random_symm_matrix(FLAG_Uplo uplo, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Random_herm_matrix(FLAG_Uplo uplo, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Random_unitary_matrix(FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Add_to_diag(const void* value, FLAG_Obj A); /* a number of A's type, on the host */

/* ---- Level 1 ---- */

FLAG_API FLAG_Error FLAG_Axpy(FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj B);
FLAG_API FLAG_Error FLAG_Axpyt(FLAG_Trans trans, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj B);
FLAG_API FLAG_Error FLAG_Copy(FLAG_Obj A, FLAG_Obj B);
FLAG_API FLAG_Error FLAG_Copyt(FLAG_Trans trans, FLAG_Obj A, FLAG_Obj B);
FLAG_API FLAG_Error FLAG_Copyr(FLAG_Uplo uplo, FLAG_Obj A, FLAG_Obj B);
FLAG_API FLAG_Error FLAG_Dot(FLAG_Obj x, FLAG_Obj y, FLAG_Obj rho);
FLAG_API FLAG_Error FLAG_Dotc(FLAG_Conj conj, FLAG_Obj x, FLAG_Obj y, FLAG_Obj rho);
FLAG_API FLAG_Error FLAG_Dots(FLAG_Obj alpha, FLAG_Obj x, FLAG_Obj y, FLAG_Obj beta, FLAG_Obj rho);
FLAG_API FLAG_Error FLAG_Dotcs(FLAG_Conj conj, FLAG_Obj alpha, FLAG_Obj x, FLAG_Obj y, FLAG_Obj beta, FLAG_Obj rho);
FLAG_API FLAG_Error FLAG_Scal(FLAG_Obj alpha, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Scalc(FLAG_Conj conj, FLAG_Obj alpha, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Inv_scal(FLAG_Obj alpha, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Inv_scalc(FLAG_Conj conj, FLAG_Obj alpha, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Amax(FLAG_Obj x, FLAG_Obj index);
FLAG_API FLAG_Error FLAG_Asum(FLAG_Obj x, FLAG_Obj asum_x);
FLAG_API FLAG_Error FLAG_Nrm2(FLAG_Obj x, FLAG_Obj norm_x);
FLAG_API FLAG_Error FLAG_Axpyrt(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj B);
FLAG_API FLAG_Error FLAG_Axpys(FLAG_Obj alpha0, FLAG_Obj alpha1, FLAG_Obj A, FLAG_Obj beta, FLAG_Obj B);
FLAG_API FLAG_Error FLAG_Copyrt(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Obj A, FLAG_Obj B);
FLAG_API FLAG_Error FLAG_Dot2s(FLAG_Obj alpha, FLAG_Obj x, FLAG_Obj y, FLAG_Obj beta, FLAG_Obj rho);
FLAG_API FLAG_Error FLAG_Dot2cs(FLAG_Conj conj, FLAG_Obj alpha, FLAG_Obj x, FLAG_Obj y, FLAG_Obj beta, FLAG_Obj rho);
FLAG_API FLAG_Error FLAG_Scalr(FLAG_Uplo uplo, FLAG_Obj alpha, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Swap(FLAG_Obj A, FLAG_Obj B);
FLAG_API FLAG_Error FLAG_Swapt(FLAG_Trans trans, FLAG_Obj A, FLAG_Obj B);

/* ---- Level 2 ---- */

FLAG_API FLAG_Error FLAG_Gemv(FLAG_Trans trans, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj x, FLAG_Obj beta, FLAG_Obj y);
FLAG_API FLAG_Error FLAG_Gemvc(FLAG_Trans trans, FLAG_Conj conjx, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj x, FLAG_Obj beta,
                               FLAG_Obj y);
FLAG_API FLAG_Error FLAG_Ger(FLAG_Obj alpha, FLAG_Obj x, FLAG_Obj y, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Gerc(FLAG_Conj conjx, FLAG_Conj conjy, FLAG_Obj alpha, FLAG_Obj x, FLAG_Obj y, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Syr(FLAG_Uplo uplo, FLAG_Obj alpha, FLAG_Obj x, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Her(FLAG_Uplo uplo, FLAG_Obj alpha, FLAG_Obj x, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Herc(FLAG_Uplo uplo, FLAG_Conj conj, FLAG_Obj alpha, FLAG_Obj x, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Trmv(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_Obj A, FLAG_Obj x);
FLAG_API FLAG_Error FLAG_Trsv(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_Obj A, FLAG_Obj x);
FLAG_API FLAG_Error FLAG_Symv(FLAG_Uplo uplo, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj x, FLAG_Obj beta, FLAG_Obj y);
FLAG_API FLAG_Error FLAG_Hemv(FLAG_Uplo uplo, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj x, FLAG_Obj beta, FLAG_Obj y);
FLAG_API FLAG_Error FLAG_Hemvc(FLAG_Uplo uplo, FLAG_Conj conj, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj x, FLAG_Obj beta,
                               FLAG_Obj y);
FLAG_API FLAG_Error FLAG_Syr2(FLAG_Uplo uplo, FLAG_Obj alpha, FLAG_Obj x, FLAG_Obj y, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Her2(FLAG_Uplo uplo, FLAG_Obj alpha, FLAG_Obj x, FLAG_Obj y, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Her2c(FLAG_Uplo uplo, FLAG_Conj conj, FLAG_Obj alpha, FLAG_Obj x, FLAG_Obj y, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Trmvsx(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_Obj alpha, FLAG_Obj A,
                                FLAG_Obj x, FLAG_Obj beta, FLAG_Obj y);
FLAG_API FLAG_Error FLAG_Trsvsx(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_Obj alpha, FLAG_Obj A,
                                FLAG_Obj x, FLAG_Obj beta, FLAG_Obj y);

/* ---- Level 3 and factorizations. A plan is text, such as "var3:256/var2:32"; null is the default. ---- */

FLAG_API FLAG_Error FLAG_Gemm(FLAG_Trans transa, FLAG_Trans transb, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj B,
                              FLAG_Obj beta, FLAG_Obj C);
FLAG_API FLAG_Error FLAG_Syrk(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj beta, FLAG_Obj C);
FLAG_API FLAG_Error FLAG_Herk(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj beta, FLAG_Obj C);
FLAG_API FLAG_Error FLAG_Trmm(FLAG_Side side, FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_Obj alpha,
                              FLAG_Obj A, FLAG_Obj B);
FLAG_API FLAG_Error FLAG_Trsm(FLAG_Side side, FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_Obj alpha,
                              FLAG_Obj A, FLAG_Obj B);
FLAG_API FLAG_Error FLAG_Symm(FLAG_Side side, FLAG_Uplo uplo, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj B, FLAG_Obj beta,
                              FLAG_Obj C);
FLAG_API FLAG_Error FLAG_Hemm(FLAG_Side side, FLAG_Uplo uplo, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj B, FLAG_Obj beta,
                              FLAG_Obj C);
FLAG_API FLAG_Error FLAG_Syr2k(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj B, FLAG_Obj beta,
                               FLAG_Obj C);
FLAG_API FLAG_Error FLAG_Her2k(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj B, FLAG_Obj beta,
                               FLAG_Obj C);
FLAG_API FLAG_Error FLAG_Trmmsx(FLAG_Side side, FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_Obj alpha,
                                FLAG_Obj A, FLAG_Obj B, FLAG_Obj beta, FLAG_Obj C);
FLAG_API FLAG_Error FLAG_Trsmsx(FLAG_Side side, FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag, FLAG_Obj alpha,
                                FLAG_Obj A, FLAG_Obj B, FLAG_Obj beta, FLAG_Obj C);
FLAG_API FLAG_Error FLAG_Chol(FLAG_Uplo uplo, FLAG_Obj A);
FLAG_API FLAG_Error FLAG_LU_nopiv(FLAG_Obj A);
FLAG_API FLAG_Error FLAG_Gemm_with_plan(FLAG_Trans transa, FLAG_Trans transb, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj B,
                                        FLAG_Obj beta, FLAG_Obj C, const char* plan);
FLAG_API FLAG_Error FLAG_Gemv_with_plan(FLAG_Trans trans, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj x, FLAG_Obj beta,
                                        FLAG_Obj y, const char* plan);
FLAG_API FLAG_Error FLAG_Symv_with_plan(FLAG_Uplo uplo, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj x, FLAG_Obj beta,
                                        FLAG_Obj y, const char* plan);
FLAG_API FLAG_Error FLAG_Hemv_with_plan(FLAG_Uplo uplo, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj x, FLAG_Obj beta,
                                        FLAG_Obj y, const char* plan);
FLAG_API FLAG_Error FLAG_Syrk_with_plan(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj beta,
                                        FLAG_Obj C, const char* plan);
FLAG_API FLAG_Error FLAG_Herk_with_plan(FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj beta,
                                        FLAG_Obj C, const char* plan);
FLAG_API FLAG_Error FLAG_Trmm_with_plan(FLAG_Side side, FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag,
                                        FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj B, const char* plan);
FLAG_API FLAG_Error FLAG_Trsm_with_plan(FLAG_Side side, FLAG_Uplo uplo, FLAG_Trans trans, FLAG_Diag diag,
                                        FLAG_Obj alpha, FLAG_Obj A, FLAG_Obj B, const char* plan);
FLAG_API FLAG_Error FLAG_Chol_with_plan(FLAG_Uplo uplo, FLAG_Obj A, const char* plan);
FLAG_API FLAG_Error FLAG_LU_nopiv_with_plan(FLAG_Obj A, const char* plan);

/* ---- For headers that wrap these calls ---- */

/* Gives the next call its caller's file and line. */
FLAG_API void FLAG_Called_from(const char* file, int line);
/* Copies between A and a strided host array of the stated type and size, and reports errors as `routine`'s. */
FLAG_API FLAG_Error FLAG_Obj_exchange(const char* routine, FLAG_Bool into_A, FLAG_Obj A, FLAG_Datatype datatype,
                                      FLAG_Dim m, FLAG_Dim n, void* host, FLAG_Dim rs, FLAG_Dim cs);

#ifdef __cplusplus
}
#endif

#ifndef FLAG_NO_CALL_MACROS
#include <flamegpu/api/call_macros.h>
#endif

#endif
