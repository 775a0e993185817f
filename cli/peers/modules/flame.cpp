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

// With libflame's own choice of T, of which the race keeps just the τ.
void factor_qr(FLA_Obj A, FLA_Obj tau) {
  FLA_Obj T;
  FLA_Obj used;
  FLA_Obj rest;
  FLA_QR_UT_create_T(A, &T);
  FLA_QR_UT(A, T);
  FLA_Part_1x2(T, &used, &rest, FLA_Obj_length(tau), FLA_LEFT);
  FLA_QR_UT_recover_tau(used, tau);
  FLA_Obj_free(&T);
}

Outcome run(const PeerCall& call) {
  const FLA_Uplo uplo = call.uplo == 'L' ? FLA_LOWER_TRIANGULAR : FLA_UPPER_TRIANGULAR;
  const Attached A(call.type, call.operands[0]);
  const auto outcome = [](FLA_Error pivot) { return Outcome{.info = pivot == FLA_SUCCESS ? 0 : pivot + 1}; };
  if (call.operation == "chol") return outcome(FLA_Chol(uplo, A.object));
  if (call.operation == "lu_nopiv") return outcome(FLA_LU_nopiv(A.object));
  if (call.operation == "spdinv") return outcome(FLA_SPDinv(uplo, A.object));
  if (call.operation == "ttmm") return outcome(FLA_Ttmm(uplo, A.object));
  if (call.operation == "trinv") {
    return outcome(FLA_Trinv(uplo, call.diag == 'U' ? FLA_UNIT_DIAG : FLA_NONUNIT_DIAG, A.object));
  }
  if (call.operation == "lu") return outcome(FLA_LU_piv(A.object, Attached(Type::int32, call.operands[1]).object));
  if (call.operation == "qr") {
    factor_qr(A.object, Attached(call.type, {call.operands[1].data, call.operands[1].n, 1, call.operands[1].n}).object);
    return {};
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
