// Products and solves from cuBLAS, on the shared CUDA runtime and kernels.
#include <flamegpu/backends/common/arguments.hpp>
#include <flamegpu/backends/common/elementwise.hpp>
#include <flamegpu/backends/gpu/cublas/calling.hpp>
#include <flamegpu/backends/gpu/cublas/routines.hpp>
#include <flamegpu/backends/gpu/cuda/runtime.hpp>

#include <cublas_v2.h>
#include <dlfcn.h>

#include <string>
#include <tuple>

// cuBLAS's names are macros, which must be expanded to give the symbols.
#define FLAG_QUOTED(text) #text
#define FLAG_EXPANDED(text) FLAG_QUOTED(text)
#define FLAG_FIND(name) find<decltype(&(name))>(FLAG_EXPANDED(name))
// NOLINTBEGIN(bugprone-macro-parentheses): `member` is being declared
#define FLAG_FUNCTION(member, name) decltype(&(name)) member = FLAG_FIND(name)
#define FLAG_FUNCTIONS(member, s, d, c, z)                                            \
  std::tuple<decltype(&(s)), decltype(&(d)), decltype(&(c)), decltype(&(z))> member { \
    FLAG_FIND(s), FLAG_FIND(d), FLAG_FIND(c), FLAG_FIND(z)                            \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace flag::cublas {
namespace {

using namespace elementwise;
using nvidia::stream_of;

// cuBLAS, loaded by hand: linking it would cost 80 ms and 218 MB just to learn that there is no GPU.
class Library {
  template <class Function>
  Function find(const char* symbol) {
    void* address = handle_ ? dlsym(handle_, symbol) : nullptr;
    if (!address && problem_.empty()) problem_ = std::string("cuBLAS cannot be loaded: ") + dlerror();
    return reinterpret_cast<Function>(address);
  }

  std::string problem_;
  void* handle_ = dlopen("libcublas.so." FLAG_EXPANDED(CUBLAS_VER_MAJOR), RTLD_NOW | RTLD_LOCAL);

 public:
  // Empty if every function was found.
  const std::string& problem() const { return problem_; }

  FLAG_FUNCTION(create, cublasCreate);
  FLAG_FUNCTION(destroy, cublasDestroy);
  FLAG_FUNCTION(set_stream, cublasSetStream);
  FLAG_FUNCTION(set_workspace, cublasSetWorkspace);
  FLAG_FUNCTION(set_pointer_mode, cublasSetPointerMode);
  FLAG_FUNCTION(set_atomics_mode, cublasSetAtomicsMode);
  FLAG_FUNCTION(get_property, cublasGetProperty);
  FLAG_FUNCTION(status_string, cublasGetStatusString);

  FLAG_FUNCTIONS(gemm, cublasSgemm_64, cublasDgemm_64, cublasCgemm_64, cublasZgemm_64);
  FLAG_FUNCTIONS(gemv, cublasSgemv_64, cublasDgemv_64, cublasCgemv_64, cublasZgemv_64);
  FLAG_FUNCTIONS(symv, cublasSsymv_64, cublasDsymv_64, cublasCsymv_64, cublasZsymv_64);
  FLAG_FUNCTIONS(hemv, cublasSsymv_64, cublasDsymv_64, cublasChemv_64, cublasZhemv_64);
  FLAG_FUNCTIONS(syrk, cublasSsyrk_64, cublasDsyrk_64, cublasCsyrk_64, cublasZsyrk_64);
  FLAG_FUNCTIONS(herk, cublasSsyrk_64, cublasDsyrk_64, cublasCherk_64, cublasZherk_64);
  FLAG_FUNCTIONS(syr2k, cublasSsyr2k_64, cublasDsyr2k_64, cublasCsyr2k_64, cublasZsyr2k_64);
  FLAG_FUNCTIONS(her2k, cublasSsyr2k_64, cublasDsyr2k_64, cublasCher2k_64, cublasZher2k_64);
  FLAG_FUNCTIONS(trsm, cublasStrsm_64, cublasDtrsm_64, cublasCtrsm_64, cublasZtrsm_64);
  FLAG_FUNCTIONS(trmm, cublasStrmm_64, cublasDtrmm_64, cublasCtrmm_64, cublasZtrmm_64);
};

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

  static std::string arithmetic() { return "cuBLAS " + library_version(library().get_property); }

  FLAG_Error open(int priority) override {
    if (const FLAG_Error error = nvidia::Queue::open(priority)) return error;
    cublasHandle_t created = nullptr;
    if (const FLAG_Error error = check(library().create(&created), "starting cuBLAS")) return error;
    handle = created;
    // In this order, because setting the stream discards the workspace.
    if (const FLAG_Error error = check(library().set_stream(handle, stream_of(this)), "cublasSetStream")) return error;
    return check(library().set_workspace(handle, workspace, workspace_bytes), "cublasSetWorkspace");
  }

  void close() override {
    if (handle) library().destroy(handle);
    nvidia::Queue::close();
  }
};

// Passes `call` the routine for the type, the handle, and the addresses of alpha and beta. cuBLAS needs both scalars in
// the same kind of memory and of one type, so if either is on the device, both are put there.
template <class Forms, class Call>
FLAG_Error run(FLAG_Queue* base, const char* name, const Forms& forms, FLAG_Datatype type, const FLAG_Scalar& alpha,
               const FLAG_Scalar& beta, Call call) {
  const Queue& queue = *static_cast<Queue*>(base);
  const bool on_device = alpha.address || beta.address;
  return nvidia::on_device(queue.device, [&] {
    const cublasPointerMode_t mode = on_device ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST;
    if (const FLAG_Error error = check(library().set_pointer_mode(queue.handle, mode), name)) return error;
    return with_floating(type, [&]<class T>(T) {
      alignas(cuDoubleComplex) const T values[] = {make<T>(alpha.re, alpha.im), make<T>(beta.re, beta.im)};
      for (int i = 0; on_device && i < 2; ++i) {
        const FLAG_Vector place{static_cast<T*>(queue.scalars) + i, 1, 0};
        if (const FLAG_Error error = kernels::map_vector(base, type, FLAG_MAP_SET, i == 0 ? alpha : beta, place))
          return error;
      }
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

FLAG_Error rank_2k(FLAG_Queue* queue, const FLAG_Rank_2k_args* args) {
  const FLAG_Rank_k_args& x = args->update;
  const auto call = [&](auto routine, cublasHandle_t handle, Address alpha, Address beta) {
    return routine(handle, uplo_of(x.uplo), trans_of(x.a), x.n, x.k, alpha, Address{x.a.data}, x.a.ld,
                   Address{args->b.data}, args->b.ld, beta, Address{x.c.data}, x.c.ld);
  };
  if (x.hermitian) return run(queue, "cuBLAS's HER2K", library().her2k, x.type, x.alpha, x.beta, call);
  return run(queue, "cuBLAS's SYR2K", library().syr2k, x.type, x.alpha, x.beta, call);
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

Address start_of(const FLAG_Vector& v, FLAG_Dim length, FLAG_Datatype type) {
  return with_floating(type, [&]<class T>(T) { return Address{flag::start_of<T>(v, length)}; });
}

FLAG_Error gemv(FLAG_Queue* queue, const FLAG_Gemv_args* args) {
  if (!is_blas_form(*args)) return kernels::gemv(queue, args);
  const bool plain = args->a.trans == FLAG_NO_TRANSPOSE;
  const auto call = [&](auto routine, cublasHandle_t handle, Address alpha, Address beta) {
    return routine(handle, trans_of(args->a), plain ? args->m : args->n, plain ? args->n : args->m, alpha,
                   Address{args->a.data}, args->a.ld, start_of(args->x, args->n, args->type), args->x.step, beta,
                   start_of(args->y, args->m, args->type), args->y.step);
  };
  return run(queue, "cuBLAS's GEMV", library().gemv, args->type, args->alpha, args->beta, call);
}

FLAG_Error symv(FLAG_Queue* queue, const FLAG_Symv_args* args) {
  if (!is_blas_form(*args)) return kernels::symv(queue, args);
  const auto call = [&](auto routine, cublasHandle_t handle, Address alpha, Address beta) {
    const bool atomic = args->tuning.value[FLAG_TUNE_SUM] == FLAG_SUM_ATOMIC;
    if (atomic) library().set_atomics_mode(handle, CUBLAS_ATOMICS_ALLOWED);
    const cublasStatus_t status = routine(handle, uplo_of(args->uplo), args->n, alpha, Address{args->a.data},
                                          args->a.ld, start_of(args->x, args->n, args->type), args->x.step, beta,
                                          start_of(args->y, args->n, args->type), args->y.step);
    if (atomic) library().set_atomics_mode(handle, CUBLAS_ATOMICS_NOT_ALLOWED);
    return status;
  };
  if (args->hermitian) return run(queue, "cuBLAS's HEMV", library().hemv, args->type, args->alpha, args->beta, call);
  return run(queue, "cuBLAS's SYMV", library().symv, args->type, args->alpha, args->beta, call);
}

const char* start() {
  if (const char* problem = nvidia::why_no_device()) return problem;
  return library().problem().empty() ? nullptr : library().problem().c_str();
}

}  // namespace

FLAG_Backend table() {
  FLAG_Backend backend = nvidia::backend_with<Queue>("cublas");
  backend.start = start;
  backend.gemm = gemm;
  backend.rank_k = rank_k;
  backend.rank_2k = rank_2k;
  backend.trsm = trsm;
  backend.trmm = trmm;
  backend.gemv = gemv;
  backend.symv = symv;
  kernels::add_factorizations<gemm, rank_k>(backend);
  return backend;
}

}  // namespace flag::cublas
