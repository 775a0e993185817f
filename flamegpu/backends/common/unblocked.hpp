// The unblocked routine, for host and device code alike.
//
// A team gives each(top, bottom, left, right, visit), which calls visit(i, j) for the rows and columns in those ranges,
// in any order, and returns when all are done. each_lower(n, visit) does so for a lower triangle.
#pragma once

#include <flamegpu/backends/common/elementwise.hpp>

namespace flag::elementwise {

// The copy in fast memory that the loops work on.
template <class T, int Order>
struct Square {
  T columns[Order][Order + 1];

  FLAG_HOST_DEVICE T& operator()(int i, int j) { return columns[j][i]; }
};

// Variant 5.
template <class T, int Order, class Team>
FLAG_HOST_DEVICE void lu_without_pivots(const Team& team, Square<T, Order>& a, int n) {
  for (int k = 0; k + 1 < n; ++k) {
    const T alpha = a(k, k);
    team.each(k + 1, n, k, k + 1, [&](int i, int) { a(i, k) = a(i, k) / alpha; });
    team.each(k + 1, n, k + 1, n, [&](int i, int j) { a(i, j) = a(i, j) - a(i, k) * a(k, j); });
  }
}

// Variant 3, which solves L X = I by substitution.
template <class T, int Order, class Team>
FLAG_HOST_DEVICE void invert_lower(const Team& team, Square<T, Order>& a, int n, bool unit) {
  for (int k = 0; k < n; ++k) {
    const T alpha = unit ? make<T>(1) : a(k, k);
    team.each(k + 1, n, k, k + 1, [&](int i, int) { a(i, k) = T{} - a(i, k) / alpha; });
    team.each(k + 1, n, 0, k, [&](int i, int j) { a(i, j) = a(i, j) + a(i, k) * a(k, j); });
    if (!unit) team.each(k, k + 1, 0, k + 1, [&](int, int j) { a(k, j) = (j == k ? make<T>(1) : a(k, j)) / alpha; });
  }
}

// An element of Lᴴ L.
template <class T, int Order>
FLAG_HOST_DEVICE T product_of_columns(Square<T, Order>& l, int n, int i, int j) {
  T sum = scaled(conjugate_if(true, l(i, i)), l(i, j));
  for (int k = i + 1; k < n; ++k) sum = sum + conjugate_if(true, l(k, i)) * l(k, j);
  return i == j ? make<T>(real_part(sum)) : sum;
}

// `data` is the matrix's address in a form that can be dereferenced, and report(i) is called for each zero pivot.
template <class T, int Order, class Team, class Report>
FLAG_HOST_DEVICE void run_unblocked(const Team& team, const FLAG_Unblocked_args& args, T* data, Square<T, Order>& a,
                                    Report report) {
  const int n = static_cast<int>(args.n);
  const bool unit = args.diag == FLAG_UNIT_DIAG;
  const auto given = [&](int i, int j) -> T& { return data[i * args.a.row_stride + j * args.a.col_stride]; };
  const auto find_zeros = [&] {
    team.each(0, args.status ? n : 0, 0, 1, [&](int i, int) {
      if (equals(given(i, i), 0)) report(i);
    });
  };
  if (args.function == FLAG_UNBLOCKED_LU) {
    team.each(0, n, 0, n, [&](int i, int j) { a(i, j) = given(i, j); });
    lu_without_pivots(team, a, n);
    team.each(0, n, 0, n, [&](int i, int j) { given(i, j) = a(i, j); });
  }
  find_zeros();
  if (args.function != FLAG_UNBLOCKED_INVERT && args.function != FLAG_UNBLOCKED_TTMM) return;

  team.each_lower(n, [&](int i, int j) { a(i, j) = unit && i == j ? make<T>(1) : given(i, j); });
  if (args.function == FLAG_UNBLOCKED_INVERT) invert_lower(team, a, n, unit);
  team.each_lower(n, [&](int i, int j) {
    if (unit && i == j) return;
    given(i, j) = args.function == FLAG_UNBLOCKED_TTMM ? product_of_columns(a, n, i, j) : a(i, j);
  });
}

}  // namespace flag::elementwise
