// A := L⁻¹, where L = Â is lower triangular. A part that an invariant does not mention is as it was.
#include <flamegpu/flag.hpp>

namespace flag::algorithms {
namespace {

// clang-format off
void trinv_var1(View A, Plan plan) {
  for (auto [A00, A01, A02,
             A10, A11, A12,
             A20, A21, A22] : sweep(diagonal(A), forward, plan.block())) {
    trmm(right, 1, A00, A10);  // A10 := A10 A00
    trsm(left, -1, A11, A10);  // A10 := −A11⁻¹ A10
    trinv(A11, plan.inner());  // A11 := A11⁻¹
  }
}

void trinv_var2(View A, Plan plan) {
  for (auto [A00, A01, A02,
             A10, A11, A12,
             A20, A21, A22] : sweep(diagonal(A), forward, plan.block())) {
    trsm(left, 1, A22, A21);    // A21 := A22⁻¹ A21
    trsm(right, -1, A11, A21);  // A21 := −A21 A11⁻¹
    trinv(A11, plan.inner());   // A11 := A11⁻¹
  }
}

void trinv_var3(View A, Plan plan) {
  for (auto [A00, A01, A02,
             A10, A11, A12,
             A20, A21, A22] : sweep(diagonal(A), forward, plan.block())) {
    trsm(right, -1, A11, A21);  // A21 := −A21 A11⁻¹
    gemm(1, A21, A10, 1, A20);  // A20 := A20 + A21 A10
    trsm(left, 1, A11, A10);    // A10 := A11⁻¹ A10
    trinv(A11, plan.inner());   // A11 := A11⁻¹
  }
}

void trinv_var4(View A, Plan plan) {
  for (auto [A00, A01, A02,
             A10, A11, A12,
             A20, A21, A22] : sweep(diagonal(A), forward, plan.block())) {
    trsm(left, -1, A22, A21);    // A21 := −A22⁻¹ A21
    gemm(-1, A21, A10, 1, A20);  // A20 := A20 − A21 A10
    trmm(right, 1, A00, A10);    // A10 := A10 A00
    trinv(A11, plan.inner());    // A11 := A11⁻¹
  }
}

void trinv_unb_var1(View A) {
  for (auto [A00,  a01,     A02,
             a10t, alpha11, a12t,
             A20,  a21,     A22] : sweep(diagonal(A), forward, 1)) {
    trmv(transpose(A00), a10t);     // a10ᵀ := a10ᵀ A00
    trsm(left, -1, alpha11, a10t);  // a10ᵀ := −a10ᵀ / α11
    trinv(alpha11);                 // α11 := 1 / α11
  }
}

void trinv_unb_var2(View A) {
  for (auto [A00,  a01,     A02,
             a10t, alpha11, a12t,
             A20,  a21,     A22] : sweep(diagonal(A), forward, 1)) {
    trsv(A22, a21);                 // a21 := A22⁻¹ a21
    trsm(right, -1, alpha11, a21);  // a21 := −a21 / α11
    trinv(alpha11);                 // α11 := 1 / α11
  }
}

void trinv_unb_var3(View A) {
  for (auto [A00,  a01,     A02,
             a10t, alpha11, a12t,
             A20,  a21,     A22] : sweep(diagonal(A), forward, 1)) {
    trsm(right, -1, alpha11, a21);  // a21 := −a21 / α11
    ger(1, a21, a10t, A20);         // A20 := A20 + a21 a10ᵀ
    inv_scal(alpha11, a10t);        // a10ᵀ := a10ᵀ / α11
    trinv(alpha11);                 // α11 := 1 / α11
  }
}

void trinv_unb_var4(View A) {
  for (auto [A00,  a01,     A02,
             a10t, alpha11, a12t,
             A20,  a21,     A22] : sweep(diagonal(A), forward, 1)) {
    trsm(left, -1, A22, a21);    // a21 := −A22⁻¹ a21
    ger(-1, a21, a10t, A20);     // A20 := A20 − a21 a10ᵀ
    trmv(transpose(A00), a10t);  // a10ᵀ := a10ᵀ A00
    trinv(alpha11);              // α11 := 1 / α11
  }
}
// clang-format on

// The invariants as code. Each takes the original operands to what they hold when the loop has reached the cut.

void corner(Quadrants L) { trinv(L.TL); }

void from_right(Quadrants L) {
  trsm(right, -1, L.TL, L.BL);
  corner(L);
}

void from_left(Quadrants L) {
  trsm(left, -1, L.BR, L.BL);
  corner(L);
}

void from_both(Quadrants L) {
  trsm(left, 1, L.BR, L.BL);
  from_right(L);
}

}  // namespace

std::vector<Variant> trinv_variants() {
  const char* first = "ATL = LTL⁻¹";
  const char* second = "ATL = LTL⁻¹, ABL = −LBR⁻¹ LBL LTL⁻¹";
  const char* third = "ATL = LTL⁻¹, ABL = −LBL LTL⁻¹";
  const char* fourth = "ATL = LTL⁻¹, ABL = −LBR⁻¹ LBL";
  return {{"var1", trinv_var1, first, Pme{"n", corner}},
          {"var2", trinv_var2, second, Pme{"n", from_both}},
          {"var3", trinv_var3, third, Pme{"n", from_right}},
          {"var4", trinv_var4, fourth, Pme{"n", from_left}},
          {"unb_var1", trinv_unb_var1, first, Pme{"n", corner}},
          {"unb_var2", trinv_unb_var2, second, Pme{"n", from_both}},
          {"unb_var3", trinv_unb_var3, third, Pme{"n", from_right}},
          {"unb_var4", trinv_unb_var4, fourth, Pme{"n", from_left}}};
}

}  // namespace flag::algorithms
