// LAPACK's routines on general matrices.
#include <flamegpu/backends/common/elementwise.hpp>

#include "compat/lapack/export.hpp"
#include "compat/lapack/host_triangle.hpp"

namespace flag::fortran {
namespace {

void getrf(const Routine& r, int m, int n, void* a, int lda, int* ipiv, int& info) {
  if (r.rejects(info, {{1, m >= 0}, {2, n >= 0}, {4, holds(lda, m)}})) return;
  r.run([&](Arrays& the) {
    const View p = the.integers(ipiv, std::min(m, n));
    info = static_cast<int>(lu(the.matrix(a, m, n, lda), p, r.plan("lu")));
    pivots_to_lapack(p);
  });
}

void getrs(const Routine& r, char trans, int n, int nrhs, const void* a, int lda, const int* ipiv, void* b, int ldb,
           int& info) {
  if (r.rejects(info, {{1, one_of(trans, "NTC")}, {2, n >= 0}, {3, nrhs >= 0}, {5, holds(lda, n)}, {8, holds(ldb, n)}}))
    return;
  if (n == 0 || nrhs == 0) return;
  const Triangle U{r.type(), 'U', 'N', n, a, lda};
  const bool skips_zeros = trans == 'N' && U.first_zero_on_diagonal();
  // Other threads may be solving with the same pivots.
  std::vector<int> pivots(n);
  r.run([&](Arrays& the) {
    std::copy_n(ipiv, n, pivots.begin());
    const View p = the.integers(pivots.data(), n);
    pivots_from_lapack(p);
    const View A = the.matrix(a, n, n, lda), B = the.matrix(b, n, nrhs, ldb);
    if (!skips_zeros) return lu_solve(trans == 'N' ? left : right, A, p, with_trans(trans, B));
    apply_pivots(p, B);
    trsm(left, 1, unit(lower(A)), B);
  });
  if (skips_zeros) U.solve_skipping_zeros(1, b, nrhs, ldb);
}

void gesv(const Routine& r, int n, int nrhs, void* a, int lda, int* ipiv, void* b, int ldb, int& info) {
  if (r.rejects(info, {{1, n >= 0}, {2, nrhs >= 0}, {4, holds(lda, n)}, {7, holds(ldb, n)}})) return;
  getrf(r, n, n, a, lda, ipiv, info);
  if (info == 0) getrs(r, 'N', n, nrhs, a, lda, ipiv, b, ldb, info);
}

void geqrf(const Routine& r, int m, int n, void* a, int lda, void* tau, void* work, int lwork, int& info) {
  const bool query = lwork == -1;
  const int least_work = m > 0 ? std::max(1, n) : 1;
  if (r.rejects(info, {{1, m >= 0}, {2, n >= 0}, {4, holds(lda, m)}, {7, query || lwork >= least_work}})) return;
  const int reflectors = query ? 0 : std::min(m, n);
  if (reflectors > 0) {
    r.run([&](Arrays& the) { qr(the.matrix(a, m, n, lda), the.matrix(tau, 1, reflectors, 1), r.plan("qr")); });
  }
  elementwise::with_floating(FLAG_Datatype(r.type()), [&]<class T>(T) {
    // Rounded up, since a float cannot hold every int.
    auto size = static_cast<elementwise::RealOf<T>>(least_work);
    if (static_cast<double>(size) < least_work) size = std::nextafter(size, 2 * size);
    *static_cast<T*>(work) = elementwise::make<T>(size);
    // The UT form keeps the reciprocals of LAPACK's taus.
    for (T& each : std::span(static_cast<T*>(tau), reflectors)) {
      each = elementwise::real_part(each) == identity_tau ? T{} : elementwise::make<T>(1) / each;
    }
  });
}

}  // namespace

FLAG_EXPORT_ALL(getrf, 6, getrf)
FLAG_EXPORT_ALL(getrs, 9, getrs)
FLAG_EXPORT_ALL(gesv, 8, gesv)
FLAG_EXPORT_ALL(geqrf, 8, geqrf)

}  // namespace flag::fortran
