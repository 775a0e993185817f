/* The plug-in interface, in plain C. docs/reference/backends.md is its guide.
 *
 * Functions return FLAG_SUCCESS or a negative FLAG_ERROR_ code, and never throw. Work is ordered by its queue and may
 * finish after the function returns. The library adds offsets to device addresses but never follows them. */
#ifndef FLAMEGPU_BACKENDS_BACKEND_H
#define FLAMEGPU_BACKENDS_BACKEND_H

#include <flamegpu/backends/runtime.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A routine may return this if it has changed nothing. The call then goes to the base back end, or is split in two. */
enum { FLAG_DECLINED = 1 };

/* ---- Arguments of the routines ---- */

/* re + i im, unless `address` is set: then it is the element there, in device memory, read in queue order. That element
 * has the routine's type or its real counterpart. Back ends in host memory never see an address. */
typedef struct FLAG_Scalar {
  double re, im;
  const void* address;
  FLAG_Datatype type;
  FLAG_Bool conjugated;
} FLAG_Scalar;

/* Column-major, as in the BLAS, and ld is always at least the number of stored rows. `trans` is FLAG_NO_TRANSPOSE,
 * FLAG_TRANSPOSE or, for complex types only, FLAG_CONJ_TRANSPOSE. */
typedef struct FLAG_Input {
  const void* data;
  FLAG_Dim ld;
  FLAG_Trans trans;
} FLAG_Input;

typedef struct FLAG_Output {
  void* data;
  FLAG_Dim ld;
} FLAG_Output;

/* Element (i, j) is at data[i * row_stride + j * col_stride]. Strides may be negative. */
typedef struct FLAG_Strided {
  void* data;
  FLAG_Dim row_stride, col_stride;
  FLAG_Bool conjugated;
} FLAG_Strided;

/* What a plan such as "leaf[tile=64,sum=atomic]" asks of a kernel, in the order of the operation's settings. A number
 * is itself, and a word is its place among the choices, from 1. With 0 the back end chooses. A routine ignores the
 * settings that mean nothing to it. */
enum { FLAG_MOST_SETTINGS = 8 };
typedef struct FLAG_Tuning {
  int value[FLAG_MOST_SETTINGS];
} FLAG_Tuning;

/* In every routine, sizes are at least 1 and outputs overlap no input. In the level-3 ones, an alpha given by value is
 * not 0, and a beta of 0 means that C is not read. */

/* The settings of GEMM and the rank-k updates, as places in FLAG_Tuning: the shape of a thread block's tile of C. */
enum { FLAG_TUNE_TILE_ROWS, FLAG_TUNE_TILE_COLUMNS };

/* C := alpha op(A) op(B) + beta C, where C is m x n. */
typedef struct FLAG_Gemm_args {
  FLAG_Datatype type;
  FLAG_Dim m, n, k;
  FLAG_Scalar alpha, beta;
  FLAG_Input a, b;
  FLAG_Output c;
  FLAG_Tuning tuning;
} FLAG_Gemm_args;

/* One triangle of C := alpha op(A) op(A)' + beta C, where op(A) is n x k. With `hermitian` (complex types only), ' is
 * the adjoint, the scalars' and the diagonal's imaginary parts are ignored, the latter become 0, and a.trans is not
 * FLAG_TRANSPOSE. Without it, ' is the transpose and a.trans is not FLAG_CONJ_TRANSPOSE. */
typedef struct FLAG_Rank_k_args {
  FLAG_Datatype type;
  FLAG_Bool hermitian;
  FLAG_Uplo uplo;
  FLAG_Dim n, k;
  FLAG_Scalar alpha, beta;
  FLAG_Input a;
  FLAG_Output c;
  FLAG_Tuning tuning;
} FLAG_Rank_k_args;

/* One triangle of C := alpha op(A) op(B)' + alpha' op(B) op(A)' + beta C. The rest is as in the rank-k update, except
 * that alpha keeps its imaginary part. A and B have the same `trans`. */
typedef struct FLAG_Rank_2k_args {
  FLAG_Rank_k_args update;
  FLAG_Input b;
} FLAG_Rank_2k_args;

/* C := alpha A B + beta C or C := alpha B A + beta C, where C is m x n, and A is the matrix that the triangle `uplo`
 * stands for. Neither A nor B is transposed. With `hermitian` (complex types only), the diagonal's imaginary parts are
 * ignored. */
