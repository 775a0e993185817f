// The Fortran BLAS and LAPACK: OpenBLAS where there is one, else the system's.
#include "tools/peers/library.hpp"

#include <flamegpu/platform/address_space.hpp>

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <sstream>
#include <stdexcept>
#include <vector>

namespace flag::peers {
namespace {

// The s, d, c and z forms of each routine.
using Routines = std::map<std::string_view, std::array<void*, 4>>;

// Fortran takes everything by reference, and then the length of each character argument.
template <class... Arguments>
void fortran(void* routine, Arguments&&... arguments) {
  const auto reference = []<class T>(T& argument) -> const void* {
    if constexpr (std::is_pointer_v<T>) {
      return argument;
    } else {
      return &argument;
    }
  };
  constexpr std::size_t length = 1;
  using Signature = void(decltype(reference(arguments))..., std::size_t, std::size_t, std::size_t, std::size_t);
  reinterpret_cast<Signature*>(routine)(reference(arguments)..., length, length, length, length);
}

// With the workspace that LAPACK asks for, which is kept so that only a warm-up pays for it.
void geqrf(void* routine, Type type, const Operand& A, const Operand& tau, int& info) {
  static std::vector<std::complex<double>> workspace(1);
  const auto call = [&](int size) {
    fortran(routine, static_cast<int>(A.m), static_cast<int>(A.n), A.data, static_cast<int>(A.ld), tau.data,
            workspace.data(), size, &info);
  };
  call(-1);
  float single = 0;
  std::memcpy(&single, workspace.data(), sizeof single);
  const auto size = static_cast<int>(is_single(type) ? single : workspace.front().real());
  workspace.resize(std::max<std::size_t>(workspace.size(), size));
  call(size);
}

Outcome run(const Routines& routines, const PeerCall& call) {
  const auto find = [&](std::string_view name) {
    return routines.at(name).at(static_cast<int>(call.type) - FLAG_FLOAT);
  };
  void* routine = find(call.operation);
  const auto& [A, B, C, D] = call.operands;
  const auto i = [](Dim size) { return static_cast<int>(size); };
  // A real 1 is the start of a complex one.
  static constexpr std::complex<float> single_one = 1;
  static constexpr std::complex<double> double_one = 1;
  const void* one = is_single(call.type) ? static_cast<const void*>(&single_one) : &double_one;

  int info = 0;
  if (call.operation == "chol" || call.operation == "ttmm") {
    fortran(routine, call.uplo, i(A.n), A.data, i(A.ld), &info);
  } else if (call.operation == "spdinv") {
    fortran(find("chol"), call.uplo, i(A.n), A.data, i(A.ld), &info);
    if (info == 0) fortran(routine, call.uplo, i(A.n), A.data, i(A.ld), &info);
  } else if (call.operation == "trinv") {
    fortran(routine, call.uplo, call.diag, i(A.n), A.data, i(A.ld), &info);
  } else if (call.operation == "lu") {
    fortran(routine, i(A.m), i(A.n), A.data, i(A.ld), B.data, &info);
  } else if (call.operation == "qr") {
    geqrf(routine, call.type, A, B, info);
  } else if (call.operation == "gemm") {
    fortran(routine, A.trans, B.trans, i(C.m), i(C.n), i(A.shown_width()), one, A.data, i(A.ld), B.data, i(B.ld), one,
            C.data, i(C.ld));
  } else if (call.operation == "gemv") {
    fortran(routine, A.trans, i(A.m), i(A.n), one, A.data, i(A.ld), B.data, 1, one, C.data, 1);
  } else if (is_symmetric_times_vector(call.operation)) {
    fortran(routine, call.uplo, i(A.n), one, A.data, i(A.ld), B.data, 1, one, C.data, 1);
  } else if (call.operation == "herk" || call.operation == "syrk") {
    fortran(routine, call.uplo, A.trans, i(B.n), i(A.shown_width()), one, A.data, i(A.ld), one, B.data, i(B.ld));
  } else {
    fortran(routine, call.side, call.uplo, A.trans, call.diag, i(B.m), i(B.n), one, A.data, i(A.ld), B.data, i(B.ld));
  }
  return {.info = info, .lapack_form = true};
}

// Every routine must come from a file whose name has `blas` or `lapack` in it.
Routines find_routines(const Library& library, const std::string& blas, const std::string& lapack) {
  Routines routines;
  const std::map<std::string_view, std::string_view> names{
      {"chol", "potrf"},   {"lu", "getrf"},  {"qr", "geqrf"},  {"trinv", "trtri"}, {"ttmm", "lauum"},
      {"spdinv", "potri"}, {"gemm", "gemm"}, {"herk", "herk"}, {"syrk", "syrk"},   {"trsm", "trsm"},
      {"trmm", "trmm"},    {"gemv", "gemv"}, {"symv", "symv"}, {"hemv", "hemv"}};
  for (const auto& [operation, name] : names) {
    for (std::size_t type = operation.starts_with("he") ? 2 : 0; type < 4; ++type) {
      void* routine = library.find(fmt::format("{}{}_", "sdcz"[type], name));
      // Complex SYMV is LAPACK's.
      file_holding(routine, is_lapack(operation) || (operation == "symv" && type >= 2) ? lapack : blas);
      routines[operation].at(type) = routine;
    }
  }
  return routines;
}

// An OpenBLAS that is older than the processor takes it for an older one.
std::string kernel_warning([[maybe_unused]] const Peer& peer) {
#ifdef __x86_64__
  const auto among = [&](std::initializer_list<std::string_view> families) {
    return std::ranges::find(families, peer.kernels) != families.end();
  };
  const bool before_avx2 = among({"Katmai", "Prescott", "Core2", "Penryn", "Dunnington", "Nehalem", "Atom", "Opteron",
                                  "Barcelona", "Bobcat", "Sandybridge", "Bulldozer", "Piledriver", "Steamroller"});
  const bool before_avx512 = before_avx2 || among({"Haswell", "Zen", "Excavator"});
  const char* unused = before_avx512 && __builtin_cpu_supports("avx512f") ? "AVX-512"
                       : before_avx2 && __builtin_cpu_supports("avx2")    ? "AVX2"
                                                                          : nullptr;
  if (unused) {
    return fmt::format(
        "OpenBLAS {} runs its {} kernels, which leave this processor's {} unused, so it and libflame may be well below "
        "their best. For a fair race, put a newer OpenBLAS on LD_LIBRARY_PATH and leave OPENBLAS_CORETYPE unset.",
        peer.version, peer.kernels, unused);
  }
#endif
  return {};
}

// Makes OpenBLAS map the buffers of that many callers, which it keeps, before the race's matrices can take the room.
void reserve_buffers(const Library& library, int callers) {
  const auto allocate = library.find<void*(int)>("blas_memory_alloc");
  const auto release = library.find<void(void*)>("blas_memory_free");
  if (!allocate || !release || !platform::address_space_is_limited()) return;
  std::vector<void*> buffers(callers);
  for (void*& buffer : buffers) buffer = allocate(0);
  std::ranges::for_each(buffers, release);
}

void configure_openblas(const Library& library, int threads, Peer& peer) {
  const auto configuration = library.find<const char*()>("openblas_get_config");
  if (!configuration) {
    peer.warning =
        "This LAPACK is not OpenBLAS, so its version and kernels are unknown and --threads does not reach it.";
    return;
  }
  std::istringstream(configuration()) >> peer.name >> peer.version;
  peer.kernels = library.find<const char*()>("openblas_get_corename")();
  library.find<void(int)>("openblas_set_num_threads")(threads);
  peer.threads = library.find<int()>("openblas_get_num_threads")();
  peer.warning = kernel_warning(peer);
}

}  // namespace

void (*thread_setter(const Peer& lapack))(int) {
  return lapack.threads > 0 ? Library(lapack.library).find<void(int)>("openblas_set_num_threads") : nullptr;
}

Peer lapack_peer(int threads) {
  struct Candidate {
    const char *file, *blas, *lapack;
  };
  // Beside its own threads, each of SuperMatrix's calls it.
  std::string reasons = platform::why_blas_cannot_load(threads, threads);
  if (!reasons.empty()) return {.name = "LAPACK", .missing = reasons};
  for (const auto& [file, blas, lapack] :
       {Candidate{"libopenblas.so.0", "openblas", "openblas"}, Candidate{"liblapack.so.3", "blas", "lapack"}}) {
    try {
      const Library library(file);
      Peer peer{.name = "LAPACK"};
      peer.run = std::bind_front(run, find_routines(library, blas, lapack));
      peer.library = file_holding(library.find("dpotrf_"), lapack);
      configure_openblas(library, threads, peer);
      reserve_buffers(library, threads);
      return peer;
    } catch (const std::runtime_error& error) {
      reasons += (reasons.empty() ? "" : "; ") + std::string(error.what());
    }
  }
  return {.name = "LAPACK", .missing = reasons};
}

}  // namespace flag::peers
