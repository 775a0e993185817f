/* libflame's FLAME.h on top of FLAG, so that a FLAME/C program runs on any back end once it is recompiled.
 *
 * Every FLA_ name is a macro or a type, so a call that FLAG lacks fails to link. Most names only rename a FLAG_
 * function or constant, and the build generates those in FLAME_names.h. This file and FLASH.h define the others. */
#ifndef FLAMEGPU_COMPAT_FLAME_H
#define FLAMEGPU_COMPAT_FLAME_H

#include <flamegpu/FLAG.h>

#ifdef __cplusplus
extern "C" {
#endif
#include "FLAME_functions.h"
#include "FLASH_functions.h"
#ifdef __cplusplus
}
#endif

#include "FLAME_names.h"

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

/* libflame declares the BLAS, and C before C23 would take an undeclared function's result for an int. These have no
 * parameter lists, so they agree with any declarations that the program has itself. */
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
    FLA_Diag, FLA_Pivot_type, FLA_Direct, FLA_Store, FLA_Machval;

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

/* The machine parameters, in the order of LAPACK's DLAMCH. The last is the square of the first. */
#define FLA_MACH_START 1600
#define FLA_MACH_EPS 1600
#define FLA_MACH_SFMIN 1601
#define FLA_MACH_BASE 1602
#define FLA_MACH_PREC 1603
#define FLA_MACH_NDIGMANT 1604
#define FLA_MACH_RND 1605
#define FLA_MACH_EMIN 1606
#define FLA_MACH_RMIN 1607
#define FLA_MACH_EMAX 1608
#define FLA_MACH_RMAX 1609
#define FLA_MACH_EPS2 1610
#define FLA_MACH_N_VALS 11

/* Converts FLAG's result to libflame's. A failed factorization gives the index of its pivot, from 0. */
static inline FLA_Error flame_result(FLAG_Error code) { return code >= 0 ? code - 1 : FLA_FAILURE; }

static inline FLA_Error flame_success_or_failure(FLAG_Error code) { return code == 0 ? FLA_SUCCESS : FLA_FAILURE; }

/* A macro passes its caller's file and line to an inline function with the first of these, and that function passes
 * them on to the library with the second. */
#define FLAME_FROM_HERE(function, ...) function(__FILE__, __LINE__, __VA_ARGS__)
#define FLAME_CALL(function, ...) (FLAG_Called_from(file, line), (function)(__VA_ARGS__))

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
#define FLA_Initialized FLAG_Initialized
#define FLA_Check_error_level FLAG_Check_error_level
#define FLA_Check_error_level_set FLAG_Check_error_level_set
#define FLA_Memory_leak_counter_set FLAG_Memory_leak_counter_set
#define FLA_Print_message FLAG_Print_message
#define FLA_Abort FLAG_Abort

/* ---- Objects. Programs index their buffers, so buffers are never padded, and pointers are host pointers. ---- */

#define FLAME_SEVENTH(a, b, c, d, e, f, chosen, ...) chosen

static inline FLA_Error flame_create(const char* file, int line, FLA_Datatype datatype, dim_t m, dim_t n, dim_t rs,
                                     dim_t cs, FLA_Obj* obj) {
  if (FLAME_CALL(FLAG_Obj_create_without_buffer, datatype, (FLAG_Dim)m, (FLAG_Dim)n, obj) != 0) return FLA_FAILURE;
  if (FLAME_CALL(FLAG_Flame_Obj_create_buffer, (FLAG_Dim)rs, (FLAG_Dim)cs, obj) == 0) return FLA_SUCCESS;
  FLAME_CALL(FLAG_Obj_free, obj);
  return FLA_FAILURE;
}

static inline FLA_Bool flame_transposes(FLA_Trans trans) {
  return trans == FLA_TRANSPOSE || trans == FLA_CONJ_TRANSPOSE;
}

static inline FLA_Error flame_create_like(const char* file, int line, FLA_Bool copying, FLA_Trans trans, FLA_Obj old,
                                          FLA_Obj* obj) {
  const FLA_Datatype datatype = FLAME_CALL(FLAG_Obj_datatype, old);
  const FLA_Bool transposed = flame_transposes(trans);
  const dim_t m = (dim_t)(transposed ? old.n : old.m), n = (dim_t)(transposed ? old.m : old.n);
  /* The new object is stored by rows if the old one is, and has no gaps. */
  const FLA_Bool by_columns = FLAME_CALL(FLAG_Flame_Obj_row_stride, old) == 1;
  const FLA_Bool by_rows = !by_columns && FLAME_CALL(FLAG_Flame_Obj_col_stride, old) == 1;
  const dim_t rs = by_rows ? max(n, 1) : 1, cs = by_rows ? 1 : max(m, 1);
  const FLA_Error result = flame_create(file, line, datatype, m, n, rs, cs, obj);
  return copying && result == FLA_SUCCESS ? flame_result(FLAME_CALL(FLAG_Copyt, trans, old, *obj)) : result;
}

