// P Â = L U. Ã is Â after the interchanges found so far, and a part that an invariant does not mention is as it was.
// There is no variant 1 or 2, since a pivot cannot be chosen before its whole column is up to date.
#include "lu.hpp"

namespace flag::algorithms {
namespace {

// clang-format off
void lu_var3(View A, View p, Plan plan) {
  for (auto [a, pivots] : sweep(diagonal(A), rows(p), forward, plan.block())) {
    auto [A00, A01, A02, A10, A11, A12, A20, A21, A22] = a;
    auto [p0, p1, p2] = pivots;
    apply_pivots(p0, stacked(A01, A11, A21));  // catch up on the interchanges
    trsm(left, 1, unit(lower(A00)), A01);      // A01 := L00⁻¹ A01
    gemm(-1, A10, A01, 1, A11);                // A11 := A11 − A10 A01
    gemm(-1, A20, A01, 1, A21);                // A21 := A21 − A20 A01
    lu(stacked(A11, A21), p1, plan.inner());   // [A11; A21], p1 := lu([A11; A21])
    apply_pivots(p1, stacked(A10, A20));
  }
  if (A.width() > A.length()) finish_columns(A, p);
}

void lu_var4(View A, View p, Plan plan) {
  for (auto [a, pivots] : sweep(diagonal(A), rows(p), forward, plan.block())) {
    auto [A00, A01, A02, A10, A11, A12, A20, A21, A22] = a;
    auto [p0, p1, p2] = pivots;
    gemm(-1, A10, A01, 1, A11);               // A11 := A11 − A10 A01
    gemm(-1, A20, A01, 1, A21);               // A21 := A21 − A20 A01
    lu(stacked(A11, A21), p1, plan.inner());  // [A11; A21], p1 := lu([A11; A21])
    apply_pivots(p1, stacked(A10, A20));
    apply_pivots(p1, stacked(A12, A22));
    gemm(-1, A10, A02, 1, A12);               // A12 := A12 − A10 A02
    trsm(left, 1, unit(lower(A11)), A12);     // A12 := L11⁻¹ A12
  }
}

void lu_var5(View A, View p, Plan plan) {
  for (auto [a, pivots] : sweep(diagonal(A), rows(p), forward, plan.block())) {
    auto [A00, A01, A02, A10, A11, A12, A20, A21, A22] = a;
    auto [p0, p1, p2] = pivots;
    lu(stacked(A11, A21), p1, plan.inner());  // [A11; A21], p1 := lu([A11; A21])
    apply_pivots(p1, stacked(A10, A20));
    apply_pivots(p1, stacked(A12, A22));
    trsm(left, 1, unit(lower(A11)), A12);     // A12 := L11⁻¹ A12
    gemm(-1, A21, A12, 1, A22);               // A22 := A22 − A21 A12
  }
}

void lu_unb_var3(View A, View p) {
  for (auto [a, pivots] : sweep(diagonal(A), rows(p), forward, 1)) {
    auto [A00, a01, A02, a10t, alpha11, a12t, A20, a21, A22] = a;
    auto [p0, pi1, p2] = pivots;
    apply_pivots(p0, stacked(a01, alpha11, a21));  // catch up on the interchanges
    trsv(unit(lower(A00)), a01);                   // a01 := L00⁻¹ a01
    dots(-1, a10t, a01, 1, alpha11);               // α11 := α11 − a10ᵀ a01
    gemv(-1, A20, a01, 1, a21);                    // a21 := a21 − A20 a01
    eliminate(stacked(alpha11, a21), pi1);         // the pivot to the top; a21 := a21 / α11
    apply_pivots(pi1, stacked(a10t, A20));
  }
  if (A.width() > A.length()) finish_columns(A, p);
}

void lu_unb_var4(View A, View p) {
  for (auto [a, pivots] : sweep(diagonal(A), rows(p), forward, 1)) {
    auto [A00, a01, A02, a10t, alpha11, a12t, A20, a21, A22] = a;
    auto [p0, pi1, p2] = pivots;
    dots(-1, a10t, a01, 1, alpha11);          // α11 := α11 − a10ᵀ a01
    gemv(-1, A20, a01, 1, a21);               // a21 := a21 − A20 a01
    eliminate(stacked(alpha11, a21), pi1);    // the pivot to the top; a21 := a21 / α11
    apply_pivots(pi1, stacked(a10t, A20));
    apply_pivots(pi1, stacked(a12t, A22));
    gemv(-1, transpose(A02), a10t, 1, a12t);  // a12ᵀ := a12ᵀ − a10ᵀ A02
  }
}

void lu_unb_var5(View A, View p) {
  for (auto [a, pivots] : sweep(diagonal(A), rows(p), forward, 1)) {
    auto [A00, a01, A02, a10t, alpha11, a12t, A20, a21, A22] = a;
    auto [p0, pi1, p2] = pivots;
    eliminate(stacked(alpha11, a21), pi1);  // the pivot to the top; a21 := a21 / α11
    apply_pivots(pi1, stacked(a10t, A20));
    apply_pivots(pi1, stacked(a12t, A22));
    ger(-1, a21, a12t, A22);                // A22 := A22 − a21 a12ᵀ
  }
}
// clang-format on

// The invariants as code. Each takes the original operands to what they hold when the loop has reached the cut.

void left_done(Quadrants A, Rows p) { lu(stacked(A.TL, A.BL), p.T); }

void top_done(Quadrants A, Rows p) {
  left_done(A, p);
  apply_pivots(p.T, stacked(A.TR, A.BR));
  trsm(left, 1, unit(lower(A.TL)), A.TR);
}

void rest_updated(Quadrants A, Rows p) {
  top_done(A, p);
  gemm(-1, A.BL, A.TR, 1, A.BR);
}

}  // namespace

std::vector<Variant> lu_variants() {
  const char* left_looking = "ATL = L\\UTL, ABL = LBL";
  const char* crout = "ATL = L\\UTL, ATR = UTR, ABL = LBL, ABR = ÃBR";
  const char* right_looking = "ATL = L\\UTL, ATR = UTR, ABL = LBL, ABR = ÃBR − LBL UTR";
  return {{"var3", lu_var3, left_looking, Pme{"mnk", left_done}},
          {"var4", lu_var4, crout, Pme{"mnk", top_done}},
          {"var5", lu_var5, right_looking, Pme{"mnk", rest_updated}},
          {"unb_var3", lu_unb_var3, left_looking, Pme{"mnk", left_done}},
          {"unb_var4", lu_unb_var4, crout, Pme{"mnk", top_done}},
          {"unb_var5", lu_unb_var5, right_looking, Pme{"mnk", rest_updated}}};
}

}  // namespace flag::algorithms
