#include "compat/lapack/host_triangle.hpp"

#include <flamegpu/backends/common/panel.hpp>

#include <boost/container/small_vector.hpp>

#include <vector>

namespace flag::fortran {
namespace {

using namespace elementwise;

template <class T>
struct Elements {
  T* first;
  Dim count, step;

  T& operator[](Dim i) const { return first[i * step]; }

  // The position, from 1, of the first element that passes the test, or 0 if none does.
  int find(const auto& test) const {
    for (int i = 0; i < count; ++i) {
      if (test((*this)[i])) return i + 1;
    }
    return 0;
  }
};

template <class T>
Elements<T> diagonal_of(In a, int n) {
  return {static_cast<T*>(a.data), n, Dim{a.ld} + 1};
}

constexpr auto is_zero = [](auto x) { return equals(x, 0); };
constexpr auto is_nan = [](auto x) { return std::isnan(real_part(x)) || std::isnan(imag_part(x)); };

template <class T>
void act_by_columns(const Triangle& A, Action action, const Elements<T>& x) {
  const bool lower = A.uplo == 'L', solves = action == Action::solve, unit = A.diag == 'U';
  for (Dim done = 0; done < A.n; ++done) {
    const Dim j = lower == solves ? done : A.n - 1 - done;
    if (is_zero(x[j])) continue;
    const T* column = static_cast<const T*>(A.a.data) + j * A.a.ld;
    if (solves && !unit) x[j] = quotient(x[j], column[j]);
    const T factor = solves ? T{} - x[j] : x[j];
    for (Dim i = lower ? j + 1 : 0; i < (lower ? A.n : j); ++i) x[i] = x[i] + factor * column[i];
    if (!solves && !unit) x[j] = x[j] * column[j];
  }
}

}  // namespace

int Triangle::first_zero_on_diagonal() const {
  if (diag == 'U') return 0;
  return with_floating(FLAG_Datatype(type), [&]<class T>(T) { return diagonal_of<T>(a, n).find(is_zero); });
}

[[gnu::noinline]] void Triangle::solve_skipping_zeros(Number alpha, Out b, int columns) const {
  with_floating(FLAG_Datatype(type), [&]<class T>(T) {
    const T factor = value_of<T>(alpha);
    for (Dim j = 0; j < columns; ++j) {
      const Elements<T> x{static_cast<T*>(b.data) + j * b.ld, n, 1};
      for (Dim i = 0; i < n; ++i) x[i] = scaled(factor, x[i]);
      act_by_columns(*this, Action::solve, x);
    }
  });
}

void Triangle::act_skipping_zeros(Action action, VectorOut x, const std::function<void()>& usual) const {
  with_floating(FLAG_Datatype(type), [&]<class T>(T) {
    const Elements<T> v{static_cast<T*>(x.first(n)), n, x.step};
    if (action == Action::solve && first_zero_on_diagonal()) return act_by_columns(*this, action, v);
    if (!v.find(is_zero)) return usual();

    // Searching the triangle for an Inf or NaN would cost as much as the call itself, so the result is searched
    // instead.
    boost::container::small_vector<T, core::smallest_tiled> given(n, boost::container::default_init);
    for (Dim i = 0; i < n; ++i) given[i] = v[i];
    usual();
    if (!v.find(is_nan)) return;
    for (Dim i = 0; i < n; ++i) v[i] = given[i];
    act_by_columns(*this, action, v);
  });
}

void invert_with_rows_scaled(Type type, char uplo, int n, Out a, const std::function<void()>& invert) {
  with_floating(FLAG_Datatype(type), [&]<class T>(T) {
    const Elements<T> diagonal = diagonal_of<T>(a, n);
    if (!diagonal.find([](T x) { return !is_moderate(largest_part(x)); })) return invert();

    std::vector<T> scales(n);
    for (Dim i = 0; i < n; ++i) scales[i] = make<T>(unit_scale(largest_part(diagonal[i])));
    const auto scale = [&](bool rows) {
      for (Dim j = 0; j < n; ++j) {
        T* column = static_cast<T*>(a.data) + j * a.ld;
        for (Dim i = uplo == 'L' ? j : 0; i < (uplo == 'L' ? n : j + 1); ++i) {
          column[i] = scaled(scales[rows ? i : j], column[i]);
        }
      }
    };
    // A⁻¹ = (S A)⁻¹ S.
    scale(true);
    invert();
    scale(false);
  });
}

void multiply_with_real_diagonal(Type type, int n, Out a, const std::function<void()>& multiply) {
  with_floating(FLAG_Datatype(type), [&]<class T>(T) {
    const Elements<T> diagonal = diagonal_of<T>(a, n);
    if (!diagonal.find([](T x) { return imag_part(x) != 0; })) return multiply();

    const T last = diagonal[n - 1];
    for (Dim i = 0; i < n; ++i) diagonal[i] = make<T>(real_part(diagonal[i]));
    multiply();
    // LAPACK scales the last row by that real part, and so the element on the diagonal keeps an imaginary one.
    diagonal[n - 1] = scaled(make<T>(real_part(last)), last);
  });
}

}  // namespace flag::fortran
