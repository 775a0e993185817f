// The reference: plain matrices and textbook arithmetic, which share no code with the library.
#pragma once

#include <complex>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <vector>

namespace test {

using Dim = std::int64_t;
using Number = std::complex<double>;

inline constexpr double NaN = std::numeric_limits<double>::quiet_NaN();

// The nearest element of type T, with no imaginary part if T has none.
template <class T>
T as(Number x) {
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<T>(x.real());
  } else {
    return T(x);
  }
}

class Dense {
 public:
  Dense(Dim m, Dim n, Number value = 0);
  Dense(std::initializer_list<std::initializer_list<Number>> rows);

  Dim m() const { return m_; }
  Dim n() const { return n_; }
  Number& operator()(Dim i, Dim j) { return elements_[i + j * m_]; }
  const Number& operator()(Dim i, Dim j) const { return elements_[i + j * m_]; }

  Dense block(Dim i, Dim j, Dim m, Dim n) const;
  void set_block(Dim i, Dim j, const Dense& block);

 private:
  Dim m_, n_;
  std::vector<Number> elements_;
};

// The matrix of element(i, j).
Dense generate(Dim m, Dim n, const auto& element) {
  Dense A(m, n);
  for (Dim j = 0; j < n; ++j) {
    for (Dim i = 0; i < m; ++i) A(i, j) = element(i, j);
  }
  return A;
}

Dense column(std::initializer_list<Number> elements);
Dense identity(Dim n);
// Entries min(i, j), counted from 1. Its Cholesky factor is all ones, with no rounding.
Dense min_matrix(Dim n);

Dense transpose(const Dense& A);
Dense conjugate(const Dense& A);
Dense adjoint(const Dense& A);
Dense reverse(const Dense& A);
Dense operator*(const Dense& A, const Dense& B);
Dense operator*(Number alpha, const Dense& A);  // zeros if alpha is 0, as in the BLAS
Dense operator+(const Dense& A, const Dense& B);
Dense operator-(const Dense& A, const Dense& B);

// Equal sizes and elements, where NaN equals NaN.
bool operator==(const Dense& A, const Dense& B);
// NaN if any element is.
double max_abs(const Dense& A);
double norm1(const Dense& A);
double norm_inf(const Dense& A);

// The elements that a routine may use.
struct Part {
  bool below = true, diagonal = true, above = true;

  bool has(Dim i, Dim j) const { return i == j ? diagonal : (i > j ? below : above); }
  bool operator==(const Part&) const = default;
};
inline constexpr Part whole{};
inline constexpr Part lower_part{.above = false};
inline constexpr Part upper_part{.below = false};
inline constexpr Part diagonal_part{.below = false, .above = false};

// The part from one matrix, and the rest from another or a number.
Dense merge(Part part, const Dense& inside, const Dense& outside);
Dense merge(Part part, const Dense& inside, Number outside);
// Zeros outside the part, but ones on a diagonal that it leaves out.
Dense triangular(Part part, const Dense& A);
Dense with_real_diagonal(const Dense& A);

// The lower Cholesky factor, and L⁻¹ B.
Dense cholesky(const Dense& A);
Dense solve_lower(const Dense& L, const Dense& B);

}  // namespace test
