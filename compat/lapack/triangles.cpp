// LAPACK's routines on positive definite and triangular matrices.
#include "compat/lapack/export.hpp"
#include "compat/lapack/host_triangle.hpp"

namespace flag::fortran {
namespace {

bool rejects_triangle(const Routine& r, char uplo, int n, int lda, int& info) {
  return r.rejects(info, {{1, one_of(uplo, "LU")}, {2, n >= 0}, {4, holds(lda, n)}});
}

bool rejects_system(const Routine& r, char uplo, int n, int nrhs, int lda, int ldb, int& info) {
  return r.rejects(info,
                   {{1, one_of(uplo, "LU")}, {2, n >= 0}, {3, nrhs >= 0}, {5, holds(lda, n)}, {7, holds(ldb, n)}});
}

void potrf(const Routine& r, char uplo, int n, void* a, int lda, int& info) {
  if (rejects_triangle(r, uplo, n, lda, info)) return;
  r.run([&](Arrays& the) { info = static_cast<int>(chol(with_uplo(uplo, the.matrix(a, n, n, lda)), r.plan("chol"))); });
}

void potrs(const Routine& r, char uplo, int n, int nrhs, const void* a, int lda, void* b, int ldb, int& info) {
  if (rejects_system(r, uplo, n, nrhs, lda, ldb, info) || nrhs == 0) return;
  r.run([&](Arrays& the) { chol_solve(with_uplo(uplo, the.matrix(a, n, n, lda)), the.matrix(b, n, nrhs, ldb)); });
}

void posv(const Routine& r, char uplo, int n, int nrhs, void* a, int lda, void* b, int ldb, int& info) {
  if (rejects_system(r, uplo, n, nrhs, lda, ldb, info)) return;
  potrf(r, uplo, n, a, lda, info);
  if (info == 0) potrs(r, uplo, n, nrhs, a, lda, b, ldb, info);
}

void trtri(const Routine& r, char uplo, char diag, int n, void* a, int lda, int& info) {
  if (r.rejects(info, {{1, one_of(uplo, "LU")}, {2, one_of(diag, "NU")}, {3, n >= 0}, {5, holds(lda, n)}})) return;
  // LAPACK leaves a singular triangle as it is.
  info = Triangle{r.type(), uplo, diag, n, a, lda}.first_zero_on_diagonal();
  if (info != 0) return;
  const auto invert = [&] {
    r.run([&](Arrays& the) { trinv(with_diag(diag, with_uplo(uplo, the.matrix(a, n, n, lda))), r.plan("trinv")); });
  };
  diag == 'U' ? invert() : invert_with_rows_scaled(r.type(), uplo, n, a, lda, invert);
}

void lauum(const Routine& r, char uplo, int n, void* a, int lda, int& info) {
  if (rejects_triangle(r, uplo, n, lda, info)) return;
  multiply_with_real_diagonal(r.type(), n, a, lda, [&] {
    r.run([&](Arrays& the) { ttmm(with_uplo(uplo, the.matrix(a, n, n, lda)), r.plan("ttmm")); });
  });
}

void potri(const Routine& r, char uplo, int n, void* a, int lda, int& info) {
  if (rejects_triangle(r, uplo, n, lda, info)) return;
  trtri(r, uplo, 'N', n, a, lda, info);
  if (info == 0) lauum(r, uplo, n, a, lda, info);
}

}  // namespace

FLAG_EXPORT_ALL(potrf, 5, potrf)
FLAG_EXPORT_ALL(potrs, 8, potrs)
FLAG_EXPORT_ALL(posv, 8, posv)
FLAG_EXPORT_ALL(potri, 5, potri)
FLAG_EXPORT_ALL(trtri, 6, trtri)
FLAG_EXPORT_ALL(lauum, 5, lauum)

}  // namespace flag::fortran
