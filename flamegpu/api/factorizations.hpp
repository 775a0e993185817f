// Inverses and solves, and the factorizations other than Cholesky. Those that can fail return LAPACK's info, or 0
// inside a scope.
#pragma once

#include <flamegpu/api/matrix.hpp>
#include <flamegpu/api/plan.hpp>
#include <flamegpu/api/sweep.hpp>

namespace flag {

// ---- Inverses, in place on the triangle that A names ----

// A := A⁻¹ for a triangular A. It fails at the first zero on the diagonal.
FLAG_API Dim trinv(const View& A, const Plan& plan = {}, Site site = {});
// lower(A) := Lᴴ L, or upper(A) := U Uᴴ.
FLAG_API void ttmm(const View& A, const Plan& plan = {}, Site site = {});
// A := A⁻¹ for a positive definite A. It fails as Cholesky does.
FLAG_API Dim spdinv(const View& A, const Plan& plan = {}, Site site = {});

// ---- Solves: B := Â⁻¹ B, given the factors of Â in A ----

// A names the triangle that chol has factored.
FLAG_API void chol_solve(const View& A, const View& B, Site site = {});
// A holds L\U, as lu_nopiv leaves it.
FLAG_API void lu_nopiv_solve(const View& A, const View& B, Site site = {});

// ---- LU with partial pivoting. Pivots are a vector of ints: row i is swapped with row i + p[i], from the top. ----

// Room for A's min(m, n) pivots.
FLAG_API Matrix pivots_for(const View& A, Site site = {});
// A := L\U with P Â = L U, for any shape. It fails at the first zero on U's diagonal, but the factors are still whole.
FLAG_API Dim lu(const View& A, const View& p, const Plan& plan = {}, Site site = {});
// The LU of one column: swaps its largest element to the top, and divides the others by it.
FLAG_API Dim eliminate(const View& a, const View& pivot, Site site = {});
// B := Â⁻¹ B, or B Â⁻¹.
FLAG_API void lu_solve(Side side, const View& A, const View& p, const View& B, Site site = {});
// B := P B, and B := Pᵀ B. Pass transpose(B) to swap columns. B may be int.
FLAG_API void apply_pivots(const View& p, const View& B, Site site = {});
FLAG_API void undo_pivots(const View& p, const View& B, Site site = {});
// To and from LAPACK's pivots, which are row numbers counted from 1.
FLAG_API void pivots_to_lapack(const View& p, Site site = {});
FLAG_API void pivots_from_lapack(const View& p, Site site = {});

// ---- Householder QR in the UT form ----
//
// Q = H₁ H₂ ... with H = I − u uᴴ / τ, which is I − U T⁻¹ Uᴴ for a triangle T with the τ on its diagonal and UᴴU above
// it. U lies below A's diagonal. A b x min(m, n) operand T holds that triangle's diagonal blocks of order b, side by
// side, so one of a single row holds just the τ. The reflectors are LAPACK's, and τ is the reciprocal of its tau.

// The τ of a column that needs no reflection, where LAPACK has 0. It makes H the identity to the last bit.
inline constexpr double identity_tau = 0x1p60;

// Room for A's triangles, of an order that suits its device.
FLAG_API Matrix triangles_for(const View& A, Site site = {});
// A := U\R with Â = Q R, for any shape. R's diagonal is real. Any plan goes with any height of T.
FLAG_API void qr(const View& A, const View& T, const Plan& plan = {}, Site site = {});
// B := Q B, and B := Qᴴ B. For B Qᴴ and B Q, pass adjoint(B).
FLAG_API void apply_q(const View& A, const View& T, const View& B, Site site = {});
FLAG_API void apply_q_adjoint(const View& A, const View& T, const View& B, Site site = {});
// The first columns of Q, as many as the output has.
FLAG_API void form_q(const View& A, const View& T, const View& Q, Site site = {});
// Least squares, for m >= n: B's first n rows become the X that minimises ‖Â X − B‖, and the other rows have the norm
// of that residual.
FLAG_API void qr_solve(const View& A, const View& T, const View& B, Site site = {});
// From the triangles to the vector of the τ, and back.
FLAG_API void recover_tau(const View& T, const View& t, Site site = {});
FLAG_API void accumulate_t(const View& A, const View& t, const View& T, Site site = {});

// LAPACK's reflector leaves a real number. A Hermitian one, which is libflame's, has a real τ instead.
enum class Reflector { lapack, hermitian };
// Finds the H with Hᴴ [chi; x] = [beta; 0] and u = [1; u2]. Then chi := beta and x := u2.
FLAG_API void householder(const View& chi, const View& x, const View& tau, Reflector kind = Reflector::lapack,
                          Site site = {});
// [aᵀ; A] := H [aᵀ; A]. For Hᴴ, pass conjugate(tau).
FLAG_API void reflect(const View& tau, const View& u2, const View& a, const View& A, Site site = {});

}  // namespace flag
