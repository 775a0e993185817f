#include "../common/blas_leaf.hpp"

namespace flag {

bool algorithms::offer_gemm(const Call& call, bool with_settings) {
  const Plain<3> plain(call);
  const View& first = plain[plain.side() == left ? 0 : 1];
  const View& second = plain[plain.side() == left ? 1 : 0];
  const Input A(first, call);
  if (!A.usable()) return false;
  const Input B(second, call);
  return B.usable() && core::offer<&FLAG_Backend::gemm>(
                           call, FLAG_Gemm_args{plain.datatype(), first.length(), second.width(), first.width(),
                                                plain.alpha(), plain.beta(), A, B, plain.output(),
                                                with_settings ? core::settings_of(call) : FLAG_Tuning{}});
}

bool backend::gemm(const Call& call) {
  return (core::may_fuse(call) && algorithms::fuse_product(call)) || algorithms::offer_gemm(call, true);
}

}  // namespace flag
