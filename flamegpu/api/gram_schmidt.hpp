// Thin QR with an explicit Q.
#pragma once

#include <flamegpu/api/plan.hpp>
#include <flamegpu/api/view.hpp>

namespace flag {

// A := Q with Â = Q R, where A is m x n and m >= n. All of the n x n R is written, with zeros below a diagonal that is
// real and not negative. It fails at the first element of that diagonal that is 0 or NaN.
// With no plan, Q's columns are orthonormal to working precision whatever the rank and the condition of Â are.
FLAG_API Dim qr_gs(const View& A, const View& R, const Plan& plan = {}, Site site = {});

}  // namespace flag
