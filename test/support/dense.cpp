#include "support/dense.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

namespace test {
namespace {

void conform(bool condition) {
  if (!condition) throw std::logic_error("sizes do not conform in the reference");
}

bool is_nan(Number x) { return std::isnan(x.real()) || std::isnan(x.imag()); }

// Unlike the operator, it makes no effort to rescue infinities, so loops over it vectorise.
Number times(Number a, Number b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

}  // namespace

Dense::Dense(Dim m, Dim n, Number value) : m_(m), n_(n), elements_(m * n, value) {}

Dense::Dense(std::initializer_list<std::initializer_list<Number>> rows)
    : Dense(generate(std::ssize(rows), std::ssize(*rows.begin()),
                     [&](Dim i, Dim j) { return rows.begin()[i].begin()[j]; })) {}

Dense Dense::block(Dim i, Dim j, Dim m, Dim n) const {
  conform(i + m <= m_ && j + n <= n_);
  return generate(m, n, [&](Dim row, Dim col) { return (*this)(i + row, j + col); });
}

void Dense::set_block(Dim i, Dim j, const Dense& block) {
  conform(i + block.m() <= m_ && j + block.n() <= n_);
  for (Dim col = 0; col < block.n(); ++col) {
    for (Dim row = 0; row < block.m(); ++row) (*this)(i + row, j + col) = block(row, col);
  }
}

Dense column(std::initializer_list<Number> elements) { return transpose(Dense({elements})); }

Dense identity(Dim n) { return merge(diagonal_part, Dense(n, n, 1), 0); }

Dense min_matrix(Dim n) {
  return generate(n, n, [](Dim i, Dim j) { return static_cast<double>(std::min(i, j) + 1); });
}

Dense transpose(const Dense& A) {
  return generate(A.n(), A.m(), [&](Dim i, Dim j) { return A(j, i); });
}

Dense conjugate(const Dense& A) {
  return generate(A.m(), A.n(), [&](Dim i, Dim j) { return std::conj(A(i, j)); });
}

Dense adjoint(const Dense& A) { return conjugate(transpose(A)); }

Dense reverse(const Dense& A) {
  return generate(A.m(), A.n(), [&](Dim i, Dim j) { return A(A.m() - 1 - i, A.n() - 1 - j); });
}

Dense operator*(const Dense& A, const Dense& B) {
  conform(A.n() == B.m());
  Dense C(A.m(), B.n());
  // One running sum of thousands of terms would be less accurate than the routines that it judges.
  constexpr Dim terms = 64;
  std::vector<Number> partial(A.m());
  for (Dim j = 0; j < B.n(); ++j) {
    for (Dim first = 0; first < A.n(); first += terms) {
      for (Dim p = first; p < std::min(first + terms, A.n()); ++p) {
        const Number b = B(p, j);
        for (Dim i = 0; i < A.m(); ++i) partial[i] += times(A(i, p), b);
      }
      for (Dim i = 0; i < A.m(); ++i) C(i, j) += std::exchange(partial[i], 0);
    }
  }
  return C;
}

Dense operator*(Number alpha, const Dense& A) {
  return generate(A.m(), A.n(), [&](Dim i, Dim j) { return alpha == 0.0 ? 0 : alpha * A(i, j); });
}

Dense operator+(const Dense& A, const Dense& B) {
  conform(A.m() == B.m() && A.n() == B.n());
  return generate(A.m(), A.n(), [&](Dim i, Dim j) { return A(i, j) + B(i, j); });
}

Dense operator-(const Dense& A, const Dense& B) { return A + -1.0 * B; }

bool operator==(const Dense& A, const Dense& B) {
  if (A.m() != B.m() || A.n() != B.n()) return false;
  for (Dim j = 0; j < A.n(); ++j) {
    for (Dim i = 0; i < A.m(); ++i) {
      if (A(i, j) != B(i, j) && !(is_nan(A(i, j)) && is_nan(B(i, j)))) return false;
    }
  }
  return true;
}

double max_abs(const Dense& A) {
  double largest = 0;
  for (Dim j = 0; j < A.n(); ++j) {
    for (Dim i = 0; i < A.m(); ++i) {
      if (is_nan(A(i, j))) return NaN;
      if (std::abs(A(i, j).real()) + std::abs(A(i, j).imag()) > largest) largest = std::max(largest, std::abs(A(i, j)));
    }
  }
  return largest;
}

double norm1(const Dense& A) {
  return max_abs(Dense(1, A.m(), 1) * generate(A.m(), A.n(), [&](Dim i, Dim j) { return std::abs(A(i, j)); }));
}

double norm_inf(const Dense& A) { return norm1(transpose(A)); }

Dense merge(Part part, const Dense& inside, const Dense& outside) {
  return generate(inside.m(), inside.n(), [&](Dim i, Dim j) { return part.has(i, j) ? inside(i, j) : outside(i, j); });
}

Dense merge(Part part, const Dense& inside, Number outside) {
  return merge(part, inside, Dense(inside.m(), inside.n(), outside));
}

Dense triangular(Part part, const Dense& A) { return merge(part, A, merge(diagonal_part, Dense(A.m(), A.n(), 1), 0)); }

Dense with_real_diagonal(const Dense& A) {
  return generate(A.m(), A.n(), [&](Dim i, Dim j) { return i == j ? A(i, j).real() : A(i, j); });
}

Dense cholesky(const Dense& A) {
  Dense L(A.m(), A.m());
  for (Dim j = 0; j < A.m(); ++j) {
    for (Dim i = j; i < A.m(); ++i) L(i, j) = A(i, j);
    for (Dim p = 0; p < j; ++p) {
      const Number factor = std::conj(L(j, p));
      for (Dim i = j; i < A.m(); ++i) L(i, j) -= times(L(i, p), factor);
    }
    L(j, j) = std::sqrt(L(j, j).real());
    for (Dim i = j + 1; i < A.m(); ++i) L(i, j) /= L(j, j).real();
  }
  return L;
}

Dense solve_lower(const Dense& L, const Dense& B) {
  conform(L.n() == B.m());
  Dense X = B;
  for (Dim j = 0; j < B.n(); ++j) {
    for (Dim i = 0; i < B.m(); ++i) {
      for (Dim p = 0; p < i; ++p) X(i, j) -= L(i, p) * X(p, j);
      X(i, j) /= L(i, i);
    }
  }
  return X;
}

}  // namespace test
