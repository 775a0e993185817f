/* What a loop needs in order to pivot, to stop early and to fail. Part of FLAG.h. */
#pragma once

/* ---- Views and element-wise calls. Where an input is `any`, it is a constant, a 1 x 1 object or as large as B. ----
 */

/* Makes `d` a view of A's diagonal, as a column that any call can read or write. */
FLAG_API FLAG_Error FLAG_Obj_diagonal(FLAG_Obj A, FLAG_Obj* d);
/* b := sqrt(re(b)) */
FLAG_API FLAG_Error FLAG_Sqrt_elemwise(FLAG_Out B);
/* b := the larger of re(a) and re(b), or NaN if either is. A is `any`. */
FLAG_API FLAG_Error FLAG_Max_elemwise(FLAG_In A, FLAG_Out B);
/* b stays where re(x) > re(y), and b := a elsewhere. X, Y and A are `any`, but X and Y are not both constants. */
FLAG_API FLAG_Error FLAG_Select_elemwise(FLAG_In X, FLAG_In Y, FLAG_In A, FLAG_Out B);
/* d[j] := the 2-norm of column j of A. The vector d has A's type or its real counterpart. */
FLAG_API FLAG_Error FLAG_Column_nrm2(FLAG_In A, FLAG_Out d);

/* ---- Givens rotations, G = [c s; -conj(s) c] ---- */

/* Finds the G with G [chi; psi] = [r; 0], as LAPACK's LARTG does. Then chi := r and psi := 0. */
FLAG_API FLAG_Error FLAG_Givens(FLAG_Out chi, FLAG_Out psi, FLAG_Out c, FLAG_Out s);
/* Applies G to each pair of elements of the vectors x and y. */
FLAG_API FLAG_Error FLAG_Rotate(FLAG_In c, FLAG_In s, FLAG_Out x, FLAG_Out y);

/* ---- Pivots ---- */

/* How the triangle that is not stored follows from the one that is. */
typedef int FLAG_Symmetry;
enum { FLAG_HERMITIAN = 1100, FLAG_SYMMETRIC, FLAG_SKEW_SYMMETRIC };

/* The int 1 x 1 `index` := the place, from 0, of the first largest real part in x, or else of its first NaN. */
FLAG_API FLAG_Error FLAG_Argmax(FLAG_In x, FLAG_Out index);
/* A := P A P^T on one triangle, or A := P^T A P if `trans` is FLAG_TRANSPOSE. */
FLAG_API FLAG_Error FLAG_Apply_symmetric_pivots(FLAG_Symmetry symmetry, FLAG_Uplo uplo, FLAG_Trans trans, FLAG_In p,
                                                FLAG_Out A);

/* ---- Stopping and failing ---- */

/* Between these two, the thread's calls do nothing once a FLAG_Stop_unless_above has failed. `count` is an int 1 x 1
 * object, to which each test that passes adds 1. */
FLAG_API FLAG_Error FLAG_Stop_begin(FLAG_Obj count);
FLAG_API FLAG_Error FLAG_Stop_end(void);
/* Stops unless re(alpha) > re(bound). Returns 1 once the host knows of a stop, and otherwise 0. */
FLAG_API FLAG_Error FLAG_Stop_unless_above(FLAG_In alpha, FLAG_In bound);

/* A program's function that makes calls. It returns a negative code after an error. */
typedef FLAG_Error (*FLAG_Calls)(void* data);
/* Runs the calls, waits for them, and returns their `info`, which no enclosing call or scope sees. */
FLAG_API FLAG_Error FLAG_Attempt(FLAG_Calls calls, void* data);
/* Fails the running factorization at `pivot`, an element on its matrix's diagonal, unless re(alpha) > re(bound). */
FLAG_API FLAG_Error FLAG_Fail_unless_above(FLAG_In alpha, FLAG_In bound, FLAG_In pivot);
/* The same, whatever the elements are. */
FLAG_API FLAG_Error FLAG_Fail_at(FLAG_In pivot);