typedef struct FLAG_Symm_args {
  FLAG_Datatype type;
  FLAG_Bool hermitian;
  FLAG_Side side;
  FLAG_Uplo uplo;
  FLAG_Dim m, n;
  FLAG_Scalar alpha, beta;
  FLAG_Input a, b;
  FLAG_Output c;
} FLAG_Symm_args;

/* TRSM and TRMM as in the BLAS, in place on the m x n matrix B. `uplo` is the triangle that is stored. */
typedef struct FLAG_Triangular_args {
  FLAG_Datatype type;
  FLAG_Side side;
  FLAG_Uplo uplo;
  FLAG_Diag diag;
  FLAG_Dim m, n;
  FLAG_Scalar alpha;
  FLAG_Input a;
  FLAG_Output b;
} FLAG_Triangular_args;

/* Element i is at data[i * step], where the step may be negative but not 0. */
typedef struct FLAG_Vector {
  void* data;
  FLAG_Dim step;
  FLAG_Bool conjugated;
} FLAG_Vector;

/* The settings of GEMV and SYMV, as places in FLAG_Tuning, and the values of the last. */
enum { FLAG_TUNE_TILE, FLAG_TUNE_COLUMNS, FLAG_TUNE_BLOCKS, FLAG_TUNE_SUM };
enum { FLAG_SUM_ORDERED = 1, FLAG_SUM_ATOMIC };

/* y := alpha op(A) x + beta y, where op(A) is m x n, with the scalars as in GEMM. Here a.trans may also be
 * FLAG_CONJ_NO_TRANSPOSE. y is never conjugated, and in real types nothing is. */
typedef struct FLAG_Gemv_args {
  FLAG_Datatype type;
  FLAG_Dim m, n;
  FLAG_Scalar alpha, beta;
  FLAG_Input a;
  FLAG_Vector x, y;
  FLAG_Tuning tuning;
} FLAG_Gemv_args;

/* The same for the n x n matrix that the triangle `uplo` of A stands for. a.trans is FLAG_NO_TRANSPOSE or
 * FLAG_CONJ_NO_TRANSPOSE. With `hermitian` (complex types only), the diagonal's imaginary parts are ignored. */
typedef struct FLAG_Symv_args {
  FLAG_Datatype type;
  FLAG_Bool hermitian;
  FLAG_Uplo uplo;
  FLAG_Dim n;
  FLAG_Scalar alpha, beta;
  FLAG_Input a;
  FLAG_Vector x, y;
  FLAG_Tuning tuning;
} FLAG_Symv_args;

/* The settings of QGEMV, as places in FLAG_Tuning, and the values of the second. */
enum { FLAG_TUNE_UNROLL, FLAG_TUNE_REDUCE };
enum { FLAG_SUM_BY_SHUFFLES = 1, FLAG_SUM_IN_SHARED, FLAG_SUM_NATIVELY };

/* Row i starts i * pitch bytes after `data`. */
typedef struct FLAG_Packed_rows {
  const void* data;
  FLAG_Dim pitch;
} FLAG_Packed_rows;

/* y := W x + bias with sums in float, where W is m x k in the layout of docs/guide/matrix-vector.md. Here k may be 0.
 * The scales and the vectors have the type, which is FLAG_FLOAT, FLAG_HALF or FLAG_BFLOAT16. bias.data may be null.
 * Outside the host's memory, every row of codes is aligned to 16 bytes, or to 8 if a group takes no more. */
typedef struct FLAG_Qgemv_args {
  FLAG_Datatype type;
  int bits;
  FLAG_Dim group_size;
  FLAG_Zero_points zero_kind;
  FLAG_Dim m, k;
  FLAG_Packed_rows codes, scales, zero_points;
  FLAG_Vector x, bias, y;
  FLAG_Tuning tuning;
} FLAG_Qgemv_args;

/* Reads memory as fast as the device can, and changes nothing. The address and the size are multiples of 64. The size
 * may be 0, and a GPU then runs an empty kernel. */
typedef struct FLAG_Read_args {
  const void* data;
  size_t bytes;
} FLAG_Read_args;

/* GEMV or SYMV with one device's local part of a matrix whose stored columns are distributed block-cyclically. The
 * device has `block` columns from `origin` on, and again after every `period`. Those that lie in the matrix, at least
 * one, are side by side at a.data, and all other columns count as zeros. x and y have their full lengths. `origin` may
 * be negative, but exceeds -block. */
