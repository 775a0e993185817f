/* FLAME/C over FLAG, so that libflame's programs run on any back end by recompiling. docs/compat.md is its guide.
 * Every FLA_ name is a macro or a type, so a call that is not here fails to link. */
#ifndef FLAMEGPU_COMPAT_FLAME_H
#define FLAMEGPU_COMPAT_FLAME_H

#include <flamegpu/FLAG.h>
#include <compat/flame/FLAME_functions.h>

/* libflame's header brings these in, and drivers rely on that for their clocks and files. */
#include <fcntl.h>
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>
#if __has_include(<omp.h>)
#include <omp.h>
#endif

/* libflame declares the BLAS, and C before C23 would take an undeclared function's result for an int. With no list of
 * parameters, these agree with a program's own declarations, however it spells them. */
#if !defined(__cplusplus) && __STDC_VERSION__ <= 201710L
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wstrict-prototypes"
float sdot_(), sasum_(), scasum_(), snrm2_(), scnrm2_();
double ddot_(), dasum_(), dzasum_(), dnrm2_(), dznrm2_();
#pragma GCC diagnostic pop
#endif

/* ---- Types and values ---- */

typedef unsigned long dim_t;
typedef FLAG_Obj FLA_Obj;
typedef FLAG_Complex scomplex;
typedef FLAG_Double_complex dcomplex;
typedef int FLA_Error, FLA_Bool, FLA_Datatype, FLA_Elemtype, FLA_Quadrant, FLA_Side, FLA_Uplo, FLA_Trans, FLA_Conj,
    FLA_Diag, FLA_Pivot_type, FLA_Direct, FLA_Store;

#ifndef TRUE
#define TRUE 1
#endif
#ifndef FALSE
#define FALSE 0
#endif
#ifndef min
#define min(x, y) ((x) < (y) ? (x) : (y))
#endif
#ifndef max
#define max(x, y) ((x) > (y) ? (x) : (y))
#endif
#ifndef dabs
#define dabs(x) ((x) < 0 ? -(x) : (x))
#endif

#define FLA_SUCCESS (-1)
#define FLA_FAILURE (-2)
#define FLA_TL FLAG_TL
#define FLA_TR FLAG_TR
#define FLA_BL FLAG_BL
#define FLA_BR FLAG_BR
#define FLA_FLOAT FLAG_FLOAT
#define FLA_DOUBLE FLAG_DOUBLE
#define FLA_COMPLEX FLAG_COMPLEX
#define FLA_DOUBLE_COMPLEX FLAG_DOUBLE_COMPLEX
#define FLA_INT FLAG_INT
#define FLA_CONSTANT FLAG_CONSTANT
#define FLA_MATRIX FLAG_MATRIX
#define FLA_SCALAR FLAG_SCALAR
#define FLA_TOP FLAG_TOP
#define FLA_BOTTOM FLAG_BOTTOM
#define FLA_LEFT FLAG_LEFT
#define FLA_RIGHT FLAG_RIGHT
#define FLA_LOWER_TRIANGULAR FLAG_LOWER_TRIANGULAR
#define FLA_UPPER_TRIANGULAR FLAG_UPPER_TRIANGULAR
#define FLA_ZERO_MATRIX FLAG_ZERO_MATRIX
#define FLA_FULL_MATRIX FLAG_FULL_MATRIX
#define FLA_NO_TRANSPOSE FLAG_NO_TRANSPOSE
#define FLA_TRANSPOSE FLAG_TRANSPOSE
#define FLA_CONJ_TRANSPOSE FLAG_CONJ_TRANSPOSE
#define FLA_CONJ_NO_TRANSPOSE FLAG_CONJ_NO_TRANSPOSE
#define FLA_NO_CONJUGATE FLAG_NO_CONJUGATE
#define FLA_CONJUGATE FLAG_CONJUGATE
#define FLA_UNIT_DIAG FLAG_UNIT_DIAG
#define FLA_NONUNIT_DIAG FLAG_NONUNIT_DIAG
#define FLA_ZERO_DIAG FLAG_ZERO_DIAG
#define FLA_NATIVE_PIVOTS FLAG_NATIVE_PIVOTS
#define FLA_LAPACK_PIVOTS FLAG_LAPACK_PIVOTS
#define FLA_FORWARD FLAG_FORWARD
#define FLA_BACKWARD FLAG_BACKWARD
#define FLA_COLUMNWISE FLAG_COLUMNWISE
#define FLA_ROWWISE FLAG_ROWWISE
#define FLA_NO_ERROR_CHECKING FLAG_NO_ERROR_CHECKING
#define FLA_MIN_ERROR_CHECKING FLAG_MIN_ERROR_CHECKING
#define FLA_FULL_ERROR_CHECKING FLAG_FULL_ERROR_CHECKING
#define FLA_THREE FLAG_THREE
#define FLA_TWO FLAG_TWO
#define FLA_ONE FLAG_ONE
#define FLA_ONE_HALF FLAG_ONE_HALF
#define FLA_ZERO FLAG_ZERO
#define FLA_MINUS_ONE_HALF FLAG_MINUS_ONE_HALF
#define FLA_MINUS_ONE FLAG_MINUS_ONE
#define FLA_MINUS_TWO FLAG_MINUS_TWO
#define FLA_MINUS_THREE FLAG_MINUS_THREE
#define FLA_EPSILON FLAG_EPSILON
#define FLA_SAFE_MIN FLAG_SAFE_MIN
#define FLA_SAFE_MIN_SQUARE FLAG_SAFE_MIN_SQUARE
#define FLA_SAFE_INV_MIN FLAG_SAFE_INV_MIN
#define FLA_SAFE_INV_MIN_SQUARE FLAG_SAFE_INV_MIN_SQUARE
#define FLA_UNDERFLOW_THRES FLAG_UNDERFLOW_THRES
#define FLA_OVERFLOW_THRES FLAG_OVERFLOW_THRES
#define FLA_UNDERFLOW_SQUARE_THRES FLAG_UNDERFLOW_SQUARE_THRES
#define FLA_OVERFLOW_SQUARE_THRES FLAG_OVERFLOW_SQUARE_THRES

