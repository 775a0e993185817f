// The `cublas` back end: level-3 routines from cuBLAS, on the shared CUDA runtime and kernels.
#include <fmt/format.h>

#include <flamegpu/backends/cublas/library.hpp>
#include <flamegpu/backends/elementwise.hpp>
#include <flamegpu/backends/nvidia/runtime.hpp>
#include <flamegpu/kernels/kernels.hpp>

namespace flag::cublas {
namespace {

using namespace elementwise;
using nvidia::stream_of;

// Never destroyed, since queues may be closed while the program exits.
const Library& library() {
  static const Library& loaded = *new Library;
  return loaded;
}

FLAG_Error check(cublasStatus_t status, const char* doing) {
  if (status == CUBLAS_STATUS_SUCCESS) return FLAG_SUCCESS;
  return nvidia::fail(status == CUBLAS_STATUS_ALLOC_FAILED ? FLAG_ERROR_MEMORY : FLAG_ERROR_BACKEND, doing,
                      library().status_string(status));
}

struct Queue : nvidia::Queue {
  cublasHandle_t handle = nullptr;
  void* scalars = nullptr;  // alpha and beta, followed by cuBLAS's workspace

  FLAG_Error open(int priority) {
    if (const FLAG_Error error = nvidia::Queue::open(priority)) return error;
    // The workspace has the alignment and the sizes that cuBLAS's manual asks for.
    constexpr size_t scalar_bytes = 256;
    const size_t workspace_bytes = size_t{nvidia::capability_of(device) >= 90 ? 32U : 4U} << 20U;
    const cudaError_t allocated = cudaMalloc(&scalars, scalar_bytes + workspace_bytes);
    if (const FLAG_Error error = nvidia::check(allocated, "allocating cuBLAS's workspace")) return error;

    cublasHandle_t created = nullptr;
    if (const FLAG_Error error = check(library().create(&created), "starting cuBLAS")) return error;
    handle = created;
    // In this order, because setting the stream discards the workspace.
    if (const FLAG_Error error = check(library().set_stream(handle, stream_of(this)), "cublasSetStream")) return error;
    return check(library().set_workspace(handle, static_cast<char*>(scalars) + scalar_bytes, workspace_bytes),
                 "cublasSetWorkspace");
  }

  void close() {
    if (stream) nvidia::check(cudaStreamSynchronize(stream_of(this)), "waiting for a queue");
    if (handle) library().destroy(handle);
    if (scalars) nvidia::check(cudaFree(scalars), "releasing cuBLAS's workspace");
    nvidia::Queue::close();
  }
};

// Converts to whichever pointer a routine's form takes. HERK's real scalars are the first halves of complex ones.
struct Address {
  const void* address;

