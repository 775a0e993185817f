/* A libflame program that hands its heaviest step to FLAG: it solves A X = B, and FLAG factors A.
 *
 * Link it with -lflamegpu -lflame and a BLAS. */
#include <FLAME.h>
#include <flamegpu/libflame.h>

#include <stdio.h>

/* Does what FLA_Chol does, on a GPU if there is one. Returns LAPACK's info. */
static int factor_with_flag(FLA_Obj A) {
  FLAG_Obj copy;
  FLAG_Obj_create(FLA_Obj_datatype(A), (FLAG_Dim)FLA_Obj_length(A), (FLAG_Dim)FLA_Obj_width(A), &copy);

  FLAG_Obj_set(A, copy); /* from libflame to the device */
  const int info = FLAG_Chol(FLAG_LOWER_TRIANGULAR, copy);
  FLAG_Obj_get(copy, A); /* and back */

  FLAG_Obj_free(&copy);
  return info;
}

int main(void) {
  const dim_t n = 200;
  const dim_t right_hand_sides = 3;
  FLA_Init();
  FLAG_Init();

  /* A problem whose solution is known. */
  FLA_Obj A, B, X, solution;
  FLA_Obj_create(FLA_DOUBLE, n, n, 0, 0, &A);
  FLA_Obj_create(FLA_DOUBLE, n, right_hand_sides, 0, 0, &solution);
  FLA_Random_spd_matrix(FLA_LOWER_TRIANGULAR, A);
  FLA_Random_matrix(solution);
  FLA_Obj_create_copy_of(FLA_NO_TRANSPOSE, solution, &B);
  FLA_Obj_create_copy_of(FLA_NO_TRANSPOSE, solution, &X);
  FLA_Symm(FLA_LEFT, FLA_LOWER_TRIANGULAR, FLA_ONE, A, solution, FLA_ZERO, B);

  const int info = factor_with_flag(A);
  FLA_Chol_solve(FLA_LOWER_TRIANGULAR, A, B, X);

  /* Summed here, since libflame's FLA_Max_elemwise_diff would overlook a NaN. */
  double error = 0;
  FLA_Axpy(FLA_MINUS_ONE, solution, X);
  const double* x = FLA_Obj_buffer_at_view(X);
  for (dim_t j = 0; j < right_hand_sides; j++) {
    for (dim_t i = 0; i < n; i++) error += fabs(x[i + j * FLA_Obj_col_stride(X)]);
  }
  printf("libflame's solve with a factor made on %s: info %d, error %g\n", FLAG_Backend_name(), info, error);

  FLA_Obj_free(&A);
  FLA_Obj_free(&B);
  FLA_Obj_free(&X);
  FLA_Obj_free(&solution);
  FLAG_Finalize();
  FLA_Finalize();
  return info == 0 && error < 1e-8 ? 0 : 1;
}
