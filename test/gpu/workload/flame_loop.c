#include <flamegpu/FLAG.h>

/* A user's unblocked Cholesky in C, inside a scope. Returns `info`. */
int chol_in_c_scope(FLAG_Obj A) {
  FLAG_Obj ATL, ATR, ABL, ABR, A00, a01, A02, a10t, alpha11, a12t, A20, a21, A22;
  FLAG_Begin();
  FLAG_Part_2x2(A, &ATL, &ATR, &ABL, &ABR, 0, 0, FLAG_TL);
  while (FLAG_Obj_length(ABR) > 0) {
    FLAG_Repart_2x2_to_3x3(ATL, ATR, &A00, &a01, &A02, &a10t, &alpha11, &a12t, ABL, ABR, &A20, &a21, &A22, 1, 1,
                           FLAG_BR);
    FLAG_Chol(FLAG_LOWER_TRIANGULAR, alpha11);
    FLAG_Inv_scal(alpha11, a21);
    FLAG_Her(FLAG_LOWER_TRIANGULAR, FLAG_MINUS_ONE, a21, A22);
    FLAG_Cont_with_3x3_to_2x2(&ATL, &ATR, A00, a01, A02, a10t, alpha11, a12t, &ABL, &ABR, A20, a21, A22, FLAG_TL);
  }
  return FLAG_End();
}