  template <class T>
  operator T*() const {
    return static_cast<T*>(const_cast<void*>(address));
  }
};

// Gives `call` the routine's form for the type, the handle, and the addresses of alpha and beta. cuBLAS wants both
// scalars on one side and of one type, so if either is on the device a kernel puts both there.
template <class Forms, class Call>
FLAG_Error run(FLAG_Queue* base, const char* name, const Forms& forms, FLAG_Datatype type, const FLAG_Scalar& alpha,
               const FLAG_Scalar& beta, Call call) {
  const Queue& queue = *static_cast<Queue*>(base);
  const bool on_device = alpha.address || beta.address;
  return nvidia::on_device(queue.device, [&] {
    const cublasPointerMode_t mode = on_device ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST;
    if (const FLAG_Error error = check(library().set_pointer_mode(queue.handle, mode), name)) return error;
    if (on_device) {
      const cudaError_t stored = kernels::store_scalars(stream_of(&queue), type, alpha, beta, queue.scalars);
      if (const FLAG_Error error = nvidia::check(stored, name)) return error;
    }
    return with_floating(type, [&]<class T>(T) {
      alignas(cuDoubleComplex) const T values[] = {make<T>(alpha.re, alpha.im), make<T>(beta.re, beta.im)};
      const T* pair = on_device ? static_cast<const T*>(queue.scalars) : values;
      return check(call(std::get<letter_index<T>>(forms), queue.handle, Address{pair}, Address{pair + 1}), name);
    });
  });
}

cublasOperation_t trans_of(const FLAG_Input& a) {
  if (a.trans == FLAG_NO_TRANSPOSE) return CUBLAS_OP_N;
  return a.trans == FLAG_TRANSPOSE ? CUBLAS_OP_T : CUBLAS_OP_C;
}

cublasFillMode_t uplo_of(FLAG_Uplo uplo) {
  return uplo == FLAG_LOWER_TRIANGULAR ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

FLAG_Error gemm(FLAG_Queue* queue, const FLAG_Gemm_args* args) {
  const auto call = [&](auto routine, cublasHandle_t handle, Address alpha, Address beta) {
    return routine(handle, trans_of(args->a), trans_of(args->b), args->m, args->n, args->k, alpha,
                   Address{args->a.data}, args->a.ld, Address{args->b.data}, args->b.ld, beta, Address{args->c.data},
                   args->c.ld);
  };
  return run(queue, "cuBLAS's GEMM", library().gemm, args->type, args->alpha, args->beta, call);
}

FLAG_Error rank_k(FLAG_Queue* queue, const FLAG_Rank_k_args* args) {
  const auto call = [&](auto routine, cublasHandle_t handle, Address alpha, Address beta) {
    return routine(handle, uplo_of(args->uplo), trans_of(args->a), args->n, args->k, alpha, Address{args->a.data},
                   args->a.ld, beta, Address{args->c.data}, args->c.ld);
  };
  if (args->hermitian) return run(queue, "cuBLAS's HERK", library().herk, args->type, args->alpha, args->beta, call);
  return run(queue, "cuBLAS's SYRK", library().syrk, args->type, args->alpha, args->beta, call);
}

FLAG_Error triangular(FLAG_Queue* queue, const char* name, const auto& forms, const FLAG_Triangular_args& args,
                      auto... output) {
  const auto call = [&](auto routine, cublasHandle_t handle, Address alpha, Address /*beta*/) {
    return routine(handle, args.side == FLAG_LEFT ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT, uplo_of(args.uplo),
                   trans_of(args.a), args.diag == FLAG_UNIT_DIAG ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, args.m,
                   args.n, alpha, Address{args.a.data}, args.a.ld, Address{args.b.data}, args.b.ld, output...);
  };
  return run(queue, name, forms, args.type, args.alpha, FLAG_Scalar{}, call);
}

FLAG_Error trsm(FLAG_Queue* queue, const FLAG_Triangular_args* args) {
  return triangular(queue, "cuBLAS's TRSM", library().trsm, *args);
}

// cuBLAS's TRMM has a separate output, which may be B itself.
FLAG_Error trmm(FLAG_Queue* queue, const FLAG_Triangular_args* args) {
  return triangular(queue, "cuBLAS's TRMM", library().trmm, *args, Address{args->b.data}, args->b.ld);
}

const char* start() {
  static const std::string no_device = nvidia::why_no_device();
  const std::string& problem = no_device.empty() ? library().problem() : no_device;
  return problem.empty() ? nullptr : problem.c_str();
}

const char* describe() {
  const auto version = [](libraryPropertyType part) {
    int number = 0;
    library().get_property(part, &number);
    return number;
  };
  static const std::string text = fmt::format("cuBLAS {}.{}.{}, {}", version(MAJOR_VERSION), version(MINOR_VERSION),
                                              version(PATCH_LEVEL), nvidia::describe_runtime());
  return text.c_str();
}

FLAG_Backend table() {
  static const FLAG_Runtime runtime = nvidia::runtime_with<Queue>();
  FLAG_Backend backend = nvidia::backend_with(&runtime);
  backend.name = "cublas";
  // Updates of this rank run near GEMM's best rate. It is MAGMA's choice for large matrices too.
  backend.block_size = 512;
  backend.leaf_size = kernels::max_chol_order(sizeof(double));
  backend.start = start;
  backend.describe = describe;
  backend.gemm = gemm;
  backend.rank_k = rank_k;
  backend.trsm = trsm;
  backend.trmm = trmm;
  return backend;
}

}  // namespace
}  // namespace flag::cublas

const FLAG_Backend* flag_backend_v1() {
  static const FLAG_Backend backend = flag::cublas::table();
  return &backend;
}
