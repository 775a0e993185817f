// ScaLAPACK as a peer. An operand has its whole size, and the address and leading dimension of this rank's part.
#include <map>

#include "tools/peers/fortran.hpp"

// NOLINTBEGIN(readability-identifier-naming): these are ScaLAPACK's names
extern "C" {
flag::peers::Fortran pspotrf_, pdpotrf_, pcpotrf_, pzpotrf_, psgemm_, pdgemm_, pcgemm_, pzgemm_;
flag::peers::Fortran pstrsm_, pdtrsm_, pctrsm_, pztrsm_, pstrmm_, pdtrmm_, pctrmm_, pztrmm_;
void Cblacs_pinfo(int* rank, int* ranks);
void Cblacs_get(int context, int what, int* value);
void Cblacs_gridinit(int* context, const char* order, int rows, int columns);
}
// NOLINTEND(readability-identifier-naming)

namespace flag::peers {
namespace {

int context_for(int grid_rows) {
  static std::map<int, int> contexts;
  const auto [found, is_new] = contexts.try_emplace(grid_rows);
  if (is_new) {
    int rank = 0;
    int ranks = 0;
    Cblacs_pinfo(&rank, &ranks);
    Cblacs_get(-1, 0, &found->second);
    Cblacs_gridinit(&found->second, "Row", grid_rows, ranks / grid_rows);
  }
  return found->second;
}

Outcome run(const PeerCall& call) {
  const auto descriptor = [&](const Operand& X) {
    const auto i = [](Dim size) { return static_cast<int>(size); };
    const int block = i(call.setting.block);
    return std::array{1, context_for(call.setting.grid_rows), i(X.m), i(X.n), block, block, 0, 0, i(X.ld)};
  };
  const auto& [A, B, C, D] = call.operands;
  int info = 0;
  if (call.routine == Routine::potrf) {
    fortran(form_for(call.type, {pspotrf_, pdpotrf_, pcpotrf_, pzpotrf_}), call.uplo, A.n, A.data, 1, 1, descriptor(A),
            &info);
  } else if (call.routine == Routine::gemm) {
    fortran(form_for(call.type, {psgemm_, pdgemm_, pcgemm_, pzgemm_}), A.trans, B.trans, C.m, C.n, A.shown_width(),
            call.one(), A.data, 1, 1, descriptor(A), B.data, 1, 1, descriptor(B), call.one(), C.data, 1, 1,
            descriptor(C));
  } else {
    Fortran* routine = call.routine == Routine::trsm ? form_for(call.type, {pstrsm_, pdtrsm_, pctrsm_, pztrsm_})
                                                     : form_for(call.type, {pstrmm_, pdtrmm_, pctrmm_, pztrmm_});
    fortran(routine, call.side, call.uplo, A.trans, call.diag, B.m, B.n, call.one(), A.data, 1, 1, descriptor(A),
            B.data, 1, 1, descriptor(B));
  }
  return {.info = info, .error = info < 0 ? "it rejected an argument" : nullptr};
}

}  // namespace
}  // namespace flag::peers

const flag::peers::Module* flag_peer() {
  static const flag::peers::Module module{FLAG_SCALAPACK_VERSION, reinterpret_cast<const void*>(&pdpotrf_),
                                          flag::peers::run};
  return &module;
}
