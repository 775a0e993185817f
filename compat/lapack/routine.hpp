// One call of a Fortran routine: its arguments, their errors, and its arrays as views.
#pragma once

#include <flamegpu/flag.hpp>

#include <cctype>
#include <functional>
#include <string_view>
#include <vector>

namespace flag::fortran {

class Arrays;

// An argument's position, from 1, and whether its value is valid.
struct Check {
  int position;
  bool valid;
};

// Tells the program's xerbla_ that a routine's argument is not valid. The handler may not return; R's does not.
void report_bad_argument(const char* symbol, int position);

// One call of a routine. Neither it nor a parameter has a destructor, since xerbla_ may leave the call by longjmp.
class Routine {
 public:
  Routine(const char* symbol, Type type, void* const* addresses);

  // Makes a parameter from the next argument or arguments.
  template <class T>
  T take() {
    if constexpr (std::is_class_v<T>) {
      return T(*this);
    } else if constexpr (std::is_reference_v<T>) {
      return *take<std::remove_reference_t<T>*>();
    } else {
      return static_cast<T>(addresses_[position_++]);
    }
  }
  // The position of the argument that was taken last.
  int position() const { return position_; }
  // Notes whether that argument is valid, for rejects().
  void check(bool valid) {
    if (!valid && first_bad_ == 0) first_bad_ = position_;
  }

  Type type() const { return type_; }
  // The plan that FLAG_PLAN gives for an operation.
  Plan plan(std::string_view operation) const;

  // Reports to xerbla_ the first argument that failed its own check or one of these. Returns its position, or 0.
  int rejects(std::initializer_list<Check> checks) const;
  // The form for LAPACK also sets `info` to minus that position.
  bool rejects(int& info, std::initializer_list<Check> checks) const { return (info = -rejects(checks)) != 0; }

  // Runs the work, and brings its results back to the caller's arrays.
  void run(const std::function<void(Arrays&)>& work) const;
  // Does the whole call if alpha is 0. The inputs are then not referenced, and neither is the output if beta is 1.
  void scale_output(const Scalar& beta, const auto& output) const {
    if (!beta.is(1)) run([&](Arrays& the) { scal(beta, output(the)); });
  }

 private:
  const char* symbol_;
  Type type_;
  bool nested_;
  void* const* addresses_;
  int position_ = 0, first_bad_ = 0;
};

// ---- Parameters. Each checks as much as it can without knowing the others. ----

// One of these letters, in either case.
template <char... Letters>
struct Option {
  char letter;
  Option(char letter) : letter(letter) {}
  explicit Option(Routine& r) : letter(static_cast<char>(std::toupper(r.take<unsigned char&>()))) {
    r.check(((letter == Letters) || ...));
  }
  operator char() const { return letter; }
};
using LeftOrRight = Option<'L', 'R'>;
using Uplo = Option<'L', 'U'>;
using Trans = Option<'N', 'T', 'C'>;
using Diag = Option<'N', 'U'>;

struct Size {
  int value;
  explicit Size(Routine& r) : value(r.take<int&>()) { r.check(value >= 0); }
  operator int() const { return value; }
};

std::complex<double> value_at(const void* address, Type type);

// A scalar of the routine's type, or of its real counterpart.
template <bool Real>
struct RealIf : Scalar {
  explicit RealIf(Routine& r) : Scalar(value_at(r.take<void*>(), Real ? real_type(r.type()) : r.type())) {}
};
using Number = RealIf<false>;

// A matrix and its leading dimension.
struct In {
  void* data;
  int ld, ld_position;
  explicit In(Routine& r) : data(r.take<void*>()), ld(r.take<int&>()), ld_position(r.position()) {}
  Check holds(int rows) const { return {ld_position, ld >= std::max(1, rows)}; }
};

// A vector and its increment.
struct VectorIn {
  void* data;
  int step;
  explicit VectorIn(Routine& r) : data(r.take<void*>()), step(r.take<int&>()) { r.check(step != 0); }
};

// The same, if the routine writes them.
template <class Array>
struct Written : Array {
  using Array::Array;
};
using Out = Written<In>;
using VectorOut = Written<VectorIn>;

// The caller's arrays, on the device that does the work.
class Arrays {
 public:
  enum class Inputs { in_place, copied };

  Arrays(Type type, Device device, Inputs inputs) : type_(type), device_(device), inputs_(inputs) {}

  View matrix(In a, int m, int n) { return place(attach(type_, a.data, m, n, 1, a.ld), false); }
  View matrix(Out a, int m, int n) { return place(attach(type_, a.data, m, n, 1, a.ld), true); }
  View vector(VectorIn x, int n) { return place(attach_vector(x, n), false); }
  View vector(VectorOut x, int n) { return place(attach_vector(x, n), true); }
  // An output with no gaps, such as the pivots.
  View packed(Type type, void* data, int m, int n) { return place(attach(type, data, m, n, 1, m), true); }
  // A copy of x, times the factor.
  View scaled(const Scalar& factor, const View& x);

  void write_back() const;

 private:
  View attach(Type type, void* data, int m, int n, Dim row_stride, Dim col_stride);
  View attach_vector(VectorIn x, int n);
  View place(const View& original, bool written);

  Type type_;
  Device device_;
  Inputs inputs_;
  std::vector<Matrix> held_;
  std::vector<std::pair<View, View>> results_;  // each copy, and where it belongs
};

inline View with_trans(char trans, const View& A) {
  return trans == 'N' ? A : trans == 'T' ? transpose(A) : adjoint(A);
}
inline View with_uplo(char uplo, const View& A) { return uplo == 'L' ? lower(A) : upper(A); }
inline View with_diag(char diag, const View& A) { return diag == 'U' ? unit(A) : A; }
inline Side side_of(char side) { return side == 'L' ? left : right; }

}  // namespace flag::fortran
