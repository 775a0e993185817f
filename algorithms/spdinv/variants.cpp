// A := Â⁻¹ in one sweep, which does a step of Cholesky's variant 3, the triangular inverse's 3 and TTMM's 1 in turn.
#include <flamegpu/flag.hpp>

namespace flag::algorithms {
namespace {

// clang-format off
void spdinv_var1(View A, Plan plan) {
  for (auto [A00, A01, A02,
             A10, A11, A12,
             A20, A21, A22] : sweep(diagonal(A), forward, plan.block())) {
    chol(A11);                          // A11 := chol(A11)
    trsm(right, 1, adjoint(A11), A21);  // A21 := A21 A11⁻ᴴ
    herk(-1, A21, 1, A22);              // A22 := A22 − A21 A21ᴴ
    trsm(right, -1, A11, A21);          // A21 := −A21 A11⁻¹
    gemm(1, A21, A10, 1, A20);          // A20 := A20 + A21 A10
    trsm(left, 1, A11, A10);            // A10 := A11⁻¹ A10
    trinv(A11);                         // A11 := A11⁻¹
    herk(1, adjoint(A10), 1, A00);      // A00 := A00 + A10ᴴ A10
    trmm(left, 1, adjoint(A11), A10);   // A10 := A11ᴴ A10
    ttmm(A11);                          // A11 := A11ᴴ A11
  }
}
// clang-format on

void state(Quadrants A) {
  chol(A.TL);
  trsm(right, 1, adjoint(A.TL), A.BL);
  herk(-1, A.BL, 1, A.BR);
  trsm(right, -1, A.TL, A.BL);
  trinv(A.TL);
  ttmm(A.TL);
}

}  // namespace

std::vector<Variant> spdinv_variants() {
  return {{"var1", spdinv_var1, "ATL = ÂTL⁻¹, ABL = −ÂBL ÂTL⁻¹, ABR = ÂBR − ÂBL ÂTL⁻¹ ÂBLᴴ", Pme{"n", state}}};
}

}  // namespace flag::algorithms
