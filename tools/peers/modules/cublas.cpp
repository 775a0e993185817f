// cuBLAS's routines, called directly.
#include "tools/peers/modules/nvidia.hpp"

namespace flag::peers {
namespace {

using cublas::Address;

cublasOperation_t op(const Operand& A) {
  return A.trans == 'N' ? CUBLAS_OP_N : A.trans == 'T' ? CUBLAS_OP_T : CUBLAS_OP_C;
}

cublasStatus_t launch(cublasHandle_t handle, const PeerCall& call) {
  const auto launch_one_of = [&](const auto& routines, auto... arguments) {
    return with_choice(call.type, routines, [&](auto routine) { return routine(handle, arguments...); });
  };
  const auto& [A, B, C, D] = call.operands;
  const Address a{A.data};
  const Address b{B.data};
  const Address one{call.one()};

  if (call.routine == Routine::gemm) {
    return launch_one_of(std::tuple{&cublasSgemm_64, &cublasDgemm_64, &cublasCgemm_64, &cublasZgemm_64}, op(A), op(B),
                         C.m, C.n, A.shown_width(), one, a, A.ld, b, B.ld, one, Address{C.data}, C.ld);
  }
  // cuBLAS has no GEMV in half, so a GEMM with sums in float takes its place, and overwrites y.
  if (call.type == Type::float16) {
    const float zero = 0;
    return cublasGemmEx_64(handle, op(A), CUBLAS_OP_N, C.m, 1, B.m, call.one(), A.data, CUDA_R_16F, A.ld, B.data,
                           CUDA_R_16F, B.ld, &zero, C.data, CUDA_R_16F, C.ld, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
  }
  if (call.routine == Routine::gemv) {
    return launch_one_of(std::tuple{&cublasSgemv_64, &cublasDgemv_64, &cublasCgemv_64, &cublasZgemv_64}, op(A), A.m,
                         A.n, one, a, A.ld, b, 1, one, Address{C.data}, 1);
  }
  const auto symmetric = [&](auto complex64, auto complex128) {
    return launch_one_of(std::tuple{&cublasSsymv_64, &cublasDsymv_64, complex64, complex128}, fill_mode(call), A.n, one,
                         a, A.ld, b, 1, one, Address{C.data}, 1);
  };
  if (call.routine == Routine::hemv) return symmetric(&cublasChemv_64, &cublasZhemv_64);
  if (call.routine == Routine::symv) return symmetric(&cublasCsymv_64, &cublasZsymv_64);

  const auto rank_k = [&](auto complex64, auto complex128) {
    return launch_one_of(std::tuple{&cublasSsyrk_64, &cublasDsyrk_64, complex64, complex128}, fill_mode(call), op(A),
                         B.n, A.shown_width(), one, a, A.ld, one, b, B.ld);
  };
  if (call.routine == Routine::herk) return rank_k(&cublasCherk_64, &cublasZherk_64);
  if (call.routine == Routine::syrk) return rank_k(&cublasCsyrk_64, &cublasZsyrk_64);

  const auto triangular = [&](const auto& routines, auto... output) {
    return launch_one_of(routines, call.side == 'L' ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT, fill_mode(call), op(A),
                         call.diag == 'U' ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, B.m, B.n, one, a, A.ld, b, B.ld,
                         output...);
  };
  if (call.routine == Routine::trsm) {
    return triangular(std::tuple{&cublasStrsm_64, &cublasDtrsm_64, &cublasCtrsm_64, &cublasZtrsm_64});
  }
  // TRMM writes its result over B, as FLAG's does.
  return triangular(std::tuple{&cublasStrmm_64, &cublasDtrmm_64, &cublasCtrmm_64, &cublasZtrmm_64}, b, B.ld);
}

Outcome run_with(cublasHandle_t& handle, const PeerCall& call) {
  cublasStatus_t status = handle ? CUBLAS_STATUS_SUCCESS : cublasCreate(&handle);
  if (status == CUBLAS_STATUS_SUCCESS) status = cublasSetStream(handle, static_cast<cudaStream_t>(call.stream));
  const cublasAtomicsMode_t mode = call.setting.atomics ? CUBLAS_ATOMICS_ALLOWED : CUBLAS_ATOMICS_NOT_ALLOWED;
  if (status == CUBLAS_STATUS_SUCCESS) status = cublasSetAtomicsMode(handle, mode);
  if (status == CUBLAS_STATUS_SUCCESS) status = launch(handle, call);
  return {.error = status == CUBLAS_STATUS_SUCCESS ? nullptr : cublasGetStatusString(status)};
}

Outcome run(const PeerCall& call) { return on_device_of(call, run_with); }

}  // namespace
}  // namespace flag::peers

const flag::peers::Module* flag_peer() {
  static const std::string version = flag::cublas::library_version(cublasGetProperty);
  static const flag::peers::Module module{version.c_str(), reinterpret_cast<const void*>(&cublasDgemm_64),
                                          flag::peers::run};
  return &module;
}
