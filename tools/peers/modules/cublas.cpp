// cuBLAS's routines, called directly.
#include "tools/peers/modules/nvidia.hpp"

namespace flag::peers {
namespace {

using peers::check;

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusString(status));
}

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

  const auto rank_2k = [&](auto complex64, auto complex128) {
    return launch_one_of(std::tuple{&cublasSsyr2k_64, &cublasDsyr2k_64, complex64, complex128}, fill_mode(call), op(A),
                         C.n, A.shown_width(), one, a, A.ld, b, B.ld, one, Address{C.data}, C.ld);
  };
  if (call.routine == Routine::her2k) return rank_2k(&cublasCher2k_64, &cublasZher2k_64);
  if (call.routine == Routine::syr2k) return rank_2k(&cublasCsyr2k_64, &cublasZsyr2k_64);

  const cublasSideMode_t side = call.side == 'L' ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT;
  const auto product = [&](auto complex64, auto complex128) {
    return launch_one_of(std::tuple{&cublasSsymm_64, &cublasDsymm_64, complex64, complex128}, side, fill_mode(call),
                         C.m, C.n, one, a, A.ld, b, B.ld, one, Address{C.data}, C.ld);
  };
  if (call.routine == Routine::hemm) return product(&cublasChemm_64, &cublasZhemm_64);
  if (call.routine == Routine::symm) return product(&cublasCsymm_64, &cublasZsymm_64);

  const auto triangular = [&](const auto& routines, auto... output) {
    return launch_one_of(routines, side, fill_mode(call), op(A),
                         call.diag == 'U' ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, B.m, B.n, one, a, A.ld, b, B.ld,
                         output...);
  };
  if (call.routine == Routine::trsm) {
    return triangular(std::tuple{&cublasStrsm_64, &cublasDtrsm_64, &cublasCtrsm_64, &cublasZtrsm_64});
  }
  // TRMM writes its result over B, as FLAG's does.
  return triangular(std::tuple{&cublasStrmm_64, &cublasDtrmm_64, &cublasCtrmm_64, &cublasZtrmm_64}, b, B.ld);
}

class Blas {
 public:
  Blas() { check(cublasCreate(&handle_)); }

  int run(const PeerCall& call) {
    check(cublasSetStream(handle_, stream_of(call)));
    check(cublasSetAtomicsMode(handle_, call.setting.atomics ? CUBLAS_ATOMICS_ALLOWED : CUBLAS_ATOMICS_NOT_ALLOWED));
    if (call.batch > 0) return call.routine == Routine::geqrf ? batched_qr(call) : batched_lu(call);
    check(launch(handle_, call));
    return 0;
  }

 private:
  int batched_qr(const PeerCall& call) {
    const Operand& A = call.operands[0];
    int info = 0;
    with_choice(call.type,
                std::tuple{&cublasSgeqrfBatched, &cublasDgeqrfBatched, &cublasCgeqrfBatched, &cublasZgeqrfBatched},
                [&](auto routine) {
                  check(routine(handle_, A.m, A.n, members_.of(A, call), A.ld, members_.of(call.operands[1], call),
                                &info, call.batch));
                });
    return info;
  }

  // It takes the pivots with no gap between the members, and with none it does not pivot.
  int batched_lu(const PeerCall& call) {
    const Operand &A = call.operands[0], &p = call.operands[1];
    const std::size_t run = A.n * sizeof(int);
    const bool has_gaps = call.routine == Routine::getrf && p.member_bytes != run;
    int* pivots =
        has_gaps ? pivots_.at_least(run * call.batch) : Address{call.routine == Routine::getrf ? p.data : nullptr};
    int* infos = infos_.at_least(call.batch * sizeof(int));
    with_choice(
        call.type, std::tuple{&cublasSgetrfBatched, &cublasDgetrfBatched, &cublasCgetrfBatched, &cublasZgetrfBatched},
        [&](auto routine) { check(routine(handle_, A.n, members_.of(A, call), A.ld, pivots, infos, call.batch)); });
    if (has_gaps) {
      check(cudaMemcpy2DAsync(p.data, p.member_bytes, pivots, run, run, call.batch, cudaMemcpyDeviceToDevice,
                              stream_of(call)));
    }
    return first_info(infos, call.batch, call);
  }

  cublasHandle_t handle_ = nullptr;
  MemberAddresses members_;
  Buffer infos_, pivots_;
};

}  // namespace
}  // namespace flag::peers

const flag::peers::Module* flag_peer() {
  static const std::string version = flag::cublas::library_version(cublasGetProperty);
  static const flag::peers::Module module{version.c_str(), reinterpret_cast<const void*>(&cublasDgemm_64),
                                          flag::peers::on_device_of<flag::peers::Blas>};
  return &module;
}
