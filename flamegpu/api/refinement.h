/* The C call for the mixed-precision solve, which docs/solving.md describes. <flamegpu/FLAG.h> includes it. */
#ifndef FLAMEGPU_API_REFINEMENT_H
#define FLAMEGPU_API_REFINEMENT_H

#include <flamegpu/api/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Why it has factored in double after all. */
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
