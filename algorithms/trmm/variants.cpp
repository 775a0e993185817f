// B := L B̂. A part that an invariant does not mention is as it was.
#include <flamegpu/flag.hpp>

namespace flag::algorithms {
namespace {

void trmm_var1(View L, View B, Plan plan) {
  for (auto [l, b] : sweep(diagonal(L), rows(B), backward, plan.block())) {
    auto [L00, L01, L02, L10, L11, L12, L20, L21, L22] = l;
    auto [B0, B1, B2] = b;
    trmm(left, 1, L11, B1, plan.inner());  // B1 := L11 B1
    gemm(1, L10, B0, 1, B1);               // B1 := B1 + L10 B0
  }
}

void trmm_var2(View L, View B, Plan plan) {
  for (auto [l, b] : sweep(diagonal(L), rows(B), backward, plan.block())) {
    auto [L00, L01, L02, L10, L11, L12, L20, L21, L22] = l;
    auto [B0, B1, B2] = b;
    gemm(1, L21, B1, 1, B2);               // B2 := B2 + L21 B1
    trmm(left, 1, L11, B1, plan.inner());  // B1 := L11 B1
  }
}

// Variant 3 runs forwards, and variant 4 backwards.
template <Direction Way>
void trmm_by_columns(View L, View B, Plan plan) {
  for (auto [B0, B1, B2] : sweep(columns(B), Way, plan.block())) {
    trmm(left, 1, L, B1, plan.inner());  // B1 := L B1
  }
}

void trmm_unb_var1(View L, View B) {
  for (auto [l, b] : sweep(diagonal(L), rows(B), backward, 1)) {
    auto [L00, l01, L02, l10t, lambda11, l12t, L20, l21, L22] = l;
    auto [B0, b1t, B2] = b;
    scal(lambda11, b1t);                   // b1ᵀ := λ11 b1ᵀ
    gemv(1, transpose(B0), l10t, 1, b1t);  // b1ᵀ := b1ᵀ + l10ᵀ B0
  }
}

void trmm_unb_var2(View L, View B) {
  for (auto [l, b] : sweep(diagonal(L), rows(B), backward, 1)) {
    auto [L00, l01, L02, l10t, lambda11, l12t, L20, l21, L22] = l;
    auto [B0, b1t, B2] = b;
    ger(1, l21, b1t, B2);  // B2 := B2 + l21 b1ᵀ
    scal(lambda11, b1t);   // b1ᵀ := λ11 b1ᵀ
  }
}

template <Direction Way>
void trmm_unb_by_columns(View L, View B) {
  for (auto [B0, b1, B2] : sweep(columns(B), Way, 1)) {
    trmv(L, b1);  // b1 := L b1
  }
}

}  // namespace

std::vector<Variant> trmm_variants() {
  const char* gathering = "BB = LBR B̂B + LBL B̂T";
  const char* scattering = "BB = LBR B̂B";
  const char* from_left = "BL = L B̂L";
  const char* from_right = "BR = L B̂R";
  return {{"var1", trmm_var1, gathering},
          {"var2", trmm_var2, scattering},
          {"var3", trmm_by_columns<forward>, from_left},
          {"var4", trmm_by_columns<backward>, from_right},
          {"unb_var1", trmm_unb_var1, gathering},
          {"unb_var2", trmm_unb_var2, scattering},
          {"unb_var3", trmm_unb_by_columns<forward>, from_left},
          {"unb_var4", trmm_unb_by_columns<backward>, from_right}};
}

}  // namespace flag::algorithms
