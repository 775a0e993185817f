// The level-2 BLAS, without the banded and packed forms.
#include <cmath>

#include "compat/lapack/export.hpp"
#include "compat/lapack/host_triangle.hpp"

namespace flag::fortran {
namespace {

void general_times_vector(const Routine& r, char trans, int m, int n, Number alpha, const void* a, int lda,
                          const void* x, int incx, Number beta, void* y, int incy) {
  if (r.rejects(
          {{1, one_of(trans, "NTC")}, {2, m >= 0}, {3, n >= 0}, {6, holds(lda, m)}, {8, incx != 0}, {11, incy != 0}}))
    return;
  // Unlike GEMM, GEMV does not scale its output when the sum is empty.
  if (m == 0 || n == 0) return;
  const auto output = [&](Arrays& the) { return the.vector(y, trans == 'N' ? m : n, incy); };
  if (r.scalar(alpha).is(0)) return r.scale_output(r.scalar(beta), output);
  r.run([&](Arrays& the) {
    gemv(r.scalar(alpha), with_trans(trans, the.matrix(a, m, n, lda)), the.vector(x, trans == 'N' ? n : m, incx),
         r.scalar(beta), output(the), r.plan("gemv"));
  });
}

template <bool Hermitian>
void symmetric_times_vector(const Routine& r, char uplo, int n, Number alpha, const void* a, int lda, const void* x,
                            int incx, Number beta, void* y, int incy) {
  if (r.rejects({{1, one_of(uplo, "LU")}, {2, n >= 0}, {5, holds(lda, n)}, {7, incx != 0}, {10, incy != 0}})) return;
  if (n == 0) return;
  const auto output = [&](Arrays& the) { return the.vector(y, n, incy); };
  if (r.scalar(alpha).is(0)) return r.scale_output(r.scalar(beta), output);
  r.run([&](Arrays& the) {
    (Hermitian ? hemv : symv)(r.scalar(alpha), with_uplo(uplo, the.matrix(a, n, n, lda)), the.vector(x, n, incx),
                              r.scalar(beta), output(the), r.plan(Hermitian ? "hemv" : "symv"), {});
  });
}

template <Action What>
void triangle_on_vector(const Routine& r, char uplo, char trans, char diag, int n, const void* a, int lda, void* x,
                        int incx) {
  if (r.rejects({{1, one_of(uplo, "LU")},
                 {2, one_of(trans, "NTC")},
                 {3, one_of(diag, "NU")},
                 {4, n >= 0},
                 {6, holds(lda, n)},
                 {8, incx != 0}}))
    return;
  if (n == 0) return;
  const auto usual = [&] {
    r.run([&](Arrays& the) {
      const View A = with_trans(trans, with_diag(diag, with_uplo(uplo, the.matrix(a, n, n, lda))));
      (What == Action::solve ? trsv : trmv)(A, the.vector(x, n, incx), {});
    });
  };
  if (trans != 'N') return usual();
  Triangle{r.type(), uplo, diag, n, a, lda}.act_skipping_zeros(What, x, incx, std::cref(usual));
}

// LAPACK passes the reciprocal of a pivot as an update's alpha, and relies on alpha being applied to a vector first,
// because the product of the two vectors alone may overflow. That costs a copy, so it is skipped for an alpha near 1.
bool scales_first(const Scalar& alpha) {
  const double size = std::abs(alpha.value());
  return size > 0 && std::isfinite(size) && std::abs(std::ilogb(size)) > 8;
}

template <bool Conjugates>
void rank_1(const Routine& r, int m, int n, Number given, const void* x, int incx, const void* y, int incy, void* a,
            int lda) {
  if (r.rejects({{1, m >= 0}, {2, n >= 0}, {5, incx != 0}, {7, incy != 0}, {9, holds(lda, m)}})) return;
  const Scalar alpha = r.scalar(given);
  if (m == 0 || n == 0 || alpha.is(0)) return;
  r.run([&](Arrays& the) {
    const View column = the.vector(x, m, incx), A = the.matrix(a, m, n, lda);
    const View row = Conjugates ? conjugate(the.vector(y, n, incy)) : the.vector(y, n, incy);
    scales_first(alpha) ? ger(1, column, the.scaled(alpha, row), A) : ger(alpha, column, row, A);
  });
}

void hermitian_rank_1(const Routine& r, char uplo, int n, Number given, const void* x, int incx, void* a, int lda) {
  if (r.rejects({{1, one_of(uplo, "LU")}, {2, n >= 0}, {5, incx != 0}, {7, holds(lda, n)}})) return;
  const double alpha = r.real_scalar(given).value().real();
  if (n == 0 || alpha == 0) return;
  r.run([&](Arrays& the) {
    const View u = the.vector(x, n, incx), A = with_uplo(uplo, the.matrix(a, n, n, lda));
    if (!scales_first(alpha)) return her(alpha, u, A);
    const double root = std::ldexp(1, std::ilogb(alpha) / 2);
    her(alpha / root / root, the.scaled(root, u), A);
  });
}

void hermitian_rank_2(const Routine& r, char uplo, int n, Number given, const void* x, int incx, const void* y,
                      int incy, void* a, int lda) {
  if (r.rejects({{1, one_of(uplo, "LU")}, {2, n >= 0}, {5, incx != 0}, {7, incy != 0}, {9, holds(lda, n)}})) return;
  const Scalar alpha = r.scalar(given);
  if (n == 0 || alpha.is(0)) return;
  r.run([&](Arrays& the) {
    const View u = the.vector(x, n, incx), v = the.vector(y, n, incy), A = with_uplo(uplo, the.matrix(a, n, n, lda));
    scales_first(alpha) ? her2(1, the.scaled(alpha, u), v, A) : her2(alpha, u, v, A);
  });
}

}  // namespace

FLAG_EXPORT_ALL(gemv, 11, general_times_vector)
FLAG_EXPORT_REAL(symv, 10, symmetric_times_vector<false>)
FLAG_EXPORT_COMPLEX(hemv, 10, symmetric_times_vector<true>)
FLAG_EXPORT_ALL(trmv, 8, triangle_on_vector<Action::multiply>)
FLAG_EXPORT_ALL(trsv, 8, triangle_on_vector<Action::solve>)
FLAG_EXPORT_REAL(ger, 9, rank_1<false>)
FLAG_EXPORT_COMPLEX(geru, 9, rank_1<false>)
FLAG_EXPORT_COMPLEX(gerc, 9, rank_1<true>)
FLAG_EXPORT_REAL(syr, 7, hermitian_rank_1)
FLAG_EXPORT_COMPLEX(her, 7, hermitian_rank_1)
FLAG_EXPORT_REAL(syr2, 9, hermitian_rank_2)
FLAG_EXPORT_COMPLEX(her2, 9, hermitian_rank_2)

}  // namespace flag::fortran