typedef struct FLAG_Share_args {
  const FLAG_Gemv_args* gemv; /* one of the two is null */
  const FLAG_Symv_args* symv;
  FLAG_Dim origin, block, period;
} FLAG_Share_args;

/* Cholesky, in place. If pivot i (from 0) is the first that is NaN or not positive, the routine sets the word in device
 * memory to min(*status, position + i) and may leave garbage in the triangle. The diagonal's imaginary parts are
 * ignored, and become 0. */
typedef struct FLAG_Chol_args {
  FLAG_Datatype type;
  FLAG_Uplo uplo;
  FLAG_Dim n;
  FLAG_Output a;
  int64_t* status;
  int64_t position;
} FLAG_Chol_args;

/* LU with partial pivoting of a panel with m >= n, as in LAPACK: the pivot is the first largest |re| + |im|, where a
 * NaN counts only in the first place. Row i is swapped with row i + pivots[i]. A zero pivot is recorded as in Cholesky,
 * and its column is left undivided. */
typedef struct FLAG_Lu_args {
  FLAG_Datatype type;
  FLAG_Dim m, n;
  FLAG_Output a;
  int* pivots;
  int64_t* status;
  int64_t position;
} FLAG_Lu_args;

/* Swaps row i of B with row i + pivots[i * pivot_stride], for i up to count <= m, or down from it. A pivot that points
 * outside B is skipped, and lowers `status` to its i, unless that is null. The type may be FLAG_INT. */
typedef struct FLAG_Swap_rows_args {
  FLAG_Datatype type;
  FLAG_Dim m, n, count;
  const int* pivots;
  FLAG_Dim pivot_stride;
  FLAG_Bool backward;
  FLAG_Strided b;
  int64_t* status;
} FLAG_Swap_rows_args;

/* pivots[i * pivot_stride] += sign * (i + 1) */
typedef struct FLAG_Shift_pivots_args {
  FLAG_Dim count;
  int* pivots;
  FLAG_Dim pivot_stride;
  int sign;
} FLAG_Shift_pivots_args;

/* Householder QR of a panel with m >= n, with the reflectors of panel.hpp. It writes the upper triangle of the n x n T.
 */
typedef struct FLAG_Qr_args {
  FLAG_Datatype type;
  FLAG_Bool hermitian;
  FLAG_Dim m, n;
  FLAG_Output a, t;
} FLAG_Qr_args;

/* B := (I - U op(T)^-1 U') B, where B is m x n and ' is the adjoint. U is m x k with m >= k, and is the unit lower
 * trapezoid of `u`, which is never transposed. T is the upper triangle of the k x k `t`, and op is none or the adjoint.
 * A reflector whose tau is `no_reflection` is skipped. */
typedef struct FLAG_Block_reflector_args {
  FLAG_Datatype type;
  FLAG_Dim m, n, k;
  FLAG_Input u, t;
  FLAG_Output b;
} FLAG_Block_reflector_args;

/* A GPU factors a matrix of up to this size one narrow panel after another. An update of low rank is then quick, since
 * the matrix stays in the cache, and nothing takes fewer launches. */
enum { FLAG_PANEL_LOOP_BYTES = 32 << 20 };

typedef enum FLAG_Map_function {
  FLAG_MAP_SET,       /* b := alpha; also for FLAG_INT */
  FLAG_MAP_COPY,      /* b := a; also for FLAG_INT */
  FLAG_MAP_SCALE,     /* b := alpha b, and 0 whatever b was if alpha is 0 */
  FLAG_MAP_DIVIDE,    /* b := b / alpha, with no reciprocal that could overflow */
  FLAG_MAP_AXPY,      /* b := b + alpha a, and b whatever a is if alpha is 0 */
  FLAG_MAP_SHIFT,     /* b := b + alpha; also for FLAG_INT */
  FLAG_MAP_REAL,      /* b := re(b) */
  FLAG_MAP_NONZERO,   /* b := 0 if a is 0, else 1 */
  FLAG_MAP_MULTIPLY,  /* b := a b */
  FLAG_MAP_QUOTIENT,  /* b := b / a */
  FLAG_MAP_INVERT,    /* b := 1 / b */
  FLAG_MAP_CONJUGATE, /* b := conj(b) */
  FLAG_MAP_MODULUS,   /* b := |b| */
  FLAG_MAP_SQUARE,    /* b := conj(b) b */
  FLAG_MAP_ROOT,      /* b := sqrt(re(b)) */
  FLAG_MAP_NORMALIZE, /* b := a / alpha, or a if alpha is 0 or infinite */
  FLAG_MAP_DIFFERS    /* b := 0 if a equals b, else 1 */
} FLAG_Map_function;

