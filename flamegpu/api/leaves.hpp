// Leaves that hand a call to its back end's routine. A user's operation may use them as, or in, its own leaf.
// Each needs a call that has been validated, returns false if the back end declines, and throws if the back end fails.
#pragma once

#include <flamegpu/api/call.hpp>
#include <flamegpu/api/factorizations.hpp>

struct FLAG_Tuning;

namespace flag::backend {

// The whole leaves of the operations with these names.
FLAG_API bool gemm(const Call& call);
FLAG_API bool herk(const Call& call);
FLAG_API bool syrk(const Call& call);
FLAG_API bool trsm(const Call& call);
FLAG_API bool trmm(const Call& call);
FLAG_API bool chol(const Call& call);

// These take the operands A, x and y, and return false if the back end's GEMM should do the work.
FLAG_API bool gemv(const Call& call);
FLAG_API bool symv(const Call& call);
FLAG_API bool hemv(const Call& call);

// The low-bit product, whose operands are W, x, the bias and y.
FLAG_API bool qgemv(const Call& call);
// Throws unless those operands suit each other.
FLAG_API void check_qgemv(const Call& call);

// These work in place on a small square, and the last two on its lower triangle.
FLAG_API bool lu_nopiv(const Call& call, const View& A);
FLAG_API bool trinv(const Call& call, const View& L);
FLAG_API bool ttmm(const Call& call, const View& L);

// These factor a panel with no more columns than rows. QR needs a square T.
FLAG_API bool lu(const Call& call, const View& A, const View& p);
FLAG_API bool qr(const Call& call, const View& A, const View& T, Reflector kind = Reflector::lapack);
// B := (I − U T⁻¹ Uᴴ) B, where U is the panel's unit lower trapezoid, and T an upper triangle or its adjoint.
FLAG_API bool block_reflector(const Call& call, const View& panel, const View& T, const View& B);
// Clears each row of W whose τ, on the diagonal of T, is identity_tau, so that its reflector spreads no Inf or NaN.
FLAG_API void skip_identities(const View& T, const View& W);

// Fails the running factorization at the first zero on the diagonal of a small, square A.
FLAG_API void check_diagonal(const Call& call, const View& A);
// The leaf of a factorization that leaves a 1 x 1 operand as it is, and fails if that is zero.
inline bool pivot(const Call& call) {
  if (call.operands[0].length() > 1) return false;
  check_diagonal(call, call.operands[0]);
  return true;
}

// The kernel settings of the plan that the call runs under, for a routine's arguments.
FLAG_API FLAG_Tuning tuning(const Call& call);

}  // namespace flag::backend
