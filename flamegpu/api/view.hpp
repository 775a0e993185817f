#pragma once

#include <flamegpu/api/device.hpp>
#include <flamegpu/api/element.hpp>

#include <algorithm>

namespace flag {

// A rectangle of some storage, and how to read it. It owns nothing and is cheap to copy.
// Sizes, triangles and indices are always those of the matrix that the view shows, after transposition or reversal.
class FLAG_API View {
 public:
  // How the rectangle is read. Use the functions below the class to set these.
  enum Flag : std::uint32_t {
    owner = 1U << 0U,
    transposed = 1U << 1U,
    conjugated = 1U << 2U,
    lower = 1U << 3U,
    upper = 1U << 4U,
    unit = 1U << 5U,
    rows_reversed = 1U << 6U,
    cols_reversed = 1U << 7U,
    along_diagonal = 1U << 8U,  // each column of the storage counts as starting one row lower than the last
    triangle = lower | upper,
    structure = triangle | unit,
    reversed = rows_reversed | cols_reversed,
  };

  // An empty view of no storage, and the conversions to and from the C API's object.
  constexpr View() = default;
  constexpr View(const FLAG_Obj& object) : object_(object) {}
  constexpr operator const FLAG_Obj&() const { return object_; }
  constexpr const FLAG_Obj& object() const { return object_; }

  // The numbers of rows and of columns, and whether either is 0.
  constexpr Dim length() const { return object_.m; }
  constexpr Dim width() const { return object_.n; }
  constexpr bool empty() const { return object_.m == 0 || object_.n == 0; }
  // Whether any of these flags is set.
  constexpr bool is(std::uint32_t any_of) const { return (object_.flags & any_of) != 0; }

  // Throws, calling the view `name`, if its storage was freed or never made.
  void require_alive(std::string_view name, Site site = {}) const;

  // The type of the elements, and the device that holds them. Both throw if the storage has been freed.
  Type type(Site site = {}) const;
  Device device(Site site = {}) const;

  // The address of element (0, 0) in the device's memory, and the distances in elements to its neighbours.
  void* data(Site site = {}) const;
  Dim row_stride(Site site = {}) const;
  Dim col_stride(Site site = {}) const;

  // The m x n block whose first element is (i, j). Only a square block on the diagonal keeps the triangle and unit
  // flags. Throws unless the block lies inside the view.
  constexpr View block(Dim i, Dim j, Dim m, Dim n, Site site = {}) const {
    if (i < 0 || j < 0 || m < 0 || n < 0 || m > length() - i || n > width() - j) reject_block(i, j, m, n, site);
    return unchecked_block(i, j, m, n);
  }

  // The same block, for a caller that knows it to lie inside the view.
  constexpr View unchecked_block(Dim i, Dim j, Dim m, Dim n) const {
    const std::uint32_t dropped = i == j && m == n ? owner : owner | structure;
    return FLAG_Obj{object_.slot,
                    object_.generation,
                    object_.flags & ~dropped,
                    0,
                    object_.row + (is(rows_reversed) ? length() - i - m : i),
                    object_.col + (is(cols_reversed) ? width() - j - n : j),
                    m,
                    n};
  }

  // The view with some flags set and others cleared.
  constexpr View with(std::uint32_t set, std::uint32_t cleared = 0) const {
    View result = *this;
    result.object_.flags = (object_.flags & ~(cleared | owner)) | set;
    return result;
  }

  // The view with these flags inverted.
  constexpr View toggled(std::uint32_t flags) const { return with(~object_.flags & flags, flags); }

 private:
  [[noreturn]] void reject_block(Dim i, Dim j, Dim m, Dim n, const Site& site) const;

  FLAG_Obj object_{};
};

// Only that triangle is read or written.
constexpr View lower(const View& A) { return A.with(View::lower, View::upper); }
constexpr View upper(const View& A) { return A.with(View::upper, View::lower); }
// The diagonal counts as ones, and is not touched.
constexpr View unit(const View& A) { return A.with(View::unit); }
// The whole rectangle.
constexpr View general(const View& A) { return A.with(0, View::structure); }

// The complex conjugate of A. Like the functions below, it changes the view and moves no element.
constexpr View conjugate(const View& A) { return A.toggled(View::conjugated); }

// Aᵀ. A lower triangle becomes an upper one.
constexpr View transpose(const View& A) {
  std::uint32_t changed = View::transposed;
  if (A.is(View::triangle)) changed |= View::triangle;
  if (A.is(View::rows_reversed) != A.is(View::cols_reversed)) changed |= View::reversed;
  const FLAG_Obj& a = A.object();
  return View(FLAG_Obj{a.slot, a.generation, a.flags, 0, a.col, a.row, a.n, a.m}).toggled(changed);
}

// Aᴴ, the conjugate transpose.
constexpr View adjoint(const View& A) { return conjugate(transpose(A)); }

// Last row and column first. This turns an upper triangle into a lower one, so one loop serves both.
constexpr View reverse(const View& A) {
  return A.toggled(A.is(View::triangle) ? View::reversed | View::triangle : View::reversed);
}
// A with its last row first. The result names no triangle.
constexpr View reverse_rows(const View& A) { return general(A).toggled(View::rows_reversed); }

// The diagonal of A, as a column that any routine can read or write. Throws if it is a unit diagonal.
FLAG_API View diagonal_of(const View& A, Site site = {});

namespace core {

// Drops a triangle that leaves no element out, such as that of a 1 x 1 block on the diagonal. Any other stays, so that
// a routine which uses the whole view rejects it.
constexpr View whole(const View& A) {
  const bool covers = !A.is(View::unit) && (A.is(View::lower) ? A.width() : A.length()) <= 1;
  return covers || A.empty() ? general(A) : A;
}

// A row or a column, as a column. Any other shape is left for the checks to reject.
constexpr View column_of(const View& x) { return whole(x.length() == 1 && x.width() != 1 ? transpose(x) : x); }

}  // namespace core

// A plain number, or a 1 x 1 view that is read on its device when the call runs.
class Scalar {
 public:
  template <class Number>
    requires std::is_arithmetic_v<Number>
  constexpr Scalar(Number value) : value_(static_cast<double>(value)) {}
  template <std::floating_point Real>
  constexpr Scalar(std::complex<Real> value) : value_(value) {}
  constexpr Scalar(const View& view) : view_(view), is_view_(true) {}

  // Whether it is a view, and then that view; if not, its number.
  constexpr bool is_view() const { return is_view_; }
  constexpr const View& view() const { return view_; }
  constexpr std::complex<double> value() const { return value_; }
  // Whether it is known to be `number` without a look at any memory.
  constexpr bool is(double number) const { return !is_view_ && value_ == number; }

 private:
  std::complex<double> value_;
  View view_;
  bool is_view_ = false;
};

// The complex conjugate of a number or of a view.
constexpr Scalar conjugate(const Scalar& alpha) {
  return alpha.is_view() ? Scalar(conjugate(alpha.view())) : Scalar(std::conj(alpha.value()));
}

// The side from which a matrix is applied: A B on the left, and B A on the right.
enum class Side : FLAG_Side { left = FLAG_LEFT, right = FLAG_RIGHT };
inline constexpr Side left = Side::left;
inline constexpr Side right = Side::right;

}  // namespace flag
