// libflame, through its own FLA_ calls.
#include "cli/peers/module.hpp"

// FLAME.h has a type named `flag`.
#define flag fortran_flag
#include <FLAME.h>
#undef flag

namespace flag::peers {
namespace {

// An object over an operand's buffer.
struct Attached {
  Attached(Type type, const Operand& operand)
      : trans(operand.trans == 'N'   ? FLA_NO_TRANSPOSE
              : operand.trans == 'T' ? FLA_TRANSPOSE
                                     : FLA_CONJ_TRANSPOSE) {
    FLA_Obj_create_without_buffer(static_cast<FLA_Datatype>(type), operand.m, operand.n, &object);
    FLA_Obj_attach_buffer(operand.data, 1, operand.ld, &object);
  }
  Attached(const Attached&) = delete;
  Attached& operator=(const Attached&) = delete;
  ~Attached() { FLA_Obj_free_without_buffer(&object); }

  FLA_Trans trans;
  FLA_Obj object{};
};

Outcome run(const PeerCall& call) {
  const FLA_Uplo uplo = call.uplo == 'L' ? FLA_LOWER_TRIANGULAR : FLA_UPPER_TRIANGULAR;
  const Attached A(call.type, call.operands[0]);
  if (call.operation == "chol") {
    const FLA_Error pivot = FLA_Chol(uplo, A.object);
    return {.info = pivot == FLA_SUCCESS ? 0 : pivot + 1};
  }
  const Attached B(call.type, call.operands[1]);
  if (call.operation == "gemm") {
    FLA_Gemm(A.trans, B.trans, FLA_ONE, A.object, B.object, FLA_ONE, Attached(call.type, call.operands[2]).object);
  } else if (call.operation == "herk" || call.operation == "syrk") {
    (call.operation == "herk" ? FLA_Herk : FLA_Syrk)(uplo, A.trans, FLA_ONE, A.object, FLA_ONE, B.object);
  } else {
    const auto routine = call.operation == "trsm" ? FLA_Trsm : FLA_Trmm;
    routine(call.side == 'L' ? FLA_LEFT : FLA_RIGHT, uplo, A.trans, call.diag == 'U' ? FLA_UNIT_DIAG : FLA_NONUNIT_DIAG,
            FLA_ONE, A.object, B.object);
  }
  return {};
}

}  // namespace
}  // namespace flag::peers

const flag::peers::Module* flag_peer() {
  FLA_Init();
  static const flag::peers::Module module{FLAG_LIBFLAME_VERSION, reinterpret_cast<const void*>(&FLA_Chol),
                                          flag::peers::run};
  return &module;
}