/* A failed factorization gives the index of its pivot, from 0. */
static inline FLA_Error flame_result(FLAG_Error code) { return code >= 0 ? code - 1 : FLA_FAILURE; }

static inline FLA_Error flame_success_or_failure(FLAG_Error code) { return code == 0 ? FLA_SUCCESS : FLA_FAILURE; }

/* These pass the caller's file and line on: the first from a macro, and the others through a function. */
#define FLAME_HERE(call) (FLAG_Called_from(__FILE__, __LINE__), call)
#define FLAME_FROM_HERE(function, ...) function(__FILE__, __LINE__, __VA_ARGS__)
#define FLAME_CALL(function, ...) (FLAG_Called_from(file, line), (function)(__VA_ARGS__))

/* A call that has a version of its own for libflame's meaning. */
#define FLAME_OWN(name, ...) flame_result(FLAME_HERE(FLAG_Flame_##name(__VA_ARGS__)))

/* ---- Lifetime ---- */

static inline void flame_init_safe(FLA_Error* result) {
  FLAG_Bool first = 0;
  FLAG_Init_safe(&first);
  *result = first ? FLA_SUCCESS : FLA_FAILURE;
}

#define FLA_Init() ((void)FLAG_Init())
#define FLA_Finalize() ((void)FLAG_Finalize_safe(FLAG_Initialized()))
#define FLA_Init_safe flame_init_safe
#define FLA_Finalize_safe(result) ((void)FLAG_Finalize_safe((result) == FLA_SUCCESS))
#define FLA_Clock FLAG_Flame_Clock
#define FLA_Initialized FLAG_Initialized
#define FLA_Check_error_level FLAG_Check_error_level
#define FLA_Check_error_level_set FLAG_Check_error_level_set
#define FLA_Memory_leak_counter_set FLAG_Memory_leak_counter_set
#define FLA_Print_message FLAG_Print_message
#define FLA_Abort FLAG_Abort

/* ---- Objects. Programs index their buffers, so these are never padded, and pointers are the host's. ---- */

#define FLAME_SEVENTH(a, b, c, d, e, f, chosen, ...) chosen

static inline FLA_Error flame_create(const char* file, int line, FLA_Datatype datatype, dim_t m, dim_t n, dim_t rs,
                                     dim_t cs, FLA_Obj* obj) {
  if (FLAME_CALL(FLAG_Obj_create_without_buffer, datatype, (FLAG_Dim)m, (FLAG_Dim)n, obj) != 0) return FLA_FAILURE;
  if (FLAME_CALL(FLAG_Flame_Obj_create_buffer, (FLAG_Dim)rs, (FLAG_Dim)cs, obj) == 0) return FLA_SUCCESS;
  FLAME_CALL(FLAG_Obj_free, obj);
  return FLA_FAILURE;
}

