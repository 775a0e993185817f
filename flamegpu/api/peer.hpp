// What an operation is compared with.
#pragma once

#include <flamegpu/api/call.hpp>

#include <string>

namespace flag {

// The Fortran BLAS and LAPACK of the library that is being timed, in the type of the call that it stands in for.
class Lapack {
 public:
  // `info` is where the routine reports. Each of the others stands for two arguments, a workspace and its length, which
  // is the one that the routine asks for: `work` has the call's type, `rwork` is real and `iwork` is int.
  enum Supplied { info, work, rwork, iwork };
  // An array that only a routine's complex forms take.
  struct IfComplex {
    View array;
  };
  // A view goes as the address of its first element, and a floating-point number in the call's precision.
  using Argument = std::variant<char, Dim, std::complex<double>, View, Supplied, IfComplex>;

  // Calls a routine with the arguments that LAPACK documents, and returns its info. The name has no letter for the
  // type. In a real type, "he" and "un" at its start stand for "sy" and "or". Throws if the library has no such
  // routine.
  template <class... Arguments>
  Dim operator()(std::string_view routine, const Arguments&... arguments) {
    return call(routine, std::array<Argument, sizeof...(Arguments)>{Argument(arguments)...});
  }

  // How a view is stored: its leading dimension, and LAPACK's letters for its triangle and its transposition.
  static Dim ld(const View& A) {
    return A.is(View::transposed) ? ld(transpose(A)) : std::max({A.col_stride(), A.length(), Dim{1}});
  }
  static char uplo(const View& A) { return A.is(View::upper) != A.is(View::transposed) ? 'U' : 'L'; }
  static char trans(const View& A) { return !A.is(View::transposed) ? 'N' : A.is(View::conjugated) ? 'C' : 'T'; }

  // The same as operator(), for arguments whose number is known only at run time.
  virtual Dim call(std::string_view routine, std::span<const Argument> arguments) = 0;

 protected:
  ~Lapack() = default;
};

// Another implementation of an operation. Its functions compute the call, and return LAPACK's info.
struct Peer {
  // Its name. For the routines that docs/reference/cpp-api.md lists, such as "potrf", no function is needed.
  std::string routine{};
  // Converts the outputs from the form in which the peer leaves them, such as LAPACK's pivots, to FLAG's. Not timed.
  core::Hook<void(const Call& call)> convert{};
  // Calls one or more routines on operands on the host. Only the time inside those routines counts.
  core::Hook<Dim(const Call& call, Lapack& lapack)> lapack{};
  // Any other code, which is timed whole: for operands on the host, and for those on one of NVIDIA's cards.
  core::Hook<Dim(const Call& call)> function{}, gpu_function{};
};

}  // namespace flag