/* Applies a function to each element of B in `uplo`, which may be FLAG_FULL_MATRIX. B is never conjugated, and a.data
 * is null if the function has no a. An element that is written is never also read as an a. */
typedef struct FLAG_Map_args {
  FLAG_Datatype type;
  FLAG_Map_function function;
  FLAG_Uplo uplo;
  FLAG_Bool skip_diagonal;
  FLAG_Dim m, n;
  FLAG_Scalar alpha;
  FLAG_Strided a, b;
} FLAG_Map_args;

typedef enum FLAG_Reduce_function {
  FLAG_REDUCE_MAX_ABS, /* the largest modulus */
  FLAG_REDUCE_NORM1,   /* the largest column sum of moduli */
  FLAG_REDUCE_AMAX     /* where n is 1: the BLAS's I?AMAX less one, as an int */
} FLAG_Reduce_function;

/* Writes one number to device memory. A norm has the type's real counterpart, and is NaN if any element is. */
typedef struct FLAG_Reduce_args {
  FLAG_Datatype type;
  FLAG_Reduce_function function;
  FLAG_Dim m, n;
  FLAG_Strided a;
  void* result;
} FLAG_Reduce_args;

typedef enum FLAG_Unblocked_function {
  FLAG_UNBLOCKED_FIND_ZERO, /* only looks at the diagonal */
  FLAG_UNBLOCKED_LU,        /* A := L\U, with no pivoting */
  FLAG_UNBLOCKED_INVERT,    /* the lower triangle := its inverse */
  FLAG_UNBLOCKED_TTMM       /* the lower triangle L := that of L' L, where ' is the adjoint */
} FLAG_Unblocked_function;

/* Works on a small square in place, and never multiplies by the zeros beyond a triangle. A is never conjugated. Unless
 * `status` is null, the first zero on the diagonal (in LU, on that of U) is recorded as in Cholesky. */
typedef struct FLAG_Unblocked_args {
  FLAG_Datatype type;
  FLAG_Unblocked_function function;
  FLAG_Diag diag;
  FLAG_Dim n;
  FLAG_Strided a;
  int64_t* status;
  int64_t position;
} FLAG_Unblocked_args;

typedef enum FLAG_Fill_function {
  FLAG_FILL_CONVERT, /* b := a, from any type to any other */
  FLAG_FILL_RANDOM,  /* b := the number that fill.hpp makes of its place and `random` */
  FLAG_FILL_CLEAR    /* b := 0 where a is alpha, and is left alone elsewhere */
} FLAG_Fill_function;

typedef struct FLAG_Random {
  uint64_t seed;
  FLAG_Trans mirror; /* how the upper triangle follows from the lower, or FLAG_NO_TRANSPOSE if it does not */
  double divisor;    /* off the diagonal */
  double diagonal_scale, diagonal_shift;
  FLAG_Dim first_column; /* of B, in the matrix that it is a panel of */
} FLAG_Random;

/* Writes elements of B in `uplo`, as a map does, but never reads them. The types may differ, and B may be conjugated.
 */
typedef struct FLAG_Fill_args {
  FLAG_Fill_function function;
  FLAG_Datatype a_type, b_type;
  FLAG_Uplo uplo;
  FLAG_Bool skip_diagonal;
  FLAG_Dim m, n;
  FLAG_Strided a, b;
  double alpha;
  FLAG_Random random;
} FLAG_Fill_args;

#include <flamegpu/backends/steps.h>

/* ---- A back end ---- */

#define FLAG_TYPE_BIT(type) (UINT32_C(1) << ((type) - FLAG_FLOAT))

/* It has either a `runtime` of its own, with gemm, map, reduce and the other routines at least up to `leaf_size`, or
 * the name of a `base`, which gives it queues, memory and whatever else it leaves null or 0. Of the base's rank_k,
 * trsm, trmm and chol only the small cases are used, so that nearly all arithmetic reaches this back end's gemm. */
