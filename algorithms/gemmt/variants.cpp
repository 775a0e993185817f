// C := α A B + Ĉ on the lower triangle. Each loop has a twin that runs backwards. A part that an invariant does not
// mention is as it was.
#include <flamegpu/flag.hpp>

namespace flag::algorithms {
namespace {

template <Direction Way>
void gemmt_by_rows(Scalar alpha, View A, View B, View C, Plan plan) {
  for (auto [a, b, c] : sweep(rows(A), columns(B), diagonal(C), Way, plan.block())) {
    auto [A0, A1, A2] = a;
    auto [B0, B1, B2] = b;
    auto [C00, C01, C02, C10, C11, C12, C20, C21, C22] = c;
    gemm(alpha, A1, B0, 1, C10);                 // C10 := C10 + α A1 B0
    gemmt(alpha, A1, B1, 1, C11, plan.inner());  // C11 := C11 + α A1 B1
  }
}

template <Direction Way>
void gemmt_by_columns(Scalar alpha, View A, View B, View C, Plan plan) {
  for (auto [a, b, c] : sweep(rows(A), columns(B), diagonal(C), Way, plan.block())) {
    auto [A0, A1, A2] = a;
    auto [B0, B1, B2] = b;
    auto [C00, C01, C02, C10, C11, C12, C20, C21, C22] = c;
    gemm(alpha, A2, B1, 1, C21);                 // C21 := C21 + α A2 B1
    gemmt(alpha, A1, B1, 1, C11, plan.inner());  // C11 := C11 + α A1 B1
  }
}

template <Direction Way>
void gemmt_by_updates(Scalar alpha, View A, View B, View C, Plan plan) {
  for (auto [a, b] : sweep(columns(A), rows(B), Way, plan.block())) {
    auto [A0, A1, A2] = a;
    auto [B0, B1, B2] = b;
    gemmt(alpha, A1, B1, 1, C, plan.inner());  // C := C + α A1 B1
  }
}

}  // namespace

std::vector<Variant> gemmt_variants() {
  return {{"var1", gemmt_by_rows<forward>, "CTL = ĈTL + α AT BL"},
          {"var2", gemmt_by_columns<forward>, "CTL = ĈTL + α AT BL, CBL = ĈBL + α AB BL"},
          {"var3", gemmt_by_columns<backward>, "CBR = ĈBR + α AB BR"},
          {"var4", gemmt_by_rows<backward>, "CBL = ĈBL + α AB BL, CBR = ĈBR + α AB BR"},
          {"var5", gemmt_by_updates<forward>, "C = Ĉ + α AL BT"},
          {"var6", gemmt_by_updates<backward>, "C = Ĉ + α AR BB"}};
}

}  // namespace flag::algorithms
