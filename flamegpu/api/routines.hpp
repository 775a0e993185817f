// The computational routines. Transposition, conjugation, triangles and unit diagonals are properties of the views.
#pragma once

#include <flamegpu/api/plan.hpp>
#include <flamegpu/api/view.hpp>

#include <cstdint>

namespace flag {

// ---- Factorizations. They return LAPACK's info, or 0 inside a scope. ----

// lower(A) := L with A = L Lᴴ, or upper(A) := U with A = Uᴴ U.
FLAG_API Dim chol(const View& A, const Plan& plan = {}, Site site = {});
// The 1 x 1 Cholesky: alpha := √re(alpha), failing unless that is positive.
FLAG_API Dim square_root(const View& alpha, Site site = {});
// A := L\U with A = L U and L unit lower, with no pivoting. It fails at a pivot that is zero.
FLAG_API Dim lu_nopiv(const View& A, const Plan& plan = {}, Site site = {});

// ---- Level 3 ----

// C := alpha A B + beta C
FLAG_API void gemm(const Scalar& alpha, const View& A, const View& B, const Scalar& beta, const View& C,
                   const Plan& plan = {}, Site site = {});
// C := alpha A Aᴴ + beta C, on the triangle that C names. The scalars are real.
FLAG_API void herk(const Scalar& alpha, const View& A, const Scalar& beta, const View& C, const Plan& plan = {},
                   Site site = {});
// C := alpha A Aᵀ + beta C, on the triangle that C names.
FLAG_API void syrk(const Scalar& alpha, const View& A, const Scalar& beta, const View& C, const Plan& plan = {},
                   Site site = {});
// C := alpha A B + beta C, or alpha B A + beta C, for the Hermitian or symmetric matrix whose triangle A names.
FLAG_API void hemm(Side side, const Scalar& alpha, const View& A, const View& B, const Scalar& beta, const View& C,
                   const Plan& plan = {}, Site site = {});
FLAG_API void symm(Side side, const Scalar& alpha, const View& A, const View& B, const Scalar& beta, const View& C,
                   const Plan& plan = {}, Site site = {});
// C := alpha A Bᴴ + conj(alpha) B Aᴴ + beta C, on the triangle that C names. Beta is real.
FLAG_API void her2k(const Scalar& alpha, const View& A, const View& B, const Scalar& beta, const View& C,
                    const Plan& plan = {}, Site site = {});
// C := alpha A Bᵀ + alpha B Aᵀ + beta C, on the triangle that C names.
FLAG_API void syr2k(const Scalar& alpha, const View& A, const View& B, const Scalar& beta, const View& C,
                    const Plan& plan = {}, Site site = {});
// B := alpha A⁻¹ B, or alpha B A⁻¹, for a triangular A.
FLAG_API void trsm(Side side, const Scalar& alpha, const View& A, const View& B, const Plan& plan = {}, Site site = {});
// B := alpha A B, or alpha B A, for a triangular A.
FLAG_API void trmm(Side side, const Scalar& alpha, const View& A, const View& B, const Plan& plan = {}, Site site = {});

// ---- Levels 2 and 1. A vector is a row or a column, and counts as a column. ----

// y := alpha A x + beta y
FLAG_API void gemv(const Scalar& alpha, const View& A, const View& x, const Scalar& beta, const View& y,
                   const Plan& plan = {}, Site site = {});
// The same, for the Hermitian or symmetric matrix whose triangle A names.
FLAG_API void hemv(const Scalar& alpha, const View& A, const View& x, const Scalar& beta, const View& y,
                   const Plan& plan = {}, Site site = {});
FLAG_API void symv(const Scalar& alpha, const View& A, const View& x, const Scalar& beta, const View& y,
                   const Plan& plan = {}, Site site = {});
// A := A + alpha x yᵀ
FLAG_API void ger(const Scalar& alpha, const View& x, const View& y, const View& A, Site site = {});
// A := A + alpha x xᴴ, and A := A + alpha x xᵀ, on the triangle that A names.
FLAG_API void her(const Scalar& alpha, const View& x, const View& A, Site site = {});
FLAG_API void syr(const Scalar& alpha, const View& x, const View& A, Site site = {});
// A := A + alpha x yᴴ + conj(alpha) y xᴴ, and A := A + alpha x yᵀ + alpha y xᵀ, on the triangle that A names.
FLAG_API void her2(const Scalar& alpha, const View& x, const View& y, const View& A, Site site = {});
FLAG_API void syr2(const Scalar& alpha, const View& x, const View& y, const View& A, Site site = {});
// x := A⁻¹ x, and x := A x, for a triangular A.
FLAG_API void trsv(const View& A, const View& x, Site site = {});
FLAG_API void trmv(const View& A, const View& x, Site site = {});
// rho := alpha xᵀ y + beta rho
FLAG_API void dots(const Scalar& alpha, const View& x, const View& y, const Scalar& beta, const View& rho,
                   Site site = {});

// ---- Element by element. They write the triangle that B names, if any, and skip a unit diagonal. ----

FLAG_API void set(const Scalar& alpha, const View& B, Site site = {});                  // B := alpha
FLAG_API void copy(const View& A, const View& B, Site site = {});                       // B := A
FLAG_API void scal(const Scalar& alpha, const View& B, Site site = {});                 // B := alpha B
FLAG_API void inv_scal(const Scalar& alpha, const View& B, Site site = {});             // B := B / alpha
FLAG_API void axpy(const Scalar& alpha, const View& A, const View& B, Site site = {});  // B := B + alpha A
// These set B's diagonal to alpha, add alpha to it, and clear its imaginary parts.
FLAG_API void set_diagonal(const Scalar& alpha, const View& B, Site site = {});
FLAG_API void shift_diagonal(const Scalar& alpha, const View& B, Site site = {});
FLAG_API void make_diagonal_real(const View& A, Site site = {});

// These fill the rest of A's rectangle from the triangle that it names: with zeros (and a unit diagonal's ones), with
// its transpose, or with its adjoint (and make the diagonal real).
FLAG_API void triangularize(const View& A, Site site = {});
FLAG_API void symmetrize(const View& A, Site site = {});
FLAG_API void hermitianize(const View& A, Site site = {});

// ---- Norms, into a real 1 x 1 view on A's device. Beyond a triangle A counts as zero. Any NaN gives NaN. ----

// The largest column sum of absolute values, and the largest absolute value.
FLAG_API void norm1(const View& A, const View& result, Site site = {});
FLAG_API void max_abs(const View& A, const View& result, Site site = {});
// The same, brought to the host.
FLAG_API double norm1(const View& A, Site site = {});
FLAG_API double max_abs(const View& A, Site site = {});

// ---- Test matrices ----

// What is known of a matrix. A triangular, symmetric, Hermitian or positive definite operand names one triangle.
enum class Structure { general, triangular, symmetric, hermitian, positive_definite };

// Fills A or the triangle that it names, alike on every back end, with parts in [-1, 1). A `positive_definite` one has
// a larger diagonal. In a `triangular` one, both triangles are well conditioned, with either diagonal.
FLAG_API void randomize(const View& A, Structure structure, std::uint64_t seed, Site site = {});

}  // namespace flag
