// The level-2 BLAS, without the banded and packed forms.
#include "compat/lapack/export.hpp"

namespace flag::fortran {
namespace {

void general_times_vector(const Routine& r, char trans, int m, int n, Number alpha, const void* a, int lda,
                          const void* x, int incx, Number beta, void* y, int incy) {
  if (r.rejects(
          {{1, one_of(trans, "NTC")}, {2, m >= 0}, {3, n >= 0}, {6, holds(lda, m)}, {8, incx != 0}, {11, incy != 0}}))
    return;
  // Unlike GEMM, it leaves y alone when the sum is empty.
  if (m == 0 || n == 0) return;
  r.run([&](Arrays& the) {
    gemv(r.scalar(alpha), with_trans(trans, the.matrix(a, m, n, lda)), the.vector(x, trans == 'N' ? n : m, incx),
         r.scalar(beta), the.vector(y, trans == 'N' ? m : n, incy));
  });
}

// HEMV, which for real types is SYMV.
void hermitian_times_vector(const Routine& r, char uplo, int n, Number alpha, const void* a, int lda, const void* x,
                            int incx, Number beta, void* y, int incy) {
  if (r.rejects({{1, one_of(uplo, "LU")}, {2, n >= 0}, {5, holds(lda, n)}, {7, incx != 0}, {10, incy != 0}})) return;
  r.run([&](Arrays& the) {
    hemv(r.scalar(alpha), with_uplo(uplo, the.matrix(a, n, n, lda)), the.vector(x, n, incx), r.scalar(beta),
         the.vector(y, n, incy));
  });
}

template <auto Apply>
void triangle_on_vector(const Routine& r, char uplo, char trans, char diag, int n, const void* a, int lda, void* x,
                        int incx) {
  if (r.rejects({{1, one_of(uplo, "LU")},
                 {2, one_of(trans, "NTC")},
                 {3, one_of(diag, "NU")},
                 {4, n >= 0},
                 {6, holds(lda, n)},
                 {8, incx != 0}}))
    return;
  r.run([&](Arrays& the) {
    Apply(with_trans(trans, with_diag(diag, with_uplo(uplo, the.matrix(a, n, n, lda)))), the.vector(x, n, incx), {});
  });
}

template <bool Conjugates>
void rank_1(const Routine& r, int m, int n, Number alpha, const void* x, int incx, const void* y, int incy, void* a,
            int lda) {
  if (r.rejects({{1, m >= 0}, {2, n >= 0}, {5, incx != 0}, {7, incy != 0}, {9, holds(lda, m)}})) return;
  r.run([&](Arrays& the) {
    const View row = the.vector(y, n, incy);
    ger(r.scalar(alpha), the.vector(x, m, incx), Conjugates ? conjugate(row) : row, the.matrix(a, m, n, lda));
  });
}

void hermitian_rank_1(const Routine& r, char uplo, int n, Number alpha, const void* x, int incx, void* a, int lda) {
  if (r.rejects({{1, one_of(uplo, "LU")}, {2, n >= 0}, {5, incx != 0}, {7, holds(lda, n)}})) return;
  r.run([&](Arrays& the) {
    her(r.real_scalar(alpha), the.vector(x, n, incx), with_uplo(uplo, the.matrix(a, n, n, lda)));
  });
}

void hermitian_rank_2(const Routine& r, char uplo, int n, Number alpha, const void* x, int incx, const void* y,
                      int incy, void* a, int lda) {
  if (r.rejects({{1, one_of(uplo, "LU")}, {2, n >= 0}, {5, incx != 0}, {7, incy != 0}, {9, holds(lda, n)}})) return;
  r.run([&](Arrays& the) {
    her2(r.scalar(alpha), the.vector(x, n, incx), the.vector(y, n, incy), with_uplo(uplo, the.matrix(a, n, n, lda)));
  });
}

}  // namespace

FLAG_EXPORT_ALL(gemv, 11, general_times_vector)
FLAG_EXPORT_REAL(symv, 10, hermitian_times_vector)
FLAG_EXPORT_COMPLEX(hemv, 10, hermitian_times_vector)
FLAG_EXPORT_ALL(trmv, 8, triangle_on_vector<trmv>)
FLAG_EXPORT_ALL(trsv, 8, triangle_on_vector<trsv>)
FLAG_EXPORT_REAL(ger, 9, rank_1<false>)
FLAG_EXPORT_COMPLEX(geru, 9, rank_1<false>)
FLAG_EXPORT_COMPLEX(gerc, 9, rank_1<true>)
FLAG_EXPORT_REAL(syr, 7, hermitian_rank_1)
FLAG_EXPORT_COMPLEX(her, 7, hermitian_rank_1)
FLAG_EXPORT_REAL(syr2, 9, hermitian_rank_2)
FLAG_EXPORT_COMPLEX(her2, 9, hermitian_rank_2)

}  // namespace flag::fortran
