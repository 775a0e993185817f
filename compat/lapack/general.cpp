// LAPACK's routines on general matrices.
#include <flamegpu/backends/common/elementwise.hpp>

#include "compat/lapack/export.hpp"
#include "compat/lapack/host_triangle.hpp"

namespace flag::fortran {
namespace {

void getrf(const Routine& r, Size m, Size n, Out a, int* ipiv, int& info) {
  if (r.rejects(info, {a.holds(m)})) return;
  r.run([&](Arrays& the) {
    const View p = the.packed(Type::int32, ipiv, std::min<int>(m, n), 1);
    info = static_cast<int>(lu(the.matrix(a, m, n), p, r.plan("lu")));
    pivots_to_lapack(p);
  });
}

void getrs(const Routine& r, Trans trans, Size n, Size nrhs, In a, const int* ipiv, Out b, int& info) {
  if (r.rejects(info, {a.holds(n), b.holds(n)}) || n == 0 || nrhs == 0) return;
  const Triangle U{r.type(), 'U', 'N', n, a};
  const bool skips_zeros = trans == 'N' && U.first_zero_on_diagonal();
  // Other threads may be solving with the same pivots.
  std::vector<int> pivots(n);
  r.run([&](Arrays& the) {
    std::copy_n(ipiv, n, pivots.begin());
    const View p = the.packed(Type::int32, pivots.data(), n, 1);
    pivots_from_lapack(p);
    const View A = the.matrix(a, n, n), B = the.matrix(b, n, nrhs);
    if (!skips_zeros) return lu_solve(trans == 'N' ? left : right, A, p, with_trans(trans, B));
    apply_pivots(p, B);
    trsm(left, 1, unit(lower(A)), B);
  });
  if (skips_zeros) U.solve_skipping_zeros(1, b, nrhs);
}

void gesv(const Routine& r, Size n, Size nrhs, Out a, int* ipiv, Out b, int& info) {
  if (r.rejects(info, {a.holds(n), b.holds(n)})) return;
  getrf(r, n, n, a, ipiv, info);
  if (info == 0) getrs(r, 'N', n, nrhs, a, ipiv, b, info);
}

void geqrf(const Routine& r, Size m, Size n, Out a, void* tau, void* work, const int& lwork, int& info) {
  const bool query = lwork == -1;
  const int least_work = m > 0 ? std::max<int>(1, n) : 1;
  if (r.rejects(info, {a.holds(m), {7, query || lwork >= least_work}})) return;
  const int reflectors = query ? 0 : std::min<int>(m, n);
  if (reflectors > 0) {
    r.run([&](Arrays& the) { qr(the.matrix(a, m, n), the.packed(r.type(), tau, 1, reflectors), r.plan("qr")); });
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