typedef struct FLAG_Backend {
  size_t size; /* sizeof(FLAG_Backend), so that the table can grow */
  const char* name;
  const char* base;
  const FLAG_Runtime* runtime;

  FLAG_Dim block_size; /* for a blocked variant whose plan gives none */
  FLAG_Dim leaf_size;  /* where a recursive plan that gives none stops */

  const char* (*start)(void);       /* called once: null, or why the back end cannot run */
  const char* (*describe)(void);    /* library, version and kernel family, after start */
  const char* (*error_text)(void);  /* more about the calling thread's latest error */
  void (*set_threads)(int threads); /* host threads for one routine; 0 restores the default */

  FLAG_Error (*gemm)(FLAG_Queue* queue, const FLAG_Gemm_args* args);
  FLAG_Error (*rank_k)(FLAG_Queue* queue, const FLAG_Rank_k_args* args);
  FLAG_Error (*trsm)(FLAG_Queue* queue, const FLAG_Triangular_args* args);
  FLAG_Error (*trmm)(FLAG_Queue* queue, const FLAG_Triangular_args* args);
  FLAG_Error (*chol)(FLAG_Queue* queue, const FLAG_Chol_args* args);
  FLAG_Error (*map)(FLAG_Queue* queue, const FLAG_Map_args* args);
  FLAG_Error (*reduce)(FLAG_Queue* queue, const FLAG_Reduce_args* args);

  /* Only LU and QR need these. `lu` and `qr` must take one column of any length, and may decline more. */
  FLAG_Error (*lu)(FLAG_Queue* queue, const FLAG_Lu_args* args);
  FLAG_Error (*swap_rows)(FLAG_Queue* queue, const FLAG_Swap_rows_args* args);
  FLAG_Error (*shift_pivots)(FLAG_Queue* queue, const FLAG_Shift_pivots_args* args);
  FLAG_Error (*qr)(FLAG_Queue* queue, const FLAG_Qr_args* args);

  /* Optional. Where a back end has a gemm and lacks these, matrix-vector products go to that gemm, not to the base. */
  FLAG_Error (*gemv)(FLAG_Queue* queue, const FLAG_Gemv_args* args);
  FLAG_Error (*symv)(FLAG_Queue* queue, const FLAG_Symv_args* args);
  /* Optional. Without it, a spread matrix is multiplied by a vector one block column after another. */
  FLAG_Error (*multiply_share)(FLAG_Queue* queue, const FLAG_Share_args* args);
  /* Optional. It measures the bandwidth that memory-bound routines are compared with. */
  FLAG_Error (*read_through)(FLAG_Queue* queue, const FLAG_Read_args* args);

  /* Optional. Without `unblocked`, its operations are halved down to single elements. Without `fill`, its work goes by
   * way of the host. */
  FLAG_Error (*unblocked)(FLAG_Queue* queue, const FLAG_Unblocked_args* args);
  FLAG_Error (*fill)(FLAG_Queue* queue, const FLAG_Fill_args* args);
  /* Optional: only qgemv needs it. */
  FLAG_Error (*qgemv)(FLAG_Queue* queue, const FLAG_Qgemv_args* args);
  void (*reserved)(void); /* never called */
  /* Optional. Without it, and where it declines, the library makes the same result from level-3 calls. */
  FLAG_Error (*block_reflector)(FLAG_Queue* queue, const FLAG_Block_reflector_args* args);

  /* The element types that its devices can hold, as a sum of FLAG_TYPE_BITs. With 0 it takes its base's, or all. */
  uint32_t types;

  /* Optional. Where a back end has a gemm and lacks these, their work goes to that gemm, not to the base. */
  FLAG_Error (*symm)(FLAG_Queue* queue, const FLAG_Symm_args* args);
  FLAG_Error (*rank_2k)(FLAG_Queue* queue, const FLAG_Rank_2k_args* args);

  /* Optional, and it never declines. Without it, no calls are fused, and work that only a step can do goes by way of
   * the host. So does a step outside the host's memory whose sizes or strides would not fit an int. */
  FLAG_Error (*steps)(FLAG_Queue* queue, const FLAG_Steps_args* args);
} FLAG_Backend;

/* All that a module exports. Back end NAME is the file flamegpu/NAME.so, beside the library. */
FLAG_API const FLAG_Backend* flag_backend_v1(void);

#ifdef __cplusplus
}
#endif

#endif
