/* The plug-in interface, in plain C. docs/backends.md is its guide.
 *
 * Functions return FLAG_SUCCESS or a negative FLAG_ERROR_ code, and never throw. Work is ordered by its queue and may
 * finish after the function returns. The library adds offsets to device addresses but never follows them. */
#ifndef FLAMEGPU_BACKENDS_BACKEND_H
#define FLAMEGPU_BACKENDS_BACKEND_H

#include <flamegpu/api/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A routine may answer this, having changed nothing. The call then goes to the base back end, or is halved. */
enum { FLAG_DECLINED = 1 };

/* The start of a runtime's own queue record, which goes on to hold its vendor handle and workspace.
 * One thread uses a queue at a time. */
typedef struct FLAG_Queue {
  int device;
  void* stream; /* the platform's own, such as a cudaStream_t; null on the host */
} FLAG_Queue;

typedef struct FLAG_Event FLAG_Event;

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

/* In every routine, sizes are at least 1 and outputs overlap no input. In the level-3 ones, an alpha given by value is
 * not 0, and a beta of 0 means that C is not read. */

/* C := alpha op(A) op(B) + beta C, where C is m x n. */
typedef struct FLAG_Gemm_args {
  FLAG_Datatype type;
  FLAG_Dim m, n, k;
  FLAG_Scalar alpha, beta;
  FLAG_Input a, b;
  FLAG_Output c;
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
} FLAG_Rank_k_args;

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
 * outside B is skipped. The type may be FLAG_INT. */
typedef struct FLAG_Swap_rows_args {
  FLAG_Datatype type;
  FLAG_Dim m, n, count;
  const int* pivots;
  FLAG_Dim pivot_stride;
  FLAG_Bool backward;
  FLAG_Strided b;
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

typedef enum FLAG_Map_function {
  FLAG_MAP_SET,       /* b := alpha; also for FLAG_INT */
  FLAG_MAP_COPY,      /* b := a; also for FLAG_INT */
  FLAG_MAP_SCALE,     /* b := alpha b, and 0 whatever b was if alpha is 0 */
  FLAG_MAP_DIVIDE,    /* b := b / alpha, with no reciprocal that could overflow */
  FLAG_MAP_AXPY,      /* b := b + alpha a, and b whatever a is if alpha is 0 */
  FLAG_MAP_SHIFT,     /* b := b + alpha */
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

/* ---- Devices, queues and memory ---- */

typedef struct FLAG_Device_info {
  char name[256];
  uint64_t available_bytes;
  double single_flops, double_flops; /* the nominal peak for each second; left 0 if unknown */
} FLAG_Device_info;

typedef enum FLAG_Copy_kind { FLAG_HOST_TO_DEVICE, FLAG_DEVICE_TO_HOST, FLAG_DEVICE_TO_DEVICE } FLAG_Copy_kind;

/* `runs` runs of `run_bytes` each. Pitches are in bytes, at least run_bytes, and may pass 2^31.
 * The host side is always pinned memory, unless the runtime's memory is the host's. */
typedef struct FLAG_Copy_args {
  FLAG_Copy_kind kind;
  void* to;
  size_t to_pitch;
  const void* from;
  size_t from_pitch;
  size_t run_bytes, runs;
} FLAG_Copy_args;

typedef struct FLAG_Runtime {
  size_t size; /* sizeof(FLAG_Runtime), so that the table can grow */
  /* The memory is the host's and all work is done on return. Events and pinned memory may then be left null. */
  FLAG_Bool on_host;

  int (*device_count)(void);
  FLAG_Error (*device_info)(int device, FLAG_Device_info* info);

  /* Priority 0 is ordinary and larger is more urgent. */
  FLAG_Error (*queue_create)(int device, int priority, FLAG_Queue** queue);
  void (*queue_destroy)(FLAG_Queue* queue);
  FLAG_Error (*queue_wait)(FLAG_Queue* queue); /* the host waits */

  FLAG_Error (*event_create)(FLAG_Queue* queue, FLAG_Event** event);
  void (*event_destroy)(FLAG_Event* event);
  FLAG_Error (*event_record)(FLAG_Queue* queue, FLAG_Event* event);
  FLAG_Error (*event_wait)(FLAG_Event* event);                      /* the host waits */
  FLAG_Error (*queue_follow)(FLAG_Queue* queue, FLAG_Event* event); /* the queue waits */

  /* In queue order, and aligned to 64 bytes or more. The queue stays usable after FLAG_ERROR_MEMORY. */
  FLAG_Error (*allocate)(FLAG_Queue* queue, size_t bytes, void** memory);
  void (*release)(FLAG_Queue* queue, void* memory);

  FLAG_Error (*allocate_pinned)(size_t bytes, void** memory);
  void (*release_pinned)(void* memory);
  FLAG_Bool (*is_pinned)(const void* memory);

  FLAG_Error (*copy)(FLAG_Queue* queue, const FLAG_Copy_args* args);
} FLAG_Runtime;

/* ---- A back end ---- */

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
} FLAG_Backend;

/* All that a module exports. Back end NAME is the file flamegpu/NAME.so, beside the library. */
FLAG_API const FLAG_Backend* flag_backend_v1(void);

#ifdef __cplusplus
}
#endif

#endif