#define FLAME_CREATE(...) flame_create(__FILE__, __LINE__, __VA_ARGS__)
#define FLAME_CREATE_OLD(datatype, m, n, obj) FLAME_CREATE(datatype, m, n, 0, 0, obj)
#define FLAME_ATTACH(...) flame_result(FLAG_Flame_Obj_attach_buffer(__VA_ARGS__))
#define FLAME_ATTACH_OLD(buffer, ldim, obj) FLAME_ATTACH(buffer, 1, ldim, obj)

/* The number of arguments distinguishes libflame's current form from its older one, which has no strides. */
#define FLA_Obj_create(...) \
  FLAME_SEVENTH(__VA_ARGS__, FLAME_CREATE, FLAME_CREATE, FLAME_CREATE_OLD, 0, 0, 0, 0)(__VA_ARGS__)
#define FLA_Obj_attach_buffer(...) \
  FLAME_SEVENTH(__VA_ARGS__, 0, 0, FLAME_ATTACH, FLAME_ATTACH_OLD, 0, 0, 0)(__VA_ARGS__)
#define FLA_Obj_create_conf_to(...) flame_create_like(__FILE__, __LINE__, FALSE, __VA_ARGS__)
#define FLA_Obj_create_copy_of(...) flame_create_like(__FILE__, __LINE__, TRUE, __VA_ARGS__)
#define FLA_Obj_show(...) FLA_Obj_fshow(stdout, __VA_ARGS__)
#define FLA_Obj_fshow(...) flame_result(FLAG_Obj_fshow_as_flame(__VA_ARGS__))

#define FLA_INT_PTR(obj) ((int*)FLAG_Obj_pointer(FLA_INT, obj))
#define FLA_FLOAT_PTR(obj) ((float*)FLAG_Obj_pointer(FLA_FLOAT, obj))
#define FLA_DOUBLE_PTR(obj) ((double*)FLAG_Obj_pointer(FLA_DOUBLE, obj))
#define FLA_COMPLEX_PTR(obj) ((scomplex*)FLAG_Obj_pointer(FLA_COMPLEX, obj))
#define FLA_DOUBLE_COMPLEX_PTR(obj) ((dcomplex*)FLAG_Obj_pointer(FLA_DOUBLE_COMPLEX, obj))
#define FLA_Obj_datatype_proj_to_real(A) (FLAG_Obj_is_single_precision(A) ? FLA_FLOAT : FLA_DOUBLE)
#define FLA_Obj_datatype_proj_to_complex(A) (FLAG_Obj_is_single_precision(A) ? FLA_COMPLEX : FLA_DOUBLE_COMPLEX)

/* A size of -1 is a huge dim_t, and asks for everything. */
static inline FLAG_Dim flame_size(dim_t size) { return size > INT64_MAX ? INT64_MAX : (FLAG_Dim)size; }

/* ---- Computing ---- */

#define FLA_Sqrt(...) flame_success_or_failure(FLAG_Flame_Sqrt(__VA_ARGS__))
#define FLA_Inv_scal(...) FLA_Inv_scalc(FLA_NO_CONJUGATE, __VA_ARGS__)

/* The build generates the other names that end in _external. */
#define FLA_SPDinv_blk_external FLA_SPDinv
#define FLA_Apply_pivots_unb_external FLA_Apply_pivots

/* ---- Older spellings ---- */

#define FLA_Obj_buffer FLA_Obj_buffer_at_view
#define FLA_Obj_ldim FLA_Obj_col_stride
#define FLA_Obj_set_to_scalar FLA_Set
#define FLA_Obj_set_to_zero(A) FLA_Set(FLA_ZERO, A)
#define FLA_Obj_set_to_identity FLA_Set_to_identity

/* This also has the FLA_ calls that partition, count or point to elements, since a FLASH object's elements are blocks.
 */
#include "FLASH.h"

#endif
