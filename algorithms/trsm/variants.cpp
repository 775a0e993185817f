// B := X, where L X = B̂. A part that an invariant does not mention is as it was.
#include <flamegpu/flag.hpp>

namespace flag::algorithms {
namespace {

void trsm_var1(View L, View B, Plan plan) {
  for (auto [l, b] : sweep(diagonal(L), rows(B), forward, plan.block())) {
    auto [L00, L01, L02, L10, L11, L12, L20, L21, L22] = l;
    auto [B0, B1, B2] = b;
    gemm(-1, L10, B0, 1, B1);              // B1 := B1 − L10 B0
    trsm(left, 1, L11, B1, plan.inner());  // B1 := L11⁻¹ B1
  }
}

void trsm_var2(View L, View B, Plan plan) {
  for (auto [l, b] : sweep(diagonal(L), rows(B), forward, plan.block())) {
    auto [L00, L01, L02, L10, L11, L12, L20, L21, L22] = l;
    auto [B0, B1, B2] = b;
    trsm(left, 1, L11, B1, plan.inner());  // B1 := L11⁻¹ B1
    gemm(-1, L21, B1, 1, B2);              // B2 := B2 − L21 B1
  }
}

// Variant 3 runs forwards, and variant 4 backwards.
template <Direction Way>
void trsm_by_columns(View L, View B, Plan plan) {
  for (auto [B0, B1, B2] : sweep(columns(B), Way, plan.block())) {
    trsm(left, 1, L, B1, plan.inner());  // B1 := L⁻¹ B1
  }
}

void trsm_unb_var1(View L, View B) {
  for (auto [l, b] : sweep(diagonal(L), rows(B), forward, 1)) {
    auto [L00, l01, L02, l10t, lambda11, l12t, L20, l21, L22] = l;
    auto [B0, b1t, B2] = b;
    gemv(-1, transpose(B0), l10t, 1, b1t);  // b1ᵀ := b1ᵀ − l10ᵀ B0
    inv_scal(lambda11, b1t);                // b1ᵀ := b1ᵀ / λ11
  }
}

void trsm_unb_var2(View L, View B) {
  for (auto [l, b] : sweep(diagonal(L), rows(B), forward, 1)) {
    auto [L00, l01, L02, l10t, lambda11, l12t, L20, l21, L22] = l;
    auto [B0, b1t, B2] = b;
    inv_scal(lambda11, b1t);  // b1ᵀ := b1ᵀ / λ11
    ger(-1, l21, b1t, B2);    // B2 := B2 − l21 b1ᵀ
  }
}

template <Direction Way>
void trsm_unb_by_columns(View L, View B) {
  for (auto [B0, b1, B2] : sweep(columns(B), Way, 1)) {
    trsv(L, b1);  // b1 := L⁻¹ b1
  }
}

}  // namespace

std::vector<Variant> trsm_variants() {
  const char* lazy = "BT = XT";
  const char* eager = "BT = XT, BB = B̂B − LBL XT";
  const char* from_left = "BL = XL";
  const char* from_right = "BR = XR";
  return {{"var1", trsm_var1, lazy},
          {"var2", trsm_var2, eager},
          {"var3", trsm_by_columns<forward>, from_left},
          {"var4", trsm_by_columns<backward>, from_right},
          {"unb_var1", trsm_unb_var1, lazy},
          {"unb_var2", trsm_unb_var2, eager},
          {"unb_var3", trsm_unb_by_columns<forward>, from_left},
          {"unb_var4", trsm_unb_by_columns<backward>, from_right}};
}

}  // namespace flag::algorithms
