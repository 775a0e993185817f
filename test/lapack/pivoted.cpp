// PSTRF, GEQP3 and SYTRD. Each has a loop for small matrices and runs an operation on others, so both sizes are tried.
#include "support/support.hpp"

#include <cmath>
#include <numeric>

#include "lapack/fortran.hpp"

namespace {

Numbers with_diagonal(int n, const auto& element) {
  Numbers a(static_cast<std::size_t>(n) * n);
  for (int i = 0; i < n; ++i) a[i + i * n] = element(i);
  return a;
}

}  // namespace

Test(pivoted, pstrf_gives_positions_the_rank_and_info) {
  for (const int n : {6, 1501}) {
    for (const char* uplo : {"L", "U"}) {
      // As in LAPACK, the first pivot is taken whatever the tolerance is.
      for (const auto& [tolerance, expected] : {std::pair{-1.0, n - 1}, {4, n - 3}, {1e9, 1}}) {
        Numbers a = with_diagonal(n, [](int i) { return i * i; }), work(a.size());
        std::vector<int> piv(n);
        int rank = -1, info = -1;
        dpstrf_(uplo, n, a.data(), n, piv.data(), rank, tolerance, work.data(), info);
        cr_assert(rank == expected && info == 1, "rank %d of %d", rank, n);
        for (int i = 0; i < rank; ++i) cr_assert(piv[i] == n - i && a[i + i * n] == n - 1 - i);
      }
      for (const double first : {0.0, -1.0, double{NAN}}) {
        Numbers a = with_diagonal(n, [&](int) { return first; }), work(a.size());
        std::vector<int> piv(n);
        int rank = -1, info = -1;
        dpstrf_(uplo, n, a.data(), n, piv.data(), rank, -1, work.data(), info);
        cr_expect(rank == 0 && info == 1 && piv.back() == n);
      }
    }
  }
}

Test(pivoted, geqp3_keeps_marked_columns_in_front) {
  for (const int n : {6, 401}) {
    Numbers a = with_diagonal(n, [](int i) { return i + 1; }), tau(n), work(1);
    std::vector<int> jpvt(n);
    jpvt[1] = jpvt[3] = -5;
    int info = -1;
    dgeqp3_(n, n, a.data(), n, jpvt.data(), tau.data(), work.data(), -1, info);
    cr_assert(info == 0 && work[0] == 3 * n + 1 && jpvt[1] == -5);
    work.resize(3 * n + 1);
    dgeqp3_(n, n, a.data(), n, jpvt.data(), tau.data(), work.data(), 3 * n + 1, info);
    cr_expect(info == 0 && jpvt[0] == 2 && jpvt[1] == 4 && jpvt[2] == n && jpvt[n - 2] == 3 && jpvt[n - 1] == 1);
    for (int i = 0; i < n; ++i) cr_assert_float_eq(std::abs(a[i + i * n]), jpvt[i], 1e-10);
    cr_expect_eq(tau.back(), 0);
  }
}

// A similarity keeps the trace and the Frobenius norm.
Test(pivoted, sytrd_gives_a_similar_tridiagonal_matrix) {
  for (const int n : {6, 401}) {
    for (const char* uplo : {"L", "U"}) {
      Numbers a(static_cast<std::size_t>(n) * n), d(n), e(n - 1), tau(n - 1), work(1);
      for (int k = 0; k < n * n; ++k) a[k] = 1 + std::min(k % n, k / n);
      const auto squares = [](const Numbers& x) { return std::inner_product(x.begin(), x.end(), x.begin(), 0.0); };
      const double expected = squares(a);
      int info = -1;
      dsytrd_(uplo, n, a.data(), n, d.data(), e.data(), tau.data(), work.data(), 1, info);
      cr_expect(info == 0 && (*uplo == 'L' ? d.front() == 1 && tau.back() == 0 : d.back() == n && tau.front() == 0));
      cr_expect_float_eq(std::reduce(d.begin(), d.end()) / (n * (n + 1)), 0.5, 1e-13);
      cr_expect_float_eq((squares(d) + 2 * squares(e)) / expected, 1, 1e-13);
    }
  }
}
