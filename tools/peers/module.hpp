// What a peer is asked to do, and what a peer's module exports. It holds plain values only, since a module may be bound
// to another allocator than the program's.
#pragma once

#include <flamegpu/api/element.hpp>

#include <array>
#include <string_view>
#include <tuple>

namespace flag::peers {

// Column-major, as it is stored.
struct Operand {
  void* data = nullptr;
  Dim m = 0, n = 0, ld = 0;
  char trans = 'N';  // or 'T', or for complex types 'C'

  Dim shown_width() const { return trans == 'N' ? n : m; }
};

// One way to run a peer on the host.
struct Setting {
  int threads = 0;    // 0 leaves it at all that it was given
  Dim block = 0;      // unless 0, libflame runs its SuperMatrix, on tiles of this order
  int grid_rows = 0;  // on several ranks, where `block` is ScaLAPACK's
};

// A call in the BLAS's terms, with alpha and beta both 1. A real "herk" arrives as "syrk", and "hemv" as "symv".
struct PeerCall {
  std::string_view operation;
  Type type = Type::float64;
  char side = 'L', uplo = 'L', diag = 'N';
  std::array<Operand, 4> operands{};
  void* stream = nullptr;  // on a GPU, where the work goes
  Setting setting{};
  bool atomics = false;  // whether cuBLAS may use them
  int device = 0;        // the stream's
  bool waits = true;     // if not, a factorization on a GPU returns at once, and its `info` is lost
};

struct Outcome {
  Dim info = 0;                 // LAPACK's
  const char* error = nullptr;  // why the call did not run
  bool lapack_form = false;     // of the pivots, or of the tau of QR
  double seconds = 0;           // unless 0, the time without that of converting to and from the peer's own layout
};

struct Module {
  const char* version;
  const void* routine;  // one that `run` calls, by which to tell the library that it is bound to
  Outcome (*run)(const PeerCall& call);
};

// Whether LAPACK has the operation, and not the BLAS.
constexpr bool is_lapack(std::string_view operation) {
  return operation == "chol" || operation == "lu" || operation == "qr" || operation == "trinv" || operation == "ttmm" ||
         operation == "spdinv";
}

constexpr bool is_symmetric_times_vector(std::string_view operation) {
  return operation == "symv" || operation == "hemv";
}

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
