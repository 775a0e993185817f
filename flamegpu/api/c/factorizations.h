/* FLAME/C's factorizations, inverses and solves. Part of FLAG.h.
 *
 * The factors overwrite A. A factorization that fails returns the position of its first bad pivot, from 1. A solve
 * takes the factors in A, and its X may be B itself. */
#pragma once

/* ---- Cholesky, and inverses in one triangle ---- */

/* A = L Lᴴ, or A = Uᴴ U. It fails at a pivot that is not positive. */
FLAG_API FLAG_Error FLAG_Chol(FLAG_Uplo uplo, FLAG_Out A);
/* Solves L Lᴴ X = B, or Uᴴ U X = B. */
FLAG_API FLAG_Error FLAG_Chol_solve(FLAG_Uplo uplo, FLAG_In A, FLAG_In B, FLAG_Out X);
/* Inverts a triangular A. It fails at a zero on the diagonal. */
FLAG_API FLAG_Error FLAG_Trinv(FLAG_Uplo uplo, FLAG_Diag diag, FLAG_Out A);
/* A := Lᴴ L, or A := U Uᴴ. */
FLAG_API FLAG_Error FLAG_Ttmm(FLAG_Uplo uplo, FLAG_Out A);
/* Inverts a Hermitian positive definite A. It fails as FLAG_Chol does. */
FLAG_API FLAG_Error FLAG_SPDinv(FLAG_Uplo uplo, FLAG_Out A);

/* ---- LU. The pivots p are a vector of ints. In their native form, row i is swapped with row i + p[i]. ---- */

typedef int FLAG_Pivot_type;
enum { FLAG_NATIVE_PIVOTS = 700, FLAG_LAPACK_PIVOTS };

/* A = L U, with no pivoting. It fails at a pivot that is zero. */
FLAG_API FLAG_Error FLAG_LU_nopiv(FLAG_Out A);
/* Solves L U X = B. */
FLAG_API FLAG_Error FLAG_LU_nopiv_solve(FLAG_In A, FLAG_In B, FLAG_Out X);
/* P A = L U, with partial pivoting and min(m, n) pivots. It fails at a zero pivot, but still completes the factors. */
FLAG_API FLAG_Error FLAG_LU_piv(FLAG_Out A, FLAG_Out p);
/* Solves L U X = P B. */
FLAG_API FLAG_Error FLAG_LU_piv_solve(FLAG_In A, FLAG_In p, FLAG_In B, FLAG_Out X);
/* A := op(P) A, or A op(P). */
FLAG_API FLAG_Error FLAG_Apply_pivots(FLAG_Side side, FLAG_Trans trans, FLAG_In p, FLAG_Out A);
/* Converts p to LAPACK's form, which has row numbers counted from 1, or back to the native form. */
FLAG_API FLAG_Error FLAG_Shift_pivots_to(FLAG_Pivot_type ptype, FLAG_Out p);
/* A := P */
FLAG_API FLAG_Error FLAG_Form_perm_matrix(FLAG_In p, FLAG_Out A);

/* ---- Householder QR in the UT form. api/factorizations.hpp describes T, which holds the triangular factors. ---- */

typedef int FLAG_Direct;
typedef int FLAG_Store;
enum { FLAG_FORWARD = 800, FLAG_BACKWARD };
enum { FLAG_COLUMNWISE = 900, FLAG_ROWWISE };

/* A = Q R, for any shape. R overwrites the upper triangle, and the reflectors lie below it. */
FLAG_API FLAG_Error FLAG_QR_UT(FLAG_Out A, FLAG_Out T);
/* Creates a T that suits A. */
FLAG_API FLAG_Error FLAG_QR_UT_create_T(FLAG_Obj A, FLAG_Obj* T);
/* Finds the X that minimises the norm of Q R X - B. A must have at least as many rows as columns. */
FLAG_API FLAG_Error FLAG_QR_UT_solve(FLAG_In A, FLAG_In T, FLAG_In B, FLAG_Out X);
/* Writes the first columns of the unitary factor to Q, which may be A itself. */
FLAG_API FLAG_Error FLAG_QR_UT_form_Q(FLAG_In A, FLAG_In T, FLAG_Out Q);
/* Copies each reflector's τ from T into a vector. */
FLAG_API FLAG_Error FLAG_QR_UT_recover_tau(FLAG_In T, FLAG_Out tau);
/* Computes T from the reflectors in A and the vector of their τ. */
FLAG_API FLAG_Error FLAG_Accum_T_UT(FLAG_Direct direct, FLAG_Store storev, FLAG_In A, FLAG_In tau, FLAG_Out T);
/* Finds the Hermitian reflector that annihilates x2 in [chi_1; x2]. Its vector overwrites x2. */
FLAG_API FLAG_Error FLAG_Househ2_UT(FLAG_Side side, FLAG_Out chi_1, FLAG_Out x2, FLAG_Out tau);
/* Applies the reflector with the vector [1; u2] to [a1; A2], from either side. */
FLAG_API FLAG_Error FLAG_Apply_H2_UT(FLAG_Side side, FLAG_In tau, FLAG_In u2, FLAG_Out a1, FLAG_Out A2);
/* Multiplies B by Q or Qᴴ, from either side. W is not used, since the library allocates its own workspace. */
FLAG_API FLAG_Error FLAG_Apply_Q_UT(FLAG_Side side, FLAG_Trans trans, FLAG_Direct direct, FLAG_Store storev, FLAG_In A,
                                    FLAG_In T, FLAG_Obj W, FLAG_Out B);
/* Creates a W that libflame would accept for either side. */
FLAG_API FLAG_Error FLAG_Apply_Q_UT_create_workspace(FLAG_Obj T, FLAG_Obj B, FLAG_Obj* W);
/* Creates a W that libflame would accept for this side. */
FLAG_API FLAG_Error FLAG_Apply_Q_UT_create_workspace_side(FLAG_Side side, FLAG_Obj T, FLAG_Obj B, FLAG_Obj* W);
