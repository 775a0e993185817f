// One call of a Fortran routine: its arguments, their errors, and its arrays as views.
#pragma once

#include <flamegpu/backends/common/elementwise.hpp>
#include <flamegpu/dispatch/direct.hpp>
#include <flamegpu/flag.hpp>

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

// The Fortran interface has no way to report such an error to the caller.
[[noreturn]] void stop_program(const char* symbol, const char* reason);

// The cpu back end's routines, for a call that needs nothing else of FLAG. It is false for any other call.
class Direct {
 public:
  Direct(core::DirectRoute route, const char* symbol) : route_(route), symbol_(symbol) {}

  explicit operator bool() const { return route_.table != nullptr; }

  template <class Arguments>
  void operator()(FLAG_Error (*FLAG_Backend::*routine)(FLAG_Queue*, const Arguments*),
                  const std::type_identity_t<Arguments>& args) const {
    if ((route_.table->*routine)(route_.queue, &args) != FLAG_SUCCESS) stop_program(symbol_, "out of memory");
  }

 private:
  core::DirectRoute route_;
  const char* symbol_;
};

// One call of a routine. Neither it nor a parameter has a destructor, since xerbla_ may leave the call by longjmp.
class Routine {
 public:
  Routine(const char* symbol, Type type, void* const* addresses)
      : symbol_(symbol), type_(type), addresses_(addresses) {}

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
  FLAG_Datatype datatype() const { return FLAG_Datatype(type_); }
  // For a call whose smallest dimension is `order`. It is false if that is 0, or if the operation has a plan.
  Direct direct(int order, std::string_view operation = {}) const;

  // Reports to xerbla_ the first argument that failed its own check or one of these. Returns its position, or 0.
  int rejects(std::initializer_list<Check> checks) const {
    int first = first_bad_;
    for (const auto& [position, valid] : checks) {
      if (!valid && (first == 0 || position < first)) first = position;
    }
    if (first != 0) report_bad_argument(symbol_, first);
    return first;
  }
  // The form for LAPACK also sets `info` to minus that position.
  bool rejects(int& info, std::initializer_list<Check> checks) const { return (info = -rejects(checks)) != 0; }

  // Runs the work, and brings its results back to the caller's arrays. The work should capture parameters by value: one
  // whose address is taken has to lie in memory, which slows a direct call by a third.
  void run(const auto& work) const { run_on_arrays(symbol_, type_, std::cref(work)); }
  // Does the whole call if alpha is 0. The inputs are then not referenced, and neither is the output if beta is 1.
  void scale_output(const auto& beta, const auto& output) const {
    if (!beta.is(1)) run([=](Arrays& the) { scal(beta, output(the)); });
  }

 private:
  static void run_on_arrays(const char* symbol, Type type, const std::function<void(Arrays&)>& work);

  const char* symbol_;
  Type type_;
  void* const* addresses_;
  int position_ = 0, first_bad_ = 0;
};

// ---- Parameters. Each checks as much as it can without knowing the others. ----

// One of these letters, in either case.
template <char... Letters>
struct Option {
  char letter;
  Option(char letter) : letter(letter) {}
  explicit Option(Routine& r) : letter(static_cast<char>(r.take<char&>() & ~('a' - 'A'))) {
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

// A scalar of the routine's type.
struct Number {
  std::complex<double> value;
  Number(double value) : value(value) {}
  explicit Number(Routine& r) : Number(r.take<void*>(), r.type()) {}
  Number(const void* address, Type type)
      : value(elementwise::with_floating(FLAG_Datatype(type), [&]<class T>(T) {
          const T x = *static_cast<const T*>(address);
          return std::complex<double>(elementwise::real_part(x), elementwise::imag_part(x));
        })) {}

  bool is(double number) const { return value == number; }
  operator Scalar() const { return value; }
  operator FLAG_Scalar() const { return {value.real(), value.imag(), nullptr, FLAG_CONSTANT, false}; }
};

// The same, or one of that type's real counterpart.
template <bool Real>
struct RealIf : Number {
  explicit RealIf(Routine& r) : Number(r.take<void*>(), Real ? real_type(r.type()) : r.type()) {}
};

// A matrix and its leading dimension.
struct In {
  void* data;
  int ld, ld_position;
  explicit In(Routine& r) : data(r.take<void*>()), ld(r.take<int&>()), ld_position(r.position()) {}
  Check holds(int rows) const { return {ld_position, ld >= std::max(1, rows)}; }

  FLAG_Input input(char trans = 'N') const {
    return {data, ld, trans == 'N' ? FLAG_NO_TRANSPOSE : trans == 'T' ? FLAG_TRANSPOSE : FLAG_CONJ_TRANSPOSE};
  }
  operator FLAG_Output() const { return {data, ld}; }
};

// A vector and its increment.
struct VectorIn {
  void* data;
  int step;
  Dim element_bytes;
  explicit VectorIn(Routine& r)
      : data(r.take<void*>()), step(r.take<int&>()), element_bytes(static_cast<Dim>(size_of(r.type()))) {
    r.check(step != 0);
  }

  // With a negative step, the first of n elements lies at the highest address.
  void* first(int n) const {
    return static_cast<std::byte*>(data) - std::min<Dim>(0, Dim{n - 1} * step) * element_bytes;
  }
  FLAG_Vector of_length(int n) const { return {first(n), step, false}; }
  // As a matrix of one row, and as the transpose of that.
  FLAG_Input row(int n, bool conjugated) const {
    return {first(n), step, conjugated ? FLAG_CONJ_NO_TRANSPOSE : FLAG_NO_TRANSPOSE};
  }
  FLAG_Input column(int n) const { return {first(n), step, FLAG_TRANSPOSE}; }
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

  Arrays(Type type, Device device, Inputs inputs, const Plan& plans)
      : type_(type), device_(device), inputs_(inputs), plans_(plans) {}

  // The plan that FLAG_PLAN gives for an operation.
  Plan plan(std::string_view operation) const;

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
  const Plan& plans_;
  std::vector<Matrix> held_;
  std::vector<std::pair<View, View>> results_;  // each copy, and where it belongs
};

inline View with_trans(char trans, const View& A) {
  return trans == 'N' ? A : trans == 'T' ? transpose(A) : adjoint(A);
}
inline View with_uplo(char uplo, const View& A) { return uplo == 'L' ? lower(A) : upper(A); }
inline View with_diag(char diag, const View& A) { return diag == 'U' ? unit(A) : A; }
inline Side side_of(char side) { return side == 'L' ? left : right; }

inline FLAG_Uplo uplo_of(char uplo) { return uplo == 'L' ? FLAG_LOWER_TRIANGULAR : FLAG_UPPER_TRIANGULAR; }
inline FLAG_Diag diag_of(char diag) { return diag == 'U' ? FLAG_UNIT_DIAG : FLAG_NONUNIT_DIAG; }

// The word in which a back end records the first bad pivot, and the `info` that stands for it.
struct Status {
  std::int64_t word = std::numeric_limits<int>::max();
  int info() const { return word == Status().word ? 0 : static_cast<int>(word) + 1; }
};

}  // namespace flag::fortran
