// A reference matrix on a device, inside a band of elements that no call may touch.
#pragma once

#include "support/trial.hpp"

#include <flamegpu/api/matrix.hpp>

namespace test {

// A column-major host array of one type.
class HostArray {
 public:
  HostArray(flag::Type type, const Dense& values);
  void* data() { return bytes_.data(); }
  Dim ld() const { return std::max<Dim>(m_, 1); }
  Dense values() const;

 private:
  flag::Type type_;
  Dim m_, n_;
  std::vector<char> bytes_;
};

// Plain transfers of whole matrices.
flag::Matrix to_device(const Trial& trial, const Dense& values);
Dense to_host(const flag::View& A);

inline const std::vector<FLAG_Trans> transpositions{FLAG_NO_TRANSPOSE, FLAG_TRANSPOSE, FLAG_CONJ_TRANSPOSE,
                                                    FLAG_CONJ_NO_TRANSPOSE};
Dense apply(FLAG_Trans trans, const Dense& A);
Part either_triangle(Trial& trial);
Part each_triangle(Trial& trial);
Part each_triangle_and_diagonal(Trial& trial);

// How the view is made from what is stored.
struct Form {
  FLAG_Trans trans = FLAG_NO_TRANSPOSE;
  Part part = whole;  // as the view shows it
  bool reversed = false;
};

// The trial chooses its offsets, and whether it is the library's storage or an attached buffer, by columns or by rows.
class Operand {
 public:
  // Around an input and outside its part lies NaN, which spreads if it is read. NaN would hide an update, so an output
  // has as often an ordinary number there.
  enum Role { input, output };

  // The view will show `values`.
  Operand(Trial& trial, Role role, const Dense& values, Form form = {});

  const flag::View& view() const { return view_; }
  operator const flag::View&() const { return view_; }

  // The same for the C API: a plain object, and options.
  FLAG_Obj object() const { return block_; }
  FLAG_Trans trans() const { return form_.trans; }
  FLAG_Uplo uplo() const;
  FLAG_Diag diag() const { return form_.part.diagonal ? FLAG_NONUNIT_DIAG : FLAG_UNIT_DIAG; }

  // What the view now shows, with zeros outside its part, having required that nothing else has changed.
  Dense result(flag::Site site = {}) const;
  void require_unchanged(flag::Site site = {}) const;

 private:
  Dense stored() const;

  Form form_;
  Dim top_, left_;
  bool by_rows_;
  Dense initial_{0, 0};  // with the band
  flag::Matrix memory_, attached_;
  flag::View block_, view_;
};

// A scalar argument: a plain number or a 1 x 1 view for C++, and a constant or a 1 x 1 view for C.
class ScalarArgument {
 public:
  ScalarArgument(Trial& trial, Number value, bool of_real_type = false);

  operator flag::Scalar() const;
  FLAG_Obj object() const;

 private:
  Number value_;
  bool in_memory_;
  flag::Matrix memory_;
};

}  // namespace test
