#include "support/factors.hpp"

#include <flamegpu/api/factorizations.hpp>

namespace test {
namespace {

void swap_rows(Dense& A, Dim i, Dim other) {
  for (Dim j = 0; j < A.n(); ++j) std::swap(A(i, j), A(other, j));
}

Dense reflector_at(const Dense& factors, Dim j) {
  return generate(factors.m(), 1, [&](Dim i, Dim) { return i > j ? factors(i, j) : Number(i == j); });
}

// Two steps, so that neither a tiny nor a huge divisor is squared.
Number quotient(Number x, Number divisor) {
  const double size = std::abs(divisor);
  return x / size * std::conj(divisor / size);
}

}  // namespace

std::pair<Dense, Dense> pivoted_lu(Dense A) {
  Dense pivots(std::min(A.m(), A.n()), 1);
  const auto size = [](Number x) { return std::abs(x.real()) + std::abs(x.imag()); };
  for (Dim k = 0; k < pivots.m(); ++k) {
    Dim best = k;
    for (Dim i = k; i < A.m(); ++i) best = size(A(i, k)) > size(A(best, k)) ? i : best;
    pivots(k, 0) = static_cast<double>(best - k);
    swap_rows(A, k, best);
    for (Dim i = k + 1; i < A.m(); ++i) {
      if (A(k, k) != 0.0) A(i, k) = quotient(A(i, k), A(k, k));
      for (Dim j = k + 1; j < A.n(); ++j) A(i, j) -= A(i, k) * A(k, j);
    }
  }
  return {A, pivots};
}

Dense swapped(const Dense& pivots, Dense B, bool backward) {
  for (Dim step = 0; step < pivots.m(); ++step) {
    const Dim i = backward ? pivots.m() - 1 - step : step;
    const Dim other = i + static_cast<Dim>(pivots(i, 0).real());
    if (other >= 0 && other < B.m()) swap_rows(B, i, other);
  }
  return B;
}

std::pair<Dense, Dense> householder_qr(Dense A, bool hermitian) {
  const Dim k = std::min(A.m(), A.n());
  Dense T(k, k);
  for (Dim j = 0; j < k; ++j) {
    const Number alpha = A(j, j);
    double below = 0;
    for (Dim i = j + 1; i < A.m(); ++i) below = std::hypot(below, std::abs(A(i, j)));
    T(j, j) = flag::identity_tau;
    if (below != 0 || (alpha.imag() != 0 && !hermitian)) {
      const Number sign = hermitian && alpha != 0.0 ? alpha / std::abs(alpha) : std::copysign(1.0, alpha.real());
      A(j, j) = -sign * std::hypot(std::abs(alpha), below);
      const Number half_gap = alpha / 2.0 - A(j, j) / 2.0;  // the whole may overflow
      T(j, j) = quotient(A(j, j), -half_gap) / 2.0;
      for (Dim i = j + 1; i < A.m(); ++i) A(i, j) = quotient(A(i, j), half_gap) / 2.0;
    }
    const Dense u = reflector_at(A, j);
    const Dense rest = A.block(0, j + 1, A.m(), A.n() - j - 1);
    A.set_block(0, j + 1, rest - 1.0 / std::conj(T(j, j)) * (u * (adjoint(u) * rest)));
    for (Dim i = 0; i < j; ++i) T(i, j) = (adjoint(reflector_at(A, i)) * u)(0, 0);
  }
  return {A, T};
}

Dense product_of_reflectors(const Dense& factors, const Dense& T) {
  Dense Q = identity(factors.m());
  for (Dim j = 0; j < T.n(); ++j) {
    const Dense u = reflector_at(factors, j);
    Q = Q - 1.0 / T(j, j) * (Q * u * adjoint(u));
  }
  return Q;
}

}  // namespace test
