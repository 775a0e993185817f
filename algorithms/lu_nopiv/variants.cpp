// Â = L U, with L unit lower, overwriting A. A part that an invariant does not mention is as it was.
#include <flamegpu/flag.hpp>

namespace flag::algorithms {
namespace {

// clang-format off
void lu_var1(View A, Plan plan) {
  for (auto [A00, A01, A02,
             A10, A11, A12,
             A20, A21, A22] : sweep(diagonal(A), forward, plan.block())) {
    trsm(left, 1, unit(lower(A00)), A01);  // A01 := L00⁻¹ A01
    trsm(right, 1, upper(A00), A10);       // A10 := A10 U00⁻¹
    gemm(-1, A10, A01, 1, A11);            // A11 := A11 − A10 A01
    lu_nopiv(A11, plan.inner());           // A11 := lu_nopiv(A11)
  }
}

void lu_var2(View A, Plan plan) {
  for (auto [A00, A01, A02,
             A10, A11, A12,
             A20, A21, A22] : sweep(diagonal(A), forward, plan.block())) {
    trsm(right, 1, upper(A00), A10);       // A10 := A10 U00⁻¹
    gemm(-1, A10, A01, 1, A11);            // A11 := A11 − A10 A01
    lu_nopiv(A11, plan.inner());           // A11 := lu_nopiv(A11)
    gemm(-1, A10, A02, 1, A12);            // A12 := A12 − A10 A02
    trsm(left, 1, unit(lower(A11)), A12);  // A12 := L11⁻¹ A12
  }
}

void lu_var3(View A, Plan plan) {
  for (auto [A00, A01, A02,
             A10, A11, A12,
             A20, A21, A22] : sweep(diagonal(A), forward, plan.block())) {
    trsm(left, 1, unit(lower(A00)), A01);  // A01 := L00⁻¹ A01
    gemm(-1, A10, A01, 1, A11);            // A11 := A11 − A10 A01
    lu_nopiv(A11, plan.inner());           // A11 := lu_nopiv(A11)
    gemm(-1, A20, A01, 1, A21);            // A21 := A21 − A20 A01
    trsm(right, 1, upper(A11), A21);       // A21 := A21 U11⁻¹
  }
}

void lu_var4(View A, Plan plan) {
  for (auto [A00, A01, A02,
             A10, A11, A12,
             A20, A21, A22] : sweep(diagonal(A), forward, plan.block())) {
    gemm(-1, A10, A01, 1, A11);            // A11 := A11 − A10 A01
    lu_nopiv(A11, plan.inner());           // A11 := lu_nopiv(A11)
    gemm(-1, A10, A02, 1, A12);            // A12 := A12 − A10 A02
    trsm(left, 1, unit(lower(A11)), A12);  // A12 := L11⁻¹ A12
    gemm(-1, A20, A01, 1, A21);            // A21 := A21 − A20 A01
    trsm(right, 1, upper(A11), A21);       // A21 := A21 U11⁻¹
  }
}

void lu_var5(View A, Plan plan) {
  for (auto [A00, A01, A02,
             A10, A11, A12,
             A20, A21, A22] : sweep(diagonal(A), forward, plan.block())) {
    lu_nopiv(A11, plan.inner());           // A11 := lu_nopiv(A11)
    trsm(left, 1, unit(lower(A11)), A12);  // A12 := L11⁻¹ A12
    trsm(right, 1, upper(A11), A21);       // A21 := A21 U11⁻¹
    gemm(-1, A21, A12, 1, A22);            // A22 := A22 − A21 A12
  }
}

void lu_unb_var1(View A) {
  for (auto [A00,  a01,     A02,
             a10t, alpha11, a12t,
             A20,  a21,     A22] : sweep(diagonal(A), forward, 1)) {
    trsv(unit(lower(A00)), a01);        // a01 := L00⁻¹ a01
    trsv(transpose(upper(A00)), a10t);  // a10ᵀ := a10ᵀ U00⁻¹
    dots(-1, a10t, a01, 1, alpha11);    // α11 := α11 − a10ᵀ a01
    lu_nopiv(alpha11);                  // fails if α11 is zero
  }
}

void lu_unb_var2(View A) {
  for (auto [A00,  a01,     A02,
             a10t, alpha11, a12t,
             A20,  a21,     A22] : sweep(diagonal(A), forward, 1)) {
    trsv(transpose(upper(A00)), a10t);        // a10ᵀ := a10ᵀ U00⁻¹
    dots(-1, a10t, a01, 1, alpha11);          // α11 := α11 − a10ᵀ a01
    lu_nopiv(alpha11);                        // fails if α11 is zero
    gemv(-1, transpose(A02), a10t, 1, a12t);  // a12ᵀ := a12ᵀ − a10ᵀ A02
  }
}

void lu_unb_var3(View A) {
  for (auto [A00,  a01,     A02,
             a10t, alpha11, a12t,
             A20,  a21,     A22] : sweep(diagonal(A), forward, 1)) {
    trsv(unit(lower(A00)), a01);      // a01 := L00⁻¹ a01
    dots(-1, a10t, a01, 1, alpha11);  // α11 := α11 − a10ᵀ a01
    lu_nopiv(alpha11);                // fails if α11 is zero
    gemv(-1, A20, a01, 1, a21);       // a21 := a21 − A20 a01
    inv_scal(alpha11, a21);           // a21 := a21 / α11
  }
}

void lu_unb_var4(View A) {
  for (auto [A00,  a01,     A02,
             a10t, alpha11, a12t,
             A20,  a21,     A22] : sweep(diagonal(A), forward, 1)) {
    dots(-1, a10t, a01, 1, alpha11);          // α11 := α11 − a10ᵀ a01
    lu_nopiv(alpha11);                        // fails if α11 is zero
    gemv(-1, transpose(A02), a10t, 1, a12t);  // a12ᵀ := a12ᵀ − a10ᵀ A02
    gemv(-1, A20, a01, 1, a21);               // a21 := a21 − A20 a01
    inv_scal(alpha11, a21);                   // a21 := a21 / α11
  }
}

void lu_unb_var5(View A) {
  for (auto [A00,  a01,     A02,
             a10t, alpha11, a12t,
             A20,  a21,     A22] : sweep(diagonal(A), forward, 1)) {
    lu_nopiv(alpha11);        // fails if α11 is zero
    inv_scal(alpha11, a21);   // a21 := a21 / α11
    ger(-1, a21, a12t, A22);  // A22 := A22 − a21 a12ᵀ
  }
}
// clang-format on

}  // namespace

std::vector<Variant> lu_nopiv_variants() {
  const char* bordered = "ATL = L\\UTL";
  const char* up_looking = "ATL = L\\UTL, ATR = UTR";
  const char* left_looking = "ATL = L\\UTL, ABL = LBL";
  const char* crout = "ATL = L\\UTL, ATR = UTR, ABL = LBL";
  const char* right_looking = "ATL = L\\UTL, ATR = UTR, ABL = LBL, ABR = ÂBR − LBL UTR";
  return {{"var1", lu_var1, bordered},           {"var2", lu_var2, up_looking},
          {"var3", lu_var3, left_looking},       {"var4", lu_var4, crout},
          {"var5", lu_var5, right_looking},      {"unb_var1", lu_unb_var1, bordered},
          {"unb_var2", lu_unb_var2, up_looking}, {"unb_var3", lu_unb_var3, left_looking},
          {"unb_var4", lu_unb_var4, crout},      {"unb_var5", lu_unb_var5, right_looking}};
}

}  // namespace flag::algorithms
