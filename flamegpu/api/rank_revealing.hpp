// Factorizations whose pivots reveal the rank. The pivots p are offsets, as LU's are, and `rank` is an int 1 x 1 view.
// A negative tolerance stands for the default one.
#pragma once

#include <flamegpu/api/plan.hpp>
#include <flamegpu/api/view.hpp>

namespace flag {

// lower(A) := L with P Â Pᵀ = L Lᴴ, or upper(A) := Lᴴ, for a positive semidefinite Â. Each pivot is the largest element
// that is left on the diagonal. It stops at one that does not exceed the tolerance, by default n ε times the first.
// The columns of L from there on are zero.
FLAG_API void chol_piv(const View& A, const View& p, const View& rank, double tolerance = -1, const Plan& plan = {},
                       Site site = {});

// A := U\R with Â Pᵀ = Q R, for any shape, and with T as in qr. Each pivot is the longest column that is left, or
// nearly so by the plan "hqrrp". The rank is the number of leading elements on R's diagonal whose modulus exceeds the
// tolerance, by default 2 max(m, n) ε times the largest. The factors are whole, whatever the rank is.
FLAG_API void qr_piv(const View& A, const View& T, const View& p, const View& rank, double tolerance = -1,
                     const Plan& plan = {}, Site site = {});

}  // namespace flag
