// x := L x̂, where L is lower triangular. The variants have the numbers of TRMM's.
#include <flamegpu/flag.hpp>

namespace flag::algorithms {
namespace {

void trmv_unb_var1(View L, View x) {
  for (auto [l, xs] : sweep(diagonal(L), rows(x), backward, 1)) {
    auto [L00, l01, L02, l10t, lambda11, l12t, L20, l21, L22] = l;
    auto [x0, chi1, x2] = xs;
    scal(lambda11, chi1);        // χ1 := λ11 χ1
    dots(1, l10t, x0, 1, chi1);  // χ1 := χ1 + l10ᵀ x0
  }
}

void trmv_unb_var2(View L, View x) {
  for (auto [l, xs] : sweep(diagonal(L), rows(x), backward, 1)) {
    auto [L00, l01, L02, l10t, lambda11, l12t, L20, l21, L22] = l;
    auto [x0, chi1, x2] = xs;
    axpy(chi1, l21, x2);   // x2 := x2 + χ1 l21
    scal(lambda11, chi1);  // χ1 := λ11 χ1
  }
}

}  // namespace

std::vector<Variant> trmv_variants() {
  return {{"unb_var1", trmv_unb_var1, "xB = LBR x̂B + LBL x̂T"}, {"unb_var2", trmv_unb_var2, "xB = LBR x̂B"}};
}

}  // namespace flag::algorithms
