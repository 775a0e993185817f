// Â = Q R, with Q over A. A part that an invariant does not mention is as it was.
//
// For a matrix of condition κ, classical Gram-Schmidt (CGS) loses orthogonality as κ² ε, and the modified form (MGS)
// as κ ε.
#include "qr_gs.hpp"

namespace flag::algorithms {
namespace {

void normalize(View a1, View rho11) {
  nrm2(a1, rho11);  // ρ11 := ‖a1‖
  fail_unless_above(rho11, 0, rho11);
  inv_scal(rho11, a1);  // a1 := a1 / ρ11
}

// clang-format off
void qr_gs_cgs(View A, View R, Plan plan) {
  for (auto [a, r] : sweep(columns(A), diagonal(R), forward, plan.block())) {
    auto [A0, A1, A2] = a;
    auto [R00, R01, R02, R10, R11, R12, R20, R21, R22] = r;
    gemm(1, adjoint(A0), A1, 0, R01);  // R01 := Q0ᴴ A1
    gemm(-1, A0, R01, 1, A1);          // A1 := A1 − Q0 R01
    qr_gs(A1, R11, plan.inner());      // A1, R11 := qr_gs(A1)
    set(0, R21);
  }
}

void qr_gs_mgs(View A, View R, Plan plan) {
  for (auto [a, r] : sweep(columns(A), diagonal(R), forward, plan.block())) {
    auto [A0, A1, A2] = a;
    auto [R00, R01, R02, R10, R11, R12, R20, R21, R22] = r;
    qr_gs(A1, R11, plan.inner());      // A1, R11 := qr_gs(A1)
    gemm(1, adjoint(A1), A2, 0, R12);  // R12 := Q1ᴴ A2
    gemm(-1, A1, R12, 1, A2);          // A2 := A2 − Q1 R12
    set(0, R21);
  }
}

void qr_gs_unb_cgs(View A, View R) {
  for (auto [a, r] : sweep(columns(A), diagonal(R), forward, 1)) {
    auto [A0, a1, A2] = a;
    auto [R00, r01, R02, r10t, rho11, r12t, R20, r21, R22] = r;
    gemv(1, adjoint(A0), a1, 0, r01);  // r01 := Q0ᴴ a1
    gemv(-1, A0, r01, 1, a1);          // a1 := a1 − Q0 r01
    normalize(a1, rho11);
    set(0, r21);
  }
}

void qr_gs_unb_mgs(View A, View R) {
  for (auto [a, r] : sweep(columns(A), diagonal(R), forward, 1)) {
    auto [A0, a1, A2] = a;
    auto [R00, r01, R02, r10t, rho11, r12t, R20, r21, R22] = r;
    normalize(a1, rho11);
    gemv(1, transpose(A2), conjugate(a1), 0, r12t);  // r12ᵀ := q1ᴴ A2
    ger(-1, a1, r12t, A2);                           // A2 := A2 − q1 r12ᵀ
    set(0, r21);
  }
}
// clang-format on

// The invariants as code. They take the original operands to what they hold when the loop has reached the cut.
void left_done(Columns A, Quadrants R) {
  qr_gs(A.L, R.TL);
  set(0, R.BL);
}

void right_updated(Columns A, Quadrants R) {
  left_done(A, R);
  gemm(1, adjoint(A.L), A.R, 0, R.TR);
  gemm(-1, A.L, R.TR, 1, A.R);
}

}  // namespace

std::vector<Variant> qr_gs_variants() {
  const char* classical = "AL = QL, RTL = QLᴴ ÂL, RBL = 0";
  const char* modified = "AL = QL, RTL = QLᴴ ÂL, RBL = 0, RTR = QLᴴ ÂR, AR = ÂR − QL RTR";
  return {{"cgs", qr_gs_cgs, classical, Pme{"n", left_done}},
          {"mgs", qr_gs_mgs, modified, Pme{"n", right_updated}},
          {"unb_cgs", qr_gs_unb_cgs, classical, Pme{"n", left_done}},
          {"unb_mgs", qr_gs_unb_mgs, modified, Pme{"n", right_updated}},
          {"unb_cholqr2", cholesky_qr2},
          {"unb_householder", householder_qr}};
}

}  // namespace flag::algorithms
