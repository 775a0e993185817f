/* Random matrices with a chosen spectrum, rank or condition number. Part of FLAG.h. */
#pragma once

/* What such a matrix is. */
typedef int FLAG_Matrix_kind;
enum {
  FLAG_KIND_GENERAL,
  FLAG_KIND_LOWER_TRIANGULAR,
  FLAG_KIND_SYMMETRIC,
  FLAG_KIND_HERMITIAN,
  FLAG_KIND_POSITIVE_DEFINITE
};

/* These fill all of A, and one seed always gives one matrix. */

/* The `count` values are the eigenvalues of a Hermitian or positive definite A, and the singular values of any other.
 * If there are fewer than min(m, n), the rest are 0. */
FLAG_API FLAG_Error FLAG_Random_matrix_with_spectrum(FLAG_Matrix_kind kind, FLAG_Dim count, const double* values,
                                                     uint64_t seed, FLAG_Out A);
/* The singular values fall by equal ratios from 1 to 1 / condition. */
FLAG_API FLAG_Error FLAG_Random_matrix_with_condition(FLAG_Matrix_kind kind, double condition, uint64_t seed,
                                                      FLAG_Out A);
/* The first `rank` singular values fall by equal ratios from 1 to 0.1, and the rest are 0. */
FLAG_API FLAG_Error FLAG_Random_matrix_with_rank(FLAG_Matrix_kind kind, FLAG_Dim rank, uint64_t seed, FLAG_Out A);
