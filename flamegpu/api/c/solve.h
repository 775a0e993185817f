/* The calls that factor a matrix and solve a system in one step. Part of FLAG.h. */
#pragma once

/* The method that FLAG_Solve chose. */
typedef int FLAG_Solve_method;
enum {
  FLAG_BY_LOWER_TRIANGLE,
  FLAG_BY_UPPER_TRIANGLE,
  FLAG_BY_CHOLESKY,
  FLAG_BY_LU,
  FLAG_BY_QR,
  FLAG_BY_LEAST_SQUARES,
  FLAG_BY_MINIMUM_NORM,
  FLAG_BY_PIVOTED_QR
};

/* How a solve ended. X is written only in the first two cases. A doubtful X may have fewer than two correct digits. */
typedef int FLAG_Solve_status;
enum { FLAG_SOLVED, FLAG_SOLVE_DOUBTFUL, FLAG_SOLVE_SINGULAR, FLAG_SOLVE_NOT_FINITE, FLAG_SOLVE_OVERFLOW };

/* What FLAG_Solve found out about the system and its solution. */
typedef struct FLAG_Solve_diagnosis {
  FLAG_Solve_status status;
  FLAG_Solve_method method;
  int refinement_steps;
  double rcond;          /* an estimate of the reciprocal condition number of the equilibrated A */
  double backward_error; /* componentwise */
  double forward_error;  /* an estimate of the largest relative error of a column of X */
} FLAG_Solve_diagnosis;

/* X := A⁻¹ B, or the least-squares solution for a tall A, or the solution of least norm for a wide A. Unless `uplo` is
 * FLAG_FULL_MATRIX, A is Hermitian and only that triangle is read. X may be B, and `diagnosis` may be null.
 * Returns 0 if X was written, and otherwise the first zero pivot or, if there is none, min(m, n) + 1. It waits for that
 * result even inside a scope. */
FLAG_API FLAG_Error FLAG_Solve(FLAG_Uplo uplo, FLAG_In A, FLAG_In B, FLAG_Out X, FLAG_Solve_diagnosis* diagnosis);
/* The same, but it also answers a singular or rank-deficient system, with the least-squares solution of least norm.
 * Singular values below about `tolerance` times the largest count as zero, and a negative tolerance stands for the
 * default one. Either pointer may be null. */
FLAG_API FLAG_Error FLAG_Solve_min_norm(FLAG_Uplo uplo, FLAG_In A, FLAG_In B, FLAG_Out X, double tolerance,
                                        FLAG_Dim* rank, FLAG_Solve_diagnosis* diagnosis);

/* The reason why a mixed-precision solve factored in double precision after all. */
typedef int FLAG_Fallback;
enum { FLAG_NO_FALLBACK, FLAG_OUT_OF_RANGE, FLAG_FACTORIZATION_FAILED, FLAG_REFINEMENT_STALLED };

/* X := A⁻¹ B, by factoring in single precision and refining in double. It uses LU if `uplo` is FLAG_FULL_MATRIX, and
 * otherwise Cholesky on that triangle. X may be B, and either pointer may be null.
 * Returns LAPACK's info, even inside a scope, and writes X if that is 0. */
FLAG_API FLAG_Error FLAG_Solve_mixed(FLAG_Uplo uplo, FLAG_In A, FLAG_In B, FLAG_Out X, int* steps,
                                     FLAG_Fallback* fallback);
