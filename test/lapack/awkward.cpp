// Empty, singular and badly scaled input gets the reference's answers, and raises no flag that the reference does not.
#include "support/support.hpp"

#include <algorithm>
#include <array>
#include <cfenv>
#include <cmath>
#include <random>

#include "lapack/fortran.hpp"

namespace {

// Those that gfortran's -ffpe-trap turns into signals.
int flags_raised_by(const auto& work) {
  std::feclearexcept(FE_ALL_EXCEPT);
  work();
  return std::fetestexcept(FE_OVERFLOW | FE_INVALID | FE_DIVBYZERO);
}

Numbers random_numbers(int count) {
  std::mt19937 engine(count);
  Numbers numbers(count);
  for (double& x : numbers) x = std::uniform_real_distribution(-1.0, 1.0)(engine);
  return numbers;
}

// The tests in this suite are about the cpu back end's own arithmetic.
void use_cpu() { setenv("FLAG_BACKEND", "cpu", 1); }

}  // namespace

// A read or a write through null would end the program.
Test(calls, return_before_touching_an_array_if_there_is_nothing_to_do) {
  constexpr std::nullptr_t none = nullptr;
  for (const auto& [m, n, alpha] : {std::tuple{0, 2, 1.0}, {2, 0, 1.0}, {2, 2, 0.0}}) {
    const int order = std::min(m, n);
    const double beta = alpha == 0 ? 1 : 0;
    dgemv_("N", m, n, alpha, none, 2, none, 1, beta, none, 1);
    dsymv_("L", order, alpha, none, 2, none, 1, beta, none, 1);
    dger_(m, n, alpha, none, 1, none, 1, none, 2);
    dsyr_("L", order, alpha, none, 1, none, 2);
    dsyr2_("L", order, alpha, none, 1, none, 1, none, 2);
    dgemm_("N", "N", m, n, 2, alpha, none, 2, none, 2, beta, none, 2);
    dsyrk_("L", "N", m, n, alpha, none, 2, 1, none, 2);
    dsyr2k_("L", "N", m, n, alpha, none, 2, none, 2, 1, none, 2);
    for (const char* side : {"L", "R"}) {
      dsymm_(side, "L", m, n, alpha, none, 2, none, 2, beta, none, 2);
      if (order == 0) dtrsm_(side, "L", "N", "N", m, n, alpha, none, 2, none, 2);
    }
  }
  dgemm_("N", "N", 2, 2, 0, 1, none, 2, none, 2, 1, none, 2);
  int general = -99, definite = -99;
  dgetrs_("N", 2, 0, none, 2, none, none, 2, general);
  dpotrs_("L", 2, 0, none, 2, none, 2, definite);
  cr_expect(general == 0 && definite == 0);
}

Test(calls, take_null_inputs_if_alpha_is_zero) {
  Numbers c{1, 2, 3, 4};
  dgemm_("N", "T", 2, 2, 2, 0, nullptr, 2, nullptr, 2, 2, c.data(), 2);
  dgemv_("N", 2, 2, 0, nullptr, 2, nullptr, -1, 3, c.data(), 1);
  dtrsm_("L", "L", "N", "N", 1, 1, 0, nullptr, 1, &c[3], 1);
  cr_expect(c == Numbers({6, 12, 6, 0}));
  dsymm_("L", "L", 2, 2, 0, nullptr, 2, nullptr, 2, 0.5, c.data(), 2);
  dsyrk_("U", "N", 2, 2, 0, nullptr, 2, -1, c.data(), 2);
  cr_expect(c == Numbers({-3, 6, -3, 0}));
}

Test(calls, skip_zero_over_zero_where_the_reference_does) {
  const Numbers upper{2, NAN, 1, 0}, lower{0, 1, NAN, 2};
  Numbers x{4, 0}, backwards{4, -7, 0}, b{4, 0, 0, 0}, swapped{2, 4}, transposed{0, 0};
  cr_expect(flags_raised_by([&] { dtrsv_("U", "N", "N", 2, upper.data(), 2, x.data(), 1); }) == 0);
  dtrsv_("L", "N", "N", 2, lower.data(), 2, backwards.data(), -2);
  dtrsm_("L", "U", "N", "N", 2, 2, 3, upper.data(), 2, b.data(), 2);
  cr_expect(x == Numbers({2, 0}) && backwards == Numbers({2, -7, 0}) && b == Numbers({6, 0, 0, 0}));

  const Numbers factors{2, 0.5, 1, 0};
  const std::array pivots{2, 2};
  int info = -99;
  dgetrs_("N", 2, 1, factors.data(), 2, pivots.data(), swapped.data(), 2, info);
  cr_expect(info == 0 && swapped == Numbers({2, 0}));

  dtrsv_("U", "T", "N", 2, upper.data(), 2, transposed.data(), 1);
  cr_expect(std::isnan(transposed[1]));
}

