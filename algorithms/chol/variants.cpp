// Â = L Lᴴ, overwriting the lower triangle. A part that an invariant does not mention is as it was.
#include <flamegpu/flag.hpp>

namespace flag::algorithms {
namespace {

// clang-format off
void chol_var1(View A, Plan plan) {
  for (auto [A00, A01, A02,
             A10, A11, A12,
             A20, A21, A22] : sweep(diagonal(A), forward, plan.block())) {
    trsm(right, 1, adjoint(lower(A00)), A10);  // A10 := A10 L00⁻ᴴ
    herk(-1, A10, 1, lower(A11));              // A11 := A11 − A10 A10ᴴ
    chol(lower(A11), plan.inner());            // A11 := chol(A11)
  }
}

void chol_var2(View A, Plan plan) {
  for (auto [A00, A01, A02,
             A10, A11, A12,
             A20, A21, A22] : sweep(diagonal(A), forward, plan.block())) {
    herk(-1, A10, 1, lower(A11));              // A11 := A11 − A10 A10ᴴ
    gemm(-1, A20, adjoint(A10), 1, A21);       // A21 := A21 − A20 A10ᴴ
    chol(lower(A11), plan.inner());            // A11 := chol(A11)
    trsm(right, 1, adjoint(lower(A11)), A21);  // A21 := A21 L11⁻ᴴ
  }
}

void chol_var3(View A, Plan plan) {
  for (auto [A00, A01, A02,
             A10, A11, A12,
             A20, A21, A22] : sweep(diagonal(A), forward, plan.block())) {
    chol(lower(A11), plan.inner());            // A11 := chol(A11)
    trsm(right, 1, adjoint(lower(A11)), A21);  // A21 := A21 L11⁻ᴴ
    herk(-1, A21, 1, lower(A22));              // A22 := A22 − A21 A21ᴴ
  }
}

void chol_unb_var1(View A) {
  for (auto [A00,  a01,     A02,
             a10t, alpha11, a12t,
             A20,  a21,     A22] : sweep(diagonal(A), forward, 1)) {
    trsv(conjugate(lower(A00)), a10t);  // a10ᵀ := a10ᵀ L00⁻ᴴ
    herk(-1, a10t, 1, lower(alpha11));  // α11 := α11 − ‖a10‖²
    square_root(alpha11);               // α11 := √α11
  }
}

void chol_unb_var2(View A) {
  for (auto [A00,  a01,     A02,
             a10t, alpha11, a12t,
             A20,  a21,     A22] : sweep(diagonal(A), forward, 1)) {
    herk(-1, a10t, 1, lower(alpha11));       // α11 := α11 − ‖a10‖²
    gemv(-1, A20, conjugate(a10t), 1, a21);  // a21 := a21 − A20 conj(a10)
    square_root(alpha11);                    // α11 := √α11
    inv_scal(alpha11, a21);                  // a21 := a21 / α11
  }
}

void chol_unb_var3(View A) {
  for (auto [A00,  a01,     A02,
             a10t, alpha11, a12t,
             A20,  a21,     A22] : sweep(diagonal(A), forward, 1)) {
    square_root(alpha11);      // α11 := √α11
    inv_scal(alpha11, a21);    // a21 := a21 / α11
    her(-1, a21, lower(A22));  // A22 := A22 − a21 a21ᴴ
  }
}
// clang-format on

}  // namespace

std::vector<Variant> chol_variants() {
  const char* bordered = "ATL = LTL";
  const char* left_looking = "ATL = LTL, ABL = LBL";
  const char* right_looking = "ATL = LTL, ABL = LBL, ABR = ÂBR − LBL LBLᴴ";
  return {{"var1", chol_var1, bordered},
          {"var2", chol_var2, left_looking},
          {"var3", chol_var3, right_looking},
          {"unb_var1", chol_unb_var1, bordered},
          {"unb_var2", chol_unb_var2, left_looking},
          {"unb_var3", chol_unb_var3, right_looking}};
}

}  // namespace flag::algorithms
