// Inverses and solves, and the factorizations other than Cholesky. Those that can fail return LAPACK's info, or 0
// inside a scope.
#pragma once

#include <flamegpu/api/plan.hpp>
#include <flamegpu/api/view.hpp>

namespace flag {

// ---- Inverses, in place on the triangle that A names ----

// A := A⁻¹ for a triangular A. It fails at the first zero on the diagonal.
FLAG_API Dim trinv(const View& A, const Plan& plan = {}, Site site = {});
// lower(A) := Lᴴ L, or upper(A) := U Uᴴ.
FLAG_API void ttmm(const View& A, const Plan& plan = {}, Site site = {});
// A := A⁻¹ for a positive definite A. It fails as Cholesky does.
FLAG_API Dim spdinv(const View& A, const Plan& plan = {}, Site site = {});

// ---- Solves: B := Â⁻¹ B, given the factors of Â in A ----

FLAG_API void chol_solve(const View& A, const View& B, Site site = {});
FLAG_API void lu_nopiv_solve(const View& A, const View& B, Site site = {});

}  // namespace flag
