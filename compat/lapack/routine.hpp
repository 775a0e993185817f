// One call of a Fortran routine: its argument errors, and its arrays as views.
#pragma once

#include <flamegpu/flag.hpp>

#include <functional>
#include <string_view>
#include <vector>

namespace flag::fortran {

// A scalar argument, of the routine's type or of its real counterpart.
struct Number {
  const void* address;
};

// An argument's position, from 1, and whether its value is valid.
struct Argument {
  int position;
  bool valid;
};

inline bool one_of(char option, std::string_view letters) { return letters.find(option) != std::string_view::npos; }
inline bool holds(int ld, int rows) { return ld >= std::max(1, rows); }

// The caller's arrays, on the device that does the work.
class Arrays {
 public:
  enum class Inputs { in_place, copied };

  Arrays(Type type, Device device, Inputs inputs) : type_(type), device_(device), inputs_(inputs) {}

  View matrix(const void* data, int m, int n, int ld) { return place(attach(type_, data, m, n, 1, ld), false); }
  View matrix(void* data, int m, int n, int ld) { return place(attach(type_, data, m, n, 1, ld), true); }
  View vector(const void* data, int n, int step) { return place(attach_vector(data, n, step), false); }
  View vector(void* data, int n, int step) { return place(attach_vector(data, n, step), true); }
  View integers(int* data, int n) { return place(attach(Type::int32, data, n, 1, 1, n), true); }
  // A copy of x, times the factor.
  View scaled(const Scalar& factor, const View& x);

  void write_back() const;

 private:
  View attach(Type type, const void* data, int m, int n, Dim row_stride, Dim col_stride);
  View attach_vector(const void* data, int n, int step);
  View place(const View& original, bool written);

  Type type_;
  Device device_;
  Inputs inputs_;
  std::vector<Matrix> held_;
  std::vector<std::pair<View, View>> results_;  // each copy, and where it belongs
};

// One call of a routine. This class has no destructor, since xerbla_ may leave the call by longjmp.
class Routine {
 public:
  using Work = std::function<void(Arrays&)>;

  Routine(const char* symbol, Type type);

  Type type() const { return type_; }
  bool is_complex() const { return flag::is_complex(type_); }
  Scalar scalar(Number number) const;
  Scalar real_scalar(Number number) const;

  // The plan that FLAG_PLAN gives for an operation.
  Plan plan(std::string_view operation) const;

  // Reports the first bad argument, if any, to xerbla_. The form for LAPACK also sets `info` to minus its position.
  bool rejects(std::initializer_list<Argument> arguments) const { return first_bad(arguments) != 0; }
  bool rejects(int& info, std::initializer_list<Argument> arguments) const {
    return (info = -first_bad(arguments)) != 0;
  }

  // Runs the work, and brings its results back to the caller's arrays.
  void run(const Work& work) const;
  // Does the whole call if alpha is 0. The inputs are then not referenced, and neither is the output if beta is 1.
  void scale_output(const Scalar& beta, const auto& output) const {
    if (!beta.is(1)) run([&](Arrays& the) { scal(beta, output(the)); });
  }

 private:
  int first_bad(std::initializer_list<Argument> arguments) const;

  const char* symbol_;
  Type type_;
  bool nested_;
};

inline View with_trans(char trans, const View& A) {
  return trans == 'N' ? A : trans == 'T' ? transpose(A) : adjoint(A);
}
inline View with_uplo(char uplo, const View& A) { return uplo == 'L' ? lower(A) : upper(A); }
inline View with_diag(char diag, const View& A) { return diag == 'U' ? unit(A) : A; }
inline Side side_of(char side) { return side == 'L' ? left : right; }

}  // namespace flag::fortran
