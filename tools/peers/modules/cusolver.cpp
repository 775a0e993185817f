// cuSOLVER's factorizations and inverses. The workspace is kept between calls, so only a warm-up pays for it.
#include "tools/peers/modules/nvidia.hpp"

#include <cusolverDn.h>

// A routine's s, d, c and z forms, each paired with the function that gives the length of its workspace.
#define FLAG_FORM(name) std::pair(&cusolverDn##name##_bufferSize, &cusolverDn##name)
#define FLAG_FORMS(real, complex) \
  std::tuple(FLAG_FORM(S##real), FLAG_FORM(D##real), FLAG_FORM(C##complex), FLAG_FORM(Z##complex))

namespace flag::peers {
namespace {

using peers::check;

void check(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS) throw std::runtime_error("status " + std::to_string(status));
}

class Solver {
 public:
  Solver() {
    check(cusolverDnCreate(&handle_));
    check(cusolverDnCreateParams(&parameters_));
  }

  int run(const PeerCall& call) {
    check(cusolverDnSetStream(handle_, stream_of(call)));
    type_ = call.type;
    const Dim count = std::max<Dim>(call.batch, 1);
    info_ = infos_.at_least(count * sizeof(int));
    const Operand &A = call.operands[0], &B = call.operands[1];
    const Address a{A.data};
    const cublasFillMode_t uplo = fill_mode(call);
    switch (call.routine) {
      case Routine::potrf: call.batch > 0 ? batched_cholesky(call) : cholesky(call); break;
      case Routine::poinv:
        cholesky(call);
        if (const int info = first_info(info_, 1, call)) return info;
        typed(FLAG_FORMS(potri, potri), uplo, A.n, a, A.ld);
        break;
      case Routine::lauum: typed(FLAG_FORMS(lauum, lauum), uplo, A.n, a, A.ld); break;
      case Routine::trtri:
        generic(cusolverDnXtrtri_bufferSize, cusolverDnXtrtri, uplo,
                call.diag == 'U' ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, A.n, data_type(), A.data, A.ld);
        break;
      case Routine::getrf: lu(A, Address{B.data}); break;
      case Routine::getrfnp: lu(A, nullptr); break;
      case Routine::geqrf: qr(A, B.data); break;
      case Routine::geqrf_ungqr: thin_qr(A, B, stream_of(call)); break;
      default: tridiagonalize(uplo, A, B);
    }
    return first_info(info_, count, call);
  }

 private:
  cudaDataType data_type() const {
    return with_choice(type_, std::tuple{CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F},
                       [](cudaDataType chosen) { return chosen; });
  }
  std::size_t element_bytes() const { return core::traits_of(type_).bytes; }

  void cholesky(const PeerCall& call) {
    const Operand& A = call.operands[0];
    generic(cusolverDnXpotrf_bufferSize, cusolverDnXpotrf, parameters_, fill_mode(call), A.n, data_type(), A.data, A.ld,
            data_type());
  }

  void batched_cholesky(const PeerCall& call) {
    const Operand& A = call.operands[0];
    const std::tuple forms{&cusolverDnSpotrfBatched, &cusolverDnDpotrfBatched, &cusolverDnCpotrfBatched,
                           &cusolverDnZpotrfBatched};
    with_choice(type_, forms, [&](auto routine) {
      check(routine(handle_, fill_mode(call), A.n, members_.of(A, call), A.ld, info_, call.batch));
    });
  }

  // The typed routines have 32-bit pivots, as FLAG does. With none, they do not pivot.
  void lu(const Operand& A, int* pivots) {
    with_choice(type_, FLAG_FORMS(getrf, getrf), [&](auto form) {
      int length = 0;
      check(form.first(handle_, A.m, A.n, Address{A.data}, A.ld, &length));
      check(form.second(handle_, A.m, A.n, Address{A.data}, A.ld, workspace_.at_least(length * element_bytes()), pivots,
                        info_));
    });
  }

  void qr(const Operand& A, void* tau) {
    generic(cusolverDnXgeqrf_bufferSize, cusolverDnXgeqrf, parameters_, A.m, A.n, data_type(), A.data, A.ld,
            data_type(), tau, data_type());
  }

  // R is left with the reflectors below its diagonal, which the comparison clears afterwards.
  void thin_qr(const Operand& A, const Operand& R, cudaStream_t stream) {
    const std::size_t bytes = element_bytes();
    const Address tau = vectors_.at_least(A.n * bytes);
    qr(A, tau);
    check(cudaMemcpy2DAsync(R.data, R.ld * bytes, A.data, A.ld * bytes, A.n * bytes, A.n, cudaMemcpyDeviceToDevice,
                            stream));
    typed(FLAG_FORMS(orgqr, ungqr), A.m, A.n, A.n, Address{A.data}, A.ld, tau);
  }

  // A holds the two diagonals too.
  void tridiagonalize(cublasFillMode_t uplo, const Operand& A, const Operand& tau) {
    const std::size_t bytes = A.n * element_bytes();
    char* diagonals = vectors_.at_least(2 * bytes);
    typed(FLAG_FORMS(sytrd, hetrd), uplo, A.n, Address{A.data}, A.ld, Address{diagonals}, Address{diagonals + bytes},
          Address{tau.data ? tau.data : diagonals});
  }

  // A routine of the interface that takes the type as an argument, and has a workspace on the host too.
  void generic(auto buffer_size, auto routine, auto... arguments) {
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    check(buffer_size(handle_, arguments..., &device_bytes, &host_bytes));
    host_workspace_.resize(host_bytes);
    check(routine(handle_, arguments..., workspace_.at_least(device_bytes), device_bytes, host_workspace_.data(),
                  host_bytes, info_));
  }

  void typed(const auto& forms, auto... arguments) {
    with_choice(type_, forms, [&](auto form) {
      int length = 0;
      check(form.first(handle_, arguments..., &length));
      check(form.second(handle_, arguments..., workspace_.at_least(length * element_bytes()), length, info_));
    });
  }

  cusolverDnHandle_t handle_ = nullptr;
  cusolverDnParams_t parameters_ = nullptr;
  Type type_ = Type::float64;  // of the running call
  int* info_ = nullptr;
  Buffer infos_, workspace_, vectors_;
  MemberAddresses members_;
  std::vector<char> host_workspace_;
};

}  // namespace
}  // namespace flag::peers

const flag::peers::Module* flag_peer() {
  static const std::string version = flag::cublas::library_version(cusolverGetProperty);
  static const flag::peers::Module module{version.c_str(), reinterpret_cast<const void*>(&cusolverDnXpotrf),
                                          flag::peers::on_device_of<flag::peers::Solver>};
  return &module;
}
