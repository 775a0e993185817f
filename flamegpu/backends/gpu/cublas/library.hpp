// cuBLAS, loaded by hand: linking it would cost 80 ms and 218 MB just to learn that there is no GPU.
#pragma once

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
  FLAG_FUNCTIONS(trsm, cublasStrsm_64, cublasDtrsm_64, cublasCtrsm_64, cublasZtrsm_64);
  FLAG_FUNCTIONS(trmm, cublasStrmm_64, cublasDtrmm_64, cublasCtrmm_64, cublasZtrmm_64);
};

}  // namespace flag::cublas
