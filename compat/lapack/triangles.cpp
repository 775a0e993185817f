// LAPACK's routines on positive definite and triangular matrices.
#include "compat/lapack/export.hpp"
#include "compat/lapack/host_triangle.hpp"

namespace flag::fortran {
namespace {

void potrf(const Routine& r, Uplo uplo, Size n, Out a, int& info) {
  if (r.rejects(info, {a.holds(n)})) return;
  if (const Direct cpu = r.direct(n, "chol")) {
    Status status;
    cpu(&FLAG_Backend::chol, {r.datatype(), uplo_of(uplo), n, a, &status.word, 0});
    info = status.info();
    return;
  }
  r.run([=, &info](Arrays& the) {
    info = static_cast<int>(chol(with_uplo(uplo, the.matrix(a, n, n)), the.plan("chol")));
  });
}

void potrs(const Routine& r, Uplo uplo, Size n, Size nrhs, In a, Out b, int& info) {
  if (r.rejects(info, {a.holds(n), b.holds(n)}) || nrhs == 0) return;
  if (const Direct cpu = r.direct(std::min(n, nrhs))) {
    const Triangle factor{r.type(), uplo, 'N', n, a};
    cpu(&FLAG_Backend::trsm, factor.acting_on('L', uplo == 'L' ? 'N' : 'C', n, nrhs, 1, b));
    return cpu(&FLAG_Backend::trsm, factor.acting_on('L', uplo == 'L' ? 'C' : 'N', n, nrhs, 1, b));
  }
  r.run([=](Arrays& the) { chol_solve(with_uplo(uplo, the.matrix(a, n, n)), the.matrix(b, n, nrhs)); });
}

void posv(const Routine& r, Uplo uplo, Size n, Size nrhs, Out a, Out b, int& info) {
  if (r.rejects(info, {a.holds(n), b.holds(n)})) return;
  potrf(r, uplo, n, a, info);
  if (info == 0) potrs(r, uplo, n, nrhs, a, b, info);
}

void trtri(const Routine& r, Uplo uplo, Diag diag, Size n, Out a, int& info) {
  if (r.rejects(info, {a.holds(n)})) return;
  // LAPACK leaves a singular triangle as it is.
  const Triangle triangle{r.type(), uplo, diag, n, a};
  info = triangle.first_zero_on_diagonal();
  if (info != 0) return;
  const auto invert = [=] {
    if (const Direct cpu = r.direct(n, "trinv"))
      return cpu(&FLAG_Backend::unblocked, triangle.in_place(FLAG_UNBLOCKED_INVERT));
    r.run([=](Arrays& the) { trinv(with_diag(diag, with_uplo(uplo, the.matrix(a, n, n))), the.plan("trinv")); });
  };
  diag == 'U' ? invert() : invert_with_rows_scaled(r.type(), uplo, n, a, std::cref(invert));
}

void lauum(const Routine& r, Uplo uplo, Size n, Out a, int& info) {
  if (r.rejects(info, {a.holds(n)})) return;
  const auto multiply = [=] {
    if (const Direct cpu = r.direct(n, "ttmm")) {
      return cpu(&FLAG_Backend::unblocked, Triangle{r.type(), uplo, 'N', n, a}.in_place(FLAG_UNBLOCKED_TTMM));
    }
    r.run([=](Arrays& the) { ttmm(with_uplo(uplo, the.matrix(a, n, n)), the.plan("ttmm")); });
  };
  multiply_with_real_diagonal(r.type(), n, a, std::cref(multiply));
}

void potri(const Routine& r, Uplo uplo, Size n, Out a, int& info) {
  if (r.rejects(info, {a.holds(n)})) return;
  trtri(r, uplo, 'N', n, a, info);
  if (info == 0) lauum(r, uplo, n, a, info);
}

}  // namespace

FLAG_EXPORT_ALL(potrf, 5, potrf)
FLAG_EXPORT_ALL(potrs, 8, potrs)
FLAG_EXPORT_ALL(posv, 8, posv)
FLAG_EXPORT_ALL(potri, 5, potri)
FLAG_EXPORT_ALL(trtri, 6, trtri)
FLAG_EXPORT_ALL(lauum, 5, lauum)

}  // namespace flag::fortran
