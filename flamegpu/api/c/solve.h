/* The C calls that solve a system from start to end, which docs/solving.md describes. FLAG.h includes this. */
#ifndef FLAMEGPU_API_SOLVE_H
#define FLAMEGPU_API_SOLVE_H

#include <flamegpu/api/types.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int FLAG_Solve_method;
enum {
  FLAG_BY_LOWER_TRIANGLE,
  FLAG_BY_UPPER_TRIANGLE,
  FLAG_BY_CHOLESKY,
  FLAG_BY_LU,
  FLAG_BY_QR,
  FLAG_BY_LEAST_SQUARES,
  FLAG_BY_MINIMUM_NORM
};

/* X is written only for the first two. A doubtful X may have fewer than two correct digits. */
typedef int FLAG_Solve_status;
enum { FLAG_SOLVED, FLAG_SOLVE_DOUBTFUL, FLAG_SOLVE_SINGULAR, FLAG_SOLVE_NOT_FINITE, FLAG_SOLVE_OVERFLOW };

typedef struct FLAG_Solve_diagnosis {
  FLAG_Solve_status status;
  FLAG_Solve_method method;
  int refinement_steps;
  double rcond;          /* an estimate of the reciprocal condition number of the equilibrated A */
  double backward_error; /* componentwise */
  double forward_error;  /* an estimate of the largest relative error of a column of X */
} FLAG_Solve_diagnosis;

/* X := inv(A) B, or the least-squares solution for a tall A, or that of least norm for a wide one. Unless `uplo` is
 * FLAG_FULL_MATRIX, A is the Hermitian matrix which that triangle stands for. A is not changed, X may be B, and
 * `diagnosis` may be null. It returns 0 if it has written X, even inside a scope. Otherwise it returns the first zero
 * pivot or, if there is none, min(m, n) + 1. */
FLAG_API FLAG_Error FLAG_Solve(FLAG_Uplo uplo, FLAG_Obj A, FLAG_Obj B, FLAG_Obj X, FLAG_Solve_diagnosis* diagnosis);

/* Why a mixed-precision solve has factored in double after all. */
typedef int FLAG_Fallback;
enum { FLAG_NO_FALLBACK, FLAG_OUT_OF_RANGE, FLAG_FACTORIZATION_FAILED, FLAG_REFINEMENT_STALLED };

/* X := inv(A) B, by LU if `uplo` is FLAG_FULL_MATRIX, and else by Cholesky from that triangle. A is not changed, X may
 * be B, and either pointer may be null. It returns LAPACK's info, even inside a scope, and writes X if that is 0. */
FLAG_API FLAG_Error FLAG_Solve_mixed(FLAG_Uplo uplo, FLAG_Obj A, FLAG_Obj B, FLAG_Obj X, int* steps,
                                     FLAG_Fallback* fallback);

#ifdef __cplusplus
}
#endif

#endif
