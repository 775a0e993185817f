/* A blocked Cholesky factorization as FLAME derives it, on a GPU if there is one.
 *
 * The matrix goes to the device once, is factored there, and comes back once. */
#include <flamegpu/FLAG.h>

#include <math.h>
#include <stdio.h>

/* Overwrites the lower triangle of A with L, where A = L Lᴴ.
 * Invariant: ATL = LTL, ABL = LBL, ABR = ÂBR − LBL LBLᴴ. */
/* clang-format off */
static void cholesky(FLAG_Obj A, FLAG_Dim block_size) {
  FLAG_Obj ATL, ATR,   A00, A01, A02,
           ABL, ABR,   A10, A11, A12,
                       A20, A21, A22;

  FLAG_Part_2x2(A,   &ATL, &ATR,
                     &ABL, &ABR,   0, 0, FLAG_TL);

  while (FLAG_Obj_length(ATL) < FLAG_Obj_length(A)) {
    FLAG_Dim b = FLAG_Obj_length(ABR) < block_size ? FLAG_Obj_length(ABR) : block_size;

    FLAG_Repart_2x2_to_3x3(ATL, /**/ ATR,      &A00, /**/ &A01, &A02,
                         /* ************ */  /* ********************* */
                                               &A10, /**/ &A11, &A12,
                           ABL, /**/ ABR,      &A20, /**/ &A21, &A22,   b, b, FLAG_BR);

    /* A11 := chol(A11) */
    FLAG_Chol(FLAG_LOWER_TRIANGULAR, A11);

    /* A21 := A21 L11⁻ᴴ */
    FLAG_Trsm(FLAG_RIGHT, FLAG_LOWER_TRIANGULAR, FLAG_CONJ_TRANSPOSE, FLAG_NONUNIT_DIAG, FLAG_ONE, A11, A21);

    /* A22 := A22 − A21 A21ᴴ */
    FLAG_Herk(FLAG_LOWER_TRIANGULAR, FLAG_NO_TRANSPOSE, FLAG_MINUS_ONE, A21, FLAG_ONE, A22);

    FLAG_Cont_with_3x3_to_2x2(&ATL, /**/ &ATR,      A00, A01, /**/ A02,
                                                    A10, A11, /**/ A12,
                            /* ************** */  /* ****************** */
                              &ABL, /**/ &ABR,      A20, A21, /**/ A22,   FLAG_TL);
  }
}
/* clang-format on */

enum { N = 200 };

int main(void) {
  /* The matrix with entries 4 min(i, j) has a factor of all twos. Arrays are column-major. */
  static double a[N * N];
  for (int j = 0; j < N; j++) {
    for (int i = j; i < N; i++) a[i + j * N] = 4 * (j + 1);
  }

  /* No call below checks for errors: a mistake prints its file and line, and ends the program. */
  FLAG_Init();
  FLAG_Obj A;
  FLAG_Obj_create(FLAG_DOUBLE, N, N, &A);
  FLAG_Obj_upload(a, N, A);

  /* Inside a scope no call waits for the device. Its end tells of the first pivot that was not positive. */
  FLAG_Begin();
  cholesky(A, 48);
  const int info = FLAG_End();

  FLAG_Obj_download(A, a, N);
  double error = 0;
  for (int j = 0; j < N; j++) {
    for (int i = j; i < N; i++) error += fabs(a[i + j * N] - 2);
  }
  printf("Cholesky of order %d on %s: info %d, error %g\n", N, FLAG_Obj_backend(A), info, error);

  FLAG_Obj_free(&A);
  FLAG_Finalize();
  return info == 0 && error < 1e-9 ? 0 : 1;
}
