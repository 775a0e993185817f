// ScaLAPACK as a peer. An operand has its whole size, and the address and leading dimension of this rank's part.
#include "tools/peers/module.hpp"

#include <complex>
#include <map>

// ScaLAPACK comes with no header. Its routines take the same arguments in each type.
using Factor = void(const char*, const int*, void*, const int*, const int*, const int*, int*, std::size_t);
using Triangular = void(const char*, const char*, const char*, const char*, const int*, const int*, const void*,
                        const void*, const int*, const int*, const int*, void*, const int*, const int*, const int*);
using Product = void(const char*, const char*, const int*, const int*, const int*, const void*, const void*, const int*,
                     const int*, const int*, const void*, const int*, const int*, const int*, const void*, void*,
                     const int*, const int*, const int*);

// NOLINTBEGIN(readability-identifier-naming): these are ScaLAPACK's names
extern "C" {
Factor pspotrf_, pdpotrf_, pcpotrf_, pzpotrf_;
Triangular pstrsm_, pdtrsm_, pctrsm_, pztrsm_, pstrmm_, pdtrmm_, pctrmm_, pztrmm_;
Product psgemm_, pdgemm_, pcgemm_, pzgemm_;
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

struct Described {
  void* data;
  int m, n;
  std::array<int, 9> descriptor;
};

Outcome run(const PeerCall& call) {
  const auto described = [&](const Operand& A) {
    const int m = static_cast<int>(A.m);
    const int n = static_cast<int>(A.n);
    const int block = static_cast<int>(call.setting.block);
    return Described{
        A.data, m, n, {1, context_for(call.setting.grid_rows), m, n, block, block, 0, 0, static_cast<int>(A.ld)}};
  };
  const Described A = described(call.operands[0]);
  const Described B = described(call.operands[1]);
  const Described C = described(call.operands[2]);
  const std::complex<float> single_one = 1;
  const std::complex<double> double_one = 1;
  const void* one = is_single(call.type) ? static_cast<const void*>(&single_one) : &double_one;
  const int first = 1;
  int info = 0;
  if (call.operation == "chol") {
    with_choice(call.type, std::make_tuple(pspotrf_, pdpotrf_, pcpotrf_, pzpotrf_), [&](Factor* routine) {
      routine(&call.uplo, &A.n, A.data, &first, &first, A.descriptor.data(), &info, 1);
    });
  } else if (call.operation == "gemm") {
    const int depth = static_cast<int>(call.operands[0].shown_width());
    with_choice(call.type, std::make_tuple(psgemm_, pdgemm_, pcgemm_, pzgemm_), [&](Product* routine) {
      routine(&call.operands[0].trans, &call.operands[1].trans, &C.m, &C.n, &depth, one, A.data, &first, &first,
              A.descriptor.data(), B.data, &first, &first, B.descriptor.data(), one, C.data, &first, &first,
              C.descriptor.data());
    });
  } else {
    const auto routines = call.operation == "trsm" ? std::make_tuple(pstrsm_, pdtrsm_, pctrsm_, pztrsm_)
                                                   : std::make_tuple(pstrmm_, pdtrmm_, pctrmm_, pztrmm_);
    with_choice(call.type, routines, [&](Triangular* routine) {
      routine(&call.side, &call.uplo, &call.operands[0].trans, &call.diag, &B.m, &B.n, one, A.data, &first, &first,
              A.descriptor.data(), B.data, &first, &first, B.descriptor.data());
    });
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
