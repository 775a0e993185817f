// What a peer is asked to do, and what a peer's module exports. It holds plain values only, since a module may be bound
// to another allocator than the program's.
#pragma once

#include <flamegpu/api/element.hpp>

#include <array>
#include <tuple>

namespace flag {
struct Call;
struct Operation;
}  // namespace flag

namespace flag::peers {

// The routines that Operation::Peer may name. getrfnp is LU without pivoting, and poinv is potrf and then potri. The
// last two are bound only in cuSOLVER, and on the host by their operations' own functions.
// clang-format off
enum class Routine {
  none,
  potrf, getrf, getrfnp, geqrf, trtri, lauum, poinv,
  gemm, herk, syrk, trsm, trmm, gemv, hemv, symv, hemm, symm, her2k, syr2k,
  hetrd, geqrf_ungqr
};
// clang-format on

// Whether the routine is of LAPACK's kind, and not of the BLAS's.
constexpr bool is_lapack(Routine routine) { return routine >= Routine::potrf && routine <= Routine::poinv; }
constexpr bool is_blas(Routine routine) { return routine >= Routine::gemm && routine <= Routine::syr2k; }

// A Fortran routine with any arguments.
using Fortran = void();

// A column-major matrix, as it is stored.
struct Operand {
  void* data = nullptr;
  Dim m = 0, n = 0, ld = 0;
  char trans = 'N';              // or 'T', or for complex types 'C'
  std::size_t member_bytes = 0;  // in a batch, the distance to the next member

  Dim shown_width() const { return trans == 'N' ? n : m; }
  void* member(Dim index) const { return static_cast<char*>(data) + index * member_bytes; }
};

// One way to run a peer.
struct Setting {
  int threads = 0;       // 0 leaves it at all that it was given
  Dim block = 0;         // unless 0, libflame runs its SuperMatrix, on tiles of this order
  int grid_rows = 0;     // on several ranks, where `block` is ScaLAPACK's
  bool atomics = false;  // whether cuBLAS may use them
};

// A call in the BLAS's terms, with alpha and beta both 1. A real Hermitian routine arrives as the symmetric one.
struct PeerCall {
  Routine routine = Routine::none;
  Type type = Type::float64;
  char side = 'L', uplo = 'L', diag = 'N';
  std::array<Operand, 4> operands{};
  void* stream = nullptr;  // on a GPU, where the work goes
  Setting setting{};
  int device = 0;     // the stream's
  bool waits = true;  // if not, a factorization on a GPU returns at once, and its `info` is lost
  Dim batch = 0;      // unless 0, each operand is the first of that many, which lie side by side
  const Operation* operation = nullptr;
  const Call* own = nullptr;  // the same call in FLAG's terms, for the operation's own functions

  // Points to a 1 of the call's type, real or complex, since a real 1 is the start of a complex one.
  const void* one() const {
    alignas(16) static constexpr float in_float[2]{1, 0};
    alignas(16) static constexpr double in_double[2]{1, 0};
    return real_type(type) == Type::float64 ? static_cast<const void*>(in_double) : in_float;
  }
};

// What a peer answers.
struct Outcome {
  Dim info = 0;                 // LAPACK's
  const char* error = nullptr;  // why the call did not run
  bool lapack_form = false;     // whether the outputs need Operation::Peer::convert
  double seconds = 0;           // unless 0, the time without that of conversions
};

// What flag_peer() gives.
struct Module {
  const char* version;
  const void* routine;  // one that `run` calls, by which to tell the library that it is bound to
  Outcome (*run)(const PeerCall& call);
};

// Calls `function` with that one of the s, d, c and z `choices` which suits the type.
template <class Function, class... Choices>
auto with_choice(Type type, const std::tuple<Choices...>& choices, Function function) {
  switch (type) {
    case Type::float32: return function(std::get<0>(choices));
    case Type::float64: return function(std::get<1>(choices));
    case Type::complex64: return function(std::get<2>(choices));
    default: return function(std::get<3>(choices));
  }
}

}  // namespace flag::peers

extern "C" FLAG_API const flag::peers::Module* flag_peer();
