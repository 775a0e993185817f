#include "../common/panel_leaf.hpp"

namespace flag {

bool backend::lu(const Call& call, const View& A, const View& p) {
  if (core::may_fuse(call) && algorithms::fuse_factorization(call, FLAG_STEP_LU, A, &p)) return true;
  return algorithms::with_panel(call, A, p, [&](FLAG_Output panel, FLAG_Output output) {
    const auto [status, position] = core::status_word(A, call.site);
    auto* pivots = static_cast<int*>(output.data);
    const FLAG_Lu_args args{FLAG_Datatype(A.type()), A.length(), A.width(), panel, pivots, status, position};
    return core::offer<&FLAG_Backend::lu>(call, args, A.width());
  });
}

}  // namespace flag
