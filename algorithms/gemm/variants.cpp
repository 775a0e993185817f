// C := alpha A B + Ĉ. Each loop has a twin that runs backwards. A part that an invariant does not mention is as it was.
#include <flamegpu/flag.hpp>

namespace flag::algorithms {
namespace {

template <Direction Way>
void by_rows(Scalar alpha, View A, View B, View C, Plan plan) {
  for (auto [a, c] : sweep(rows(A), rows(C), Way, plan.block())) {
    auto [A0, A1, A2] = a;
    auto [C0, C1, C2] = c;
    gemm(alpha, A1, B, 1, C1, plan.inner());  // C1 := C1 + α A1 B
  }
}

template <Direction Way>
void by_columns(Scalar alpha, View A, View B, View C, Plan plan) {
  for (auto [b, c] : sweep(columns(B), columns(C), Way, plan.block())) {
    auto [B0, B1, B2] = b;
    auto [C0, C1, C2] = c;
    gemm(alpha, A, B1, 1, C1, plan.inner());  // C1 := C1 + α A B1
  }
}

template <Direction Way>
void by_updates(Scalar alpha, View A, View B, View C, Plan plan) {
  for (auto [a, b] : sweep(columns(A), rows(B), Way, plan.block())) {
    auto [A0, A1, A2] = a;
    auto [B0, B1, B2] = b;
    gemm(alpha, A1, B1, 1, C, plan.inner());  // C := C + α A1 B1
  }
}

template <Direction Way>
void unb_by_rows(Scalar alpha, View A, View B, View C) {
  for (auto [a, c] : sweep(rows(A), rows(C), Way, 1)) {
    auto [A0, a1t, A2] = a;
    auto [C0, c1t, C2] = c;
    gemv(alpha, transpose(B), a1t, 1, c1t);  // c1ᵀ := c1ᵀ + α a1ᵀ B
  }
}

template <Direction Way>
void unb_by_columns(Scalar alpha, View A, View B, View C) {
  for (auto [b, c] : sweep(columns(B), columns(C), Way, 1)) {
    auto [B0, b1, B2] = b;
    auto [C0, c1, C2] = c;
    gemv(alpha, A, b1, 1, c1);  // c1 := c1 + α A b1
  }
}

template <Direction Way>
void unb_by_updates(Scalar alpha, View A, View B, View C) {
  for (auto [a, b] : sweep(columns(A), rows(B), Way, 1)) {
    auto [A0, a1, A2] = a;
    auto [B0, b1t, B2] = b;
    ger(alpha, a1, b1t, C);  // C := C + α a1 b1ᵀ
  }
}

}  // namespace

std::vector<Variant> gemm_variants() {
  return {{"var1", by_rows<forward>, "CT = ĈT + α AT B"},
          {"var2", by_rows<backward>, "CB = ĈB + α AB B"},
          {"var3", by_columns<forward>, "CL = ĈL + α A BL"},
          {"var4", by_columns<backward>, "CR = ĈR + α A BR"},
          {"var5", by_updates<forward>, "C = Ĉ + α AL BT"},
          {"var6", by_updates<backward>, "C = Ĉ + α AR BB"},
          {"unb_var1", unb_by_rows<forward>, "CT = ĈT + α AT B"},
          {"unb_var2", unb_by_rows<backward>, "CB = ĈB + α AB B"},
          {"unb_var3", unb_by_columns<forward>, "CL = ĈL + α A BL"},
          {"unb_var4", unb_by_columns<backward>, "CR = ĈR + α A BR"},
          {"unb_var5", unb_by_updates<forward>, "C = Ĉ + α AL BT"},
          {"unb_var6", unb_by_updates<backward>, "C = Ĉ + α AR BB"}};
}

}  // namespace flag::algorithms