static inline FLA_Bool flame_turns(FLA_Trans trans) { return trans == FLA_TRANSPOSE || trans == FLA_CONJ_TRANSPOSE; }

static inline FLA_Error flame_create_like(const char* file, int line, FLA_Bool copying, FLA_Trans trans, FLA_Obj old,
                                          FLA_Obj* obj) {
  const FLA_Datatype datatype = FLAME_CALL(FLAG_Obj_datatype, old);
  const FLA_Bool turned = flame_turns(trans);
  const dim_t m = (dim_t)(turned ? old.n : old.m), n = (dim_t)(turned ? old.m : old.n);
  /* The layout is the old one's, with no gaps. */
  const FLA_Bool by_columns = FLAME_CALL(FLAG_Flame_Obj_row_stride, old) == 1;
  const FLA_Bool by_rows = !by_columns && FLAME_CALL(FLAG_Flame_Obj_col_stride, old) == 1;
  const dim_t rs = by_rows ? max(n, 1) : 1, cs = by_rows ? 1 : max(m, 1);
  const FLA_Error result = flame_create(file, line, datatype, m, n, rs, cs, obj);
  return copying && result == FLA_SUCCESS ? flame_result(FLAME_CALL(FLAG_Copyt, trans, old, *obj)) : result;
}

#define FLAME_CREATE(...) flame_create(__FILE__, __LINE__, __VA_ARGS__)
#define FLAME_CREATE_OLD(datatype, m, n, obj) FLAME_CREATE(datatype, m, n, 0, 0, obj)
#define FLAME_ATTACH(...) FLAME_OWN(Obj_attach_buffer, __VA_ARGS__)
#define FLAME_ATTACH_OLD(buffer, ldim, obj) FLAME_ATTACH(buffer, 1, ldim, obj)

/* The number of arguments tells today's form from the older one, which has no strides. */
#define FLA_Obj_create(...) \
  FLAME_SEVENTH(__VA_ARGS__, FLAME_CREATE, FLAME_CREATE, FLAME_CREATE_OLD, 0, 0, 0, 0)(__VA_ARGS__)
#define FLA_Obj_attach_buffer(...) \
  FLAME_SEVENTH(__VA_ARGS__, 0, 0, FLAME_ATTACH, FLAME_ATTACH_OLD, 0, 0, 0)(__VA_ARGS__)
#define FLA_Obj_create_conf_to(...) flame_create_like(__FILE__, __LINE__, FALSE, __VA_ARGS__)
#define FLA_Obj_create_copy_of(...) flame_create_like(__FILE__, __LINE__, TRUE, __VA_ARGS__)
#define FLA_Obj_create_constant(...) flame_result(FLAG_Obj_create_constant(__VA_ARGS__))
#define FLA_Obj_create_complex_constant(...) flame_result(FLAG_Obj_create_complex_constant(__VA_ARGS__))
#define FLA_Obj_create_without_buffer(...) flame_result(FLAG_Obj_create_without_buffer(__VA_ARGS__))
#define FLA_Obj_create_buffer(...) FLAME_OWN(Obj_create_buffer, __VA_ARGS__)
#define FLA_Obj_free(...) FLAME_OWN(Obj_free, __VA_ARGS__)
#define FLA_Obj_free_without_buffer(...) FLAME_OWN(Obj_free_without_buffer, __VA_ARGS__)
#define FLA_Obj_free_buffer(...) FLAME_OWN(Obj_free_buffer, __VA_ARGS__)
#define FLA_Copy_buffer_to_object(...) flame_result(FLAG_Copy_buffer_to_object(__VA_ARGS__))
#define FLA_Copy_object_to_buffer(...) flame_result(FLAG_Copy_object_to_buffer(__VA_ARGS__))
#define FLA_Axpy_buffer_to_object(...) flame_result(FLAG_Axpy_buffer_to_object(__VA_ARGS__))
#define FLA_Axpy_object_to_buffer(...) flame_result(FLAG_Axpy_object_to_buffer(__VA_ARGS__))
#define FLA_Obj_show(...) FLA_Obj_fshow(stdout, __VA_ARGS__)
#define FLA_Obj_fshow(...) flame_result(FLAG_Obj_fshow_as_flame(__VA_ARGS__))

