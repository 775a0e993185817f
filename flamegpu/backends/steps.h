/* The part of the plug-in interface through which small calls arrive as a list. Include it through backend.h. */
#ifndef FLAMEGPU_BACKENDS_STEPS_H
#define FLAMEGPU_BACKENDS_STEPS_H

/* What a step does to its operands a, b, c and d. C is m x n, unless something else is said. ' is the adjoint if the
 * step is `hermitian`, and else the transpose. To report i is to record a failure at `position` + i, as Cholesky does.
 */
typedef enum FLAG_Step_function {
  /* The map `option` on C's part `uplo`, with the input A. Only SET, COPY and SHIFT take FLAG_INT. */
  FLAG_STEP_MAP,
  /* Exchanges C and A. The type may be FLAG_INT. */
  FLAG_STEP_SWAP,
  /* C's part `uplo` := A, whose type is `option`. C's type may be FLAG_INT. */
  FLAG_STEP_CONVERT,
  /* c := alpha, or d if that is set, unless the FLAG_Select `option` keeps it. If b is not set, beta takes its place.
   */
  FLAG_STEP_SELECT,
  /* C's part `uplo` := alpha A B + beta C, where A is m x k. If `hermitian`, C's diagonal becomes real. */
  FLAG_STEP_PRODUCT,
  /* C := alpha A B + beta C, for the m x m matrix A = A' of which the lower triangle is given. */
  FLAG_STEP_SYMMETRIC_PRODUCT,
  /* C's part `uplo` := alpha A B' + alpha' B A' + beta C, where A and B are m x k. */
  FLAG_STEP_RANK_2K,
  /* C := alpha A^-1 C and C := alpha A C, for the lower triangle of A, whose diagonal is 1 with `skip_diagonal`. */
  FLAG_STEP_SOLVE,
  FLAG_STEP_MULTIPLY,
  /* Cholesky of C's lower triangle. The first pivot that fails stays on the diagonal. */
  FLAG_STEP_CHOL,
  /* LU of C, where m >= n. The pivots go to the int vector d. If d is not set, there is no pivoting. */
  FLAG_STEP_LU,
  /* Swaps C's rows by the k pivots in the int vector d, from the last if `option` is set. The type may be FLAG_INT.
   * A pivot i that is out of range is skipped, and reported. */
  FLAG_STEP_SWAP_ROWS,
  /* The same for rows and columns of C = alpha C', of which the lower triangle is given. Alpha is 1 or -1. */
  FLAG_STEP_SWAP_SYMMETRIC,
  /* The int d := the place that the FLAG_Search `option` finds in the vector a of length m. */
  FLAG_STEP_SEARCH,
  /* c[j] := the 2-norm of column j of the m x n A, and c := the Frobenius norm or the largest modulus of A. With
   * `option` set, c has the real type. */
  FLAG_STEP_COLUMN_NORMS,
  FLAG_STEP_NORM,
  FLAG_STEP_MAX_ABS,
  /* The reflector of [a; c], with tau in d, as in panel.hpp. Here a is one element, and c has m, which may be 0. */
  FLAG_STEP_HOUSEHOLDER,
  /* [d; C] := (I - u u' / alpha) [d; C], where u = [1; a] and d is a row. Here m may be 0, and ' is the adjoint. */
  FLAG_STEP_REFLECT,
  /* The cosine c and the sine d of LAPACK's rotation of the elements [a; b], which become [r; 0]. With `option` set, c
   * has the real type. */
  FLAG_STEP_GIVENS,
  /* [c; d] := [re(alpha) c + beta d; re(alpha) d - conj(beta) c], element by element. */
  FLAG_STEP_ROTATE,
  /* Reports the first zero in the vector a of length m or, with `option` set, the first real part that is not positive.
   */
  FLAG_STEP_FIND_ZERO,
  /* Reports 0 unless re(a) > re(alpha). */
  FLAG_STEP_REQUIRE,
  /* If re(a) > re(alpha), adds 1 to the int d. Otherwise it sets the int c, if there is one, to 1. */
  FLAG_STEP_TEST
} FLAG_Step_function;

typedef enum FLAG_Select {
  FLAG_KEEP_IF_ABOVE, /* re(a) > re(b) */
  FLAG_KEEP_IF_BELOW, /* re(a) < re(b) */
  FLAG_KEEP_LARGER    /* c becomes real, and the larger of the two or NaN; there is no a or b */
} FLAG_Select;

typedef enum FLAG_Search {
  FLAG_SEARCH_AMAX,  /* as FLAG_REDUCE_AMAX */
  FLAG_SEARCH_ARGMAX /* the first NaN, or else the first largest real part */
} FLAG_Search;

/* An operand is set unless its address is null. It may have strides of 0 if it is only read, and any may be conjugated.
 * A scalar may have an address even on the host. A beta of 0 means that C is not read, and an alpha of 0 that A and B
 * are not. */
typedef struct FLAG_Step {
  FLAG_Step_function function;
  int option;
  FLAG_Datatype type;
  FLAG_Uplo uplo;
  FLAG_Bool skip_diagonal, hermitian;
  FLAG_Dim m, n, k;
  FLAG_Scalar alpha, beta;
  FLAG_Strided a, b, c, d;
  int64_t* status;
  int64_t position;
  const int* guard; /* unless it is null, the step is skipped if the int there is not 0 */
} FLAG_Step;

/* A column-major rectangle of memory that the steps of a batch use. Member i has its own, i * stride elements further
 * on. No operand reaches from one region into another, and an operand that lies in none is only read. */
typedef struct FLAG_Region {
  void* data;
  FLAG_Datatype type;
  FLAG_Dim rows, cols, ld, stride;
  FLAG_Bool written;
  FLAG_Bool workspace; /* what it holds before and after the list is of no account */
} FLAG_Region;

/* Only a batch has more. */
enum { FLAG_MOST_STEPS = 254 };

/* Runs the steps in order. Their types may differ. */
typedef struct FLAG_Steps_args {
  const FLAG_Step* steps; /* in the host's memory, like the regions */
  FLAG_Dim count;

  /* The rest is 0 except in a batch, whose steps name the first member's elements, and ignore their status words. The
   * first failure that member i reports at position p sets info[i * info_stride] to p + 1, or to -(p + 1) if it is a
   * pivot out of range. That is 0 otherwise. */
  FLAG_Dim members;
  const FLAG_Region* regions;
  int region_count;
  int* info;
  FLAG_Dim info_stride;
} FLAG_Steps_args;

#endif
