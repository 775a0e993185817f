// Reductions that transform a matrix from both sides, and the updates of one triangle that they need.
#pragma once

#include <flamegpu/api/matrix.hpp>
#include <flamegpu/api/plan.hpp>

namespace flag {

// C := alpha A B + beta C, on the triangle that the square C names.
FLAG_API void gemmt(const Scalar& alpha, const View& A, const View& B, const Scalar& beta, const View& C,
                    const Plan& plan = {}, Site site = {});

// ---- Skew-symmetric updates. They use the triangle that the output names, without its diagonal. ----

// A := A + alpha (x yᵀ − y xᵀ)
FLAG_API void skr2(const Scalar& alpha, const View& x, const View& y, const View& A, Site site = {});
// C := alpha (A Bᵀ − B Aᵀ) + beta C
FLAG_API void skr2k(const Scalar& alpha, const View& A, const View& B, const Scalar& beta, const View& C,
                    const Plan& plan = {}, Site site = {});

// ---- Reduction of a Hermitian matrix to a real tridiagonal one, Qᴴ Â Q = T ----
//
// T overwrites the diagonal and the one next to it, in the triangle that A names. The rest of that triangle holds the
// n − 1 reflectors, where LAPACK has them. The column t holds their τ, which are the reciprocals of LAPACK's, as for
// QR.

// Room for the τ.
FLAG_API Matrix taus_for(const View& A, Site site = {});
// A := T and the reflectors.
FLAG_API void tridiag(const View& A, const View& t, const Plan& plan = {}, Site site = {});
// Copies T's diagonal to the real vector d, and the one next to it to the real vector e.
FLAG_API void tridiag_diagonals(const View& A, const View& d, const View& e, Site site = {});
// B := Q B, and B := Qᴴ B. For B Qᴴ and B Q, pass adjoint(B).
FLAG_API void tridiag_apply_q(const View& A, const View& t, const View& B, Site site = {});
FLAG_API void tridiag_apply_q_adjoint(const View& A, const View& t, const View& B, Site site = {});
// Writes Q to a matrix of A's size that does not overlap A.
FLAG_API void tridiag_form_q(const View& A, const View& t, const View& Q, Site site = {});

}  // namespace flag
