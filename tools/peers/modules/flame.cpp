// libflame, through its own FLA_ calls, and its SuperMatrix through the FLASH_ ones.
#include "tools/peers/module.hpp"

#include <boost/core/noncopyable.hpp>

#include <chrono>

// FLAME.h has a type named `flag`.
#define flag fortran_flag
#include <FLAME.h>
#undef flag

namespace flag::peers {
namespace {

// An object over an operand's buffer.
struct Attached : boost::noncopyable {
  Attached(Type type, const Operand& operand)
      : trans(operand.trans == 'N'   ? FLA_NO_TRANSPOSE
              : operand.trans == 'T' ? FLA_TRANSPOSE
                                     : FLA_CONJ_TRANSPOSE) {
    FLA_Obj_create_without_buffer(static_cast<FLA_Datatype>(type), operand.m, operand.n, &object);
    FLA_Obj_attach_buffer(operand.data, 1, operand.ld, &object);
  }
  ~Attached() { FLA_Obj_free_without_buffer(&object); }

  FLA_Trans trans;
  FLA_Obj object{};
};

// Factors with libflame's own choice of T, and keeps only the τ, as LAPACK does.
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

// A copy that is stored by tiles.
struct Tiled : boost::noncopyable {
  Tiled(FLA_Obj flat, dim_t block) { FLASH_Obj_create_hier_copy_of_flat(flat, 1, &block, &object); }
  Tiled(FLA_Datatype type, dim_t m, dim_t n, dim_t block) { FLASH_Obj_create(type, m, n, 1, &block, &object); }
  ~Tiled() { FLASH_Obj_free(&object); }

  FLA_Obj object{};
};

// FLASH_QR_UT leaves each panel's T in a diagonal tile.
void recover_tau(FLA_Obj TW, Type type, Operand tau, Dim block) {
  const auto* tiles = static_cast<const FLA_Obj*>(FLA_Obj_buffer_at_view(TW));
  const dim_t bytes = FLA_Obj_datatype_size(static_cast<FLA_Datatype>(type));
  for (dim_t k = 0; k < FLA_Obj_length(TW); ++k) {
    const Attached part(type, {static_cast<char*>(tau.data) + k * block * bytes, block, 1, block});
    FLA_QR_UT_recover_tau(tiles[k * (FLA_Obj_col_stride(TW) + 1)], part.object);
  }
}

FLA_Uplo uplo_of(const PeerCall& call) { return call.uplo == 'L' ? FLA_LOWER_TRIANGULAR : FLA_UPPER_TRIANGULAR; }
FLA_Diag diag_of(const PeerCall& call) { return call.diag == 'U' ? FLA_UNIT_DIAG : FLA_NONUNIT_DIAG; }
Dim info_of(FLA_Error pivot) { return pivot == FLA_SUCCESS ? 0 : pivot + 1; }

// The routines that have one operand, which is stored by tiles if the setting has a block size.
FLA_Error in_place(const PeerCall& call, FLA_Obj A) {
  const bool tiled = call.setting.block > 0;
  switch (call.routine) {
    case Routine::getrfnp: return (tiled ? FLASH_LU_nopiv : FLA_LU_nopiv)(A);
    case Routine::trtri: return (tiled ? FLASH_Trinv : FLA_Trinv)(uplo_of(call), diag_of(call), A);
    case Routine::potrf: return (tiled ? FLASH_Chol : FLA_Chol)(uplo_of(call), A);
    case Routine::lauum: return (tiled ? FLASH_Ttmm : FLA_Ttmm)(uplo_of(call), A);
    default: return (tiled ? FLASH_SPDinv : FLA_SPDinv)(uplo_of(call), A);
  }
}

// Runs SuperMatrix on a square matrix. A program would keep the matrix in tiles, so the copies are not timed.
Outcome run_by_blocks(const PeerCall& call) {
  const Dim block = call.setting.block;
  const Dim n = call.operands[0].n;
  const Attached flat(call.type, call.operands[0]);
  const Tiled A(flat.object, block);
  FLASH_Queue_set_num_threads(call.setting.threads);
  Outcome outcome;
  const auto timed = [&](auto routine, auto... arguments) {
    const auto start = std::chrono::steady_clock::now();
    outcome.info = info_of(routine(arguments...));
    outcome.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  if (call.routine == Routine::getrf) {
    const Tiled p(FLA_INT, n, 1, block);
    timed(FLASH_LU_piv, A.object, p.object);
    FLASH_Obj_flatten(p.object, Attached(Type::int32, call.operands[1]).object);
  } else if (call.routine == Routine::geqrf) {
    const Tiled TW(static_cast<FLA_Datatype>(call.type), n, n, block);
    FLASH_Set(FLA_ZERO, TW.object);  // so that its pages are mapped
    timed(FLASH_QR_UT, A.object, TW.object);
    recover_tau(TW.object, call.type, call.operands[1], block);
  } else {
    timed(in_place, call, A.object);
  }
  FLASH_Obj_flatten(A.object, flat.object);
  return outcome;
}

Outcome run(const PeerCall& call) {
  if (call.setting.block > 0) return run_by_blocks(call);
  const Attached A(call.type, call.operands[0]);
  if (call.routine == Routine::getrf)
    return {info_of(FLA_LU_piv(A.object, Attached(Type::int32, call.operands[1]).object))};
  if (call.routine == Routine::geqrf) {
    factor_qr(A.object, Attached(call.type, {call.operands[1].data, call.operands[1].n, 1, call.operands[1].n}).object);
    return {};
  }
  if (is_lapack(call.routine)) return {info_of(in_place(call, A.object))};
  const FLA_Uplo uplo = uplo_of(call);
  const FLA_Side side = call.side == 'L' ? FLA_LEFT : FLA_RIGHT;
  const Attached B(call.type, call.operands[1]);
  if (call.routine == Routine::gemm) {
    FLA_Gemm(A.trans, B.trans, FLA_ONE, A.object, B.object, FLA_ONE, Attached(call.type, call.operands[2]).object);
  } else if (call.routine == Routine::gemv) {
    FLA_Gemv(A.trans, FLA_ONE, A.object, B.object, FLA_ONE, Attached(call.type, call.operands[2]).object);
  } else if (call.routine == Routine::hemv || call.routine == Routine::symv) {
    const auto routine = call.routine == Routine::hemv ? FLA_Hemv : FLA_Symv;
    routine(uplo, FLA_ONE, A.object, B.object, FLA_ONE, Attached(call.type, call.operands[2]).object);
  } else if (call.routine == Routine::herk || call.routine == Routine::syrk) {
    (call.routine == Routine::herk ? FLA_Herk : FLA_Syrk)(uplo, A.trans, FLA_ONE, A.object, FLA_ONE, B.object);
  } else if (call.routine == Routine::hemm || call.routine == Routine::symm) {
    const auto routine = call.routine == Routine::hemm ? FLA_Hemm : FLA_Symm;
    routine(side, uplo, FLA_ONE, A.object, B.object, FLA_ONE, Attached(call.type, call.operands[2]).object);
  } else if (call.routine == Routine::her2k || call.routine == Routine::syr2k) {
    const auto routine = call.routine == Routine::her2k ? FLA_Her2k : FLA_Syr2k;
    routine(uplo, A.trans, FLA_ONE, A.object, B.object, FLA_ONE, Attached(call.type, call.operands[2]).object);
  } else {
    const auto routine = call.routine == Routine::trsm ? FLA_Trsm : FLA_Trmm;
    routine(side, uplo, A.trans, diag_of(call), FLA_ONE, A.object, B.object);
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