#define FLA_INT_PTR(obj) ((int*)FLAG_Obj_pointer(FLA_INT, obj))
#define FLA_FLOAT_PTR(obj) ((float*)FLAG_Obj_pointer(FLA_FLOAT, obj))
#define FLA_DOUBLE_PTR(obj) ((double*)FLAG_Obj_pointer(FLA_DOUBLE, obj))
#define FLA_COMPLEX_PTR(obj) ((scomplex*)FLAG_Obj_pointer(FLA_COMPLEX, obj))
#define FLA_DOUBLE_COMPLEX_PTR(obj) ((dcomplex*)FLAG_Obj_pointer(FLA_DOUBLE_COMPLEX, obj))
#define FLA_Obj_datatype_size(...) ((dim_t)FLAG_Obj_datatype_size(__VA_ARGS__))
#define FLA_Obj_row_stride(...) ((dim_t)FLAME_HERE(FLAG_Flame_Obj_row_stride(__VA_ARGS__)))
#define FLA_Obj_col_stride(...) ((dim_t)FLAME_HERE(FLAG_Flame_Obj_col_stride(__VA_ARGS__)))
#define FLA_Submatrix_at FLAG_Submatrix_at
#define FLA_Obj_datatype FLAG_Obj_datatype
#define FLA_Obj_datatype_proj_to_real(A) (FLAG_Obj_is_single_precision(A) ? FLA_FLOAT : FLA_DOUBLE)
#define FLA_Obj_datatype_proj_to_complex(A) (FLAG_Obj_is_single_precision(A) ? FLA_COMPLEX : FLA_DOUBLE_COMPLEX)
#define FLA_Obj_buffer_is_null FLAG_Obj_buffer_is_null
#define FLA_Obj_is_int FLAG_Obj_is_int
#define FLA_Obj_is_floating_point FLAG_Obj_is_floating_point
#define FLA_Obj_is_constant FLAG_Obj_is_constant
#define FLA_Obj_is_real FLAG_Obj_is_real
#define FLA_Obj_is_complex FLAG_Obj_is_complex
#define FLA_Obj_is_single_precision FLAG_Obj_is_single_precision
#define FLA_Obj_is_double_precision FLAG_Obj_is_double_precision
#define FLA_Obj_is FLAG_Obj_is
#define FLA_Obj_equals FLAG_Obj_equals
#define FLA_Obj_extract_real_scalar FLAG_Obj_extract_real_scalar
#define FLA_Obj_extract_complex_scalar FLAG_Obj_extract_complex_scalar
#define FLA_Obj_extract_real_part FLAG_Obj_extract_real_part
#define FLA_Obj_extract_imag_part FLAG_Obj_extract_imag_part
#define FLA_Obj_set_real_part FLAG_Obj_set_real_part
#define FLA_Obj_set_imag_part FLAG_Obj_set_imag_part

/* ---- Views ---- */

/* A size of -1 is a huge dim_t, and asks for everything. */
static inline FLAG_Dim flame_size(dim_t size) { return size > INT64_MAX ? INT64_MAX : (FLAG_Dim)size; }

#define FLA_Cont_with_3x3_to_2x2(...) flame_result(FLAG_Cont_with_3x3_to_2x2(__VA_ARGS__))
#define FLA_Cont_with_3x1_to_2x1(...) flame_result(FLAG_Cont_with_3x1_to_2x1(__VA_ARGS__))
#define FLA_Cont_with_1x3_to_1x2(...) flame_result(FLAG_Cont_with_1x3_to_1x2(__VA_ARGS__))
#define FLA_Merge_2x2(...) flame_result(FLAG_Merge_2x2(__VA_ARGS__))
#define FLA_Merge_2x1(...) flame_result(FLAG_Merge_2x1(__VA_ARGS__))
#define FLA_Merge_1x2(...) flame_result(FLAG_Merge_1x2(__VA_ARGS__))

/* ---- Older spellings ---- */

#define FLA_Obj_buffer FLA_Obj_buffer_at_view
#define FLA_Obj_ldim FLA_Obj_col_stride
#define FLA_Obj_set_to_scalar FLA_Set
#define FLA_Obj_set_to_zero(A) FLA_Set(FLA_ZERO, A)
#define FLA_Obj_set_to_identity FLA_Set_to_identity

#include "FLAME_routines.h"

/* The calls that partition, count or point at elements are there too, since those of a FLASH object are blocks. */
#include "FLASH.h"

#endif