Test(calls, skip_a_column_of_a_triangle_that_meets_a_zero) {
  const Numbers upper{2, NAN, HUGE_VAL, 1}, lower{NAN, NAN, NAN, 2};
  Numbers x{3, 0}, y{0, 3};
  dtrmv_("U", "N", "N", 2, upper.data(), 2, x.data(), 1);
  dtrsv_("L", "N", "N", 2, lower.data(), 2, y.data(), 1);
  cr_expect(x == Numbers({6, 0}) && y == Numbers({0, 1.5}));
}

Test(calls, take_the_diagonal_of_lauum_for_real) {
  using namespace std::complex_literals;
  std::vector<Complex> a{2.0 + 5i, 1.0 + 1i, -7, 3.0 + 1i};
  int info = -99;
  zlauum_("L", 2, a.data(), 2, info);
  cr_expect(info == 0 && a == (std::vector<Complex>{6, 3.0 + 3i, -7, 9.0 + 3i}));
}

Test(calls, invert_a_triangle_whose_rows_differ_in_scale) {
  constexpr double tiny = 0x1p-700, huge = 0x1p700;
  Numbers lower{tiny, 3 * huge, -7, huge}, upper{huge, -7, 3 * huge, tiny};
  int info = 0;
  dtrtri_("L", "N", 2, lower.data(), 2, info);
  dtrtri_("U", "N", 2, upper.data(), 2, info);
  cr_expect(lower == Numbers({huge, -3 * huge, -7, tiny}) && upper == Numbers({tiny, -7, -3 * huge, huge}));
}

// As LAPACK's dsytrf does, on a matrix near underflow or overflow.
Test(calls, update_by_vectors_whose_product_is_out_of_range) {
  for (const double scale : {0x1p-901, 0x1p901}) {
    const double x = 2 * scale, alpha = -1 / scale;
    Numbers a(3, scale);
    dger_(1, 1, alpha, &x, 1, &x, 1, a.data(), 1);
    dsyr_("L", 1, alpha, &x, 1, &a[1], 1);
    dsyr2_("U", 1, alpha, &x, 1, &x, 1, &a[2], 1);
    cr_expect(a == Numbers({-3 * scale, -3 * scale, -7 * scale}), "%g %g %g", a[0], a[1], a[2]);
  }
}

Test(on_cpu, qr_raises_no_flag_for_huge_columns, .init = use_cpu) {
  for (const Numbers& column : {Numbers{3e200, 4e200}, {5e200, 1}, {1, 5e200}}) {
    Numbers a = column, tau(1), work(1);
    std::vector<Complex> z{{0, column[0]}, {0, column[1]}}, z_tau(1), z_work(1);
    int info = 0;
    cr_expect(flags_raised_by([&] { dgeqrf_(2, 1, a.data(), 2, tau.data(), work.data(), 1, info); }) == 0);
    cr_expect(flags_raised_by([&] { zgeqrf_(2, 1, z.data(), 2, z_tau.data(), z_work.data(), 1, info); }) == 0);
    cr_expect(std::abs(a[0] / 5e200 + 1) < 1e-15 && std::abs(z[0] / 5e200 + 1.0) < 1e-15);
  }
}

// A vector's lanes that hold no part of the result must not overflow either.
Test(on_cpu, cholesky_raises_no_flag_for_a_graded_matrix, .init = use_cpu) {
  for (int n = 9; n < 40; ++n) {
    const auto scale = [](int i) { return i % 3 == 0 ? 0x1p-500 : 0x1p500; };
    Numbers a(static_cast<std::size_t>(n) * n);
    for (int k = 0; k < n * n; ++k) a[k] = scale(k % n) * scale(k / n) * (k % n == k / n ? 2 : 1);
    int info = -99;
    cr_expect(flags_raised_by([&] { dpotrf_("L", n, a.data(), n, info); }) == 0 && info == 0, "order %d", n);
  }
}

Test(on_cpu, complex_division_does_not_overflow_near_the_largest_number, .init = use_cpu) {
  const Complex pivot{0x1p1023, 0x1p1023};
  Complex x = pivot;
  cr_expect(flags_raised_by([&] { ztrsv_("L", "N", "N", 1, &pivot, 1, &x, 1); }) == 0 && x == 1.0);
}

// LAPACK's eigenvalue solvers update fewer rows and columns if no eigenvectors are wanted, and expect the same bits.
Test(on_cpu, a_small_product_rounds_one_row_or_column_as_it_does_several, .init = use_cpu) {
  for (const int n : {3, 21, 128}) {
    const Numbers a = random_numbers(n * n), b = random_numbers(n * n + 1);
    for (const char* trans : {"N", "T"}) {
      Numbers whole = a;
      dgemm_(trans, "N", n, n, n, 0.7, a.data(), n, b.data(), n, 0.3, whole.data(), n);
      Numbers column = a, row = a;
      dgemm_(trans, "N", n, 1, n, 0.7, a.data(), n, b.data(), n, 0.3, column.data(), n);
      dgemm_(trans, "N", 1, n, n, 0.7, a.data(), n, b.data(), n, 0.3, row.data(), n);
      int different = 0;
      for (std::ptrdiff_t i = 0; i < n; ++i) different += column[i] != whole[i] || row[i * n] != whole[i * n];
      cr_expect(different == 0, "%s, order %d: %d differ", trans, n, different);
    }
  }
}
