// LAPACK's routines on general matrices.
#include <boost/container/small_vector.hpp>

#include "compat/lapack/export.hpp"
#include "compat/lapack/host_triangle.hpp"
#include "compat/lapack/reflectors.hpp"

namespace flag::fortran {
namespace {

void getrf(const Routine& r, Size m, Size n, Out a, int* ipiv, int& info) {
  if (r.rejects(info, {a.holds(m)})) return;
  if (const Direct cpu = r.direct(std::min(m, n), "lu")) {
    Status status;
    cpu(&FLAG_Backend::lu, {r.datatype(), m, n, a, ipiv, &status.word, 0});
    info = status.info();
    for (int i = 0; i < std::min(m, n); ++i) ipiv[i] += i + 1;
    return;
  }
  r.run([=, &info](Arrays& the) {
    const View p = the.packed(Type::int32, ipiv, std::min<int>(m, n), 1);
    info = static_cast<int>(lu(the.matrix(a, m, n), p, the.plan("lu")));
    pivots_to_lapack(p);
  });
}

void getrs(const Routine& r, Trans trans, Size n, Size nrhs, In a, const int* ipiv, Out b, int& info) {
  if (r.rejects(info, {a.holds(n), b.holds(n)}) || n == 0 || nrhs == 0) return;
  const Triangle U{r.type(), 'U', 'N', n, a};
  const bool skips_zeros = trans == 'N' && U.first_zero_on_diagonal();
  // Other threads may be solving with the same pivots.
  boost::container::small_vector<int, core::smallest_tiled> pivots(n, boost::container::default_init);
  bool are_in_range = true;
  for (int i = 0; i < n; ++i) {
    are_in_range &= ipiv[i] >= 1 && ipiv[i] <= n;
    pivots[i] = static_cast<int>(Dim{ipiv[i]} - (i + 1));
  }
  if (const Direct cpu = r.direct(std::min(n, nrhs)); cpu && are_in_range && !skips_zeros) {
    const Triangle L{r.type(), 'L', 'U', n, a};
    const FLAG_Swap_rows_args swaps{r.datatype(), n, nrhs, n, pivots.data(), 1, trans != 'N', {b.data, 1, b.ld, false},
                                    nullptr};
    if (trans == 'N') cpu(&FLAG_Backend::swap_rows, swaps);
    cpu(&FLAG_Backend::trsm, (trans == 'N' ? L : U).acting_on('L', trans, n, nrhs, 1, b));
    cpu(&FLAG_Backend::trsm, (trans == 'N' ? U : L).acting_on('L', trans, n, nrhs, 1, b));
    if (trans != 'N') cpu(&FLAG_Backend::swap_rows, swaps);
    return;
  }
  r.run([=, &pivots](Arrays& the) {
    const View p = the.packed(Type::int32, pivots.data(), n, 1);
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
  if (const Direct cpu = r.direct(reflectors, "qr")) {
    cpu(&FLAG_Backend::qr, {r.datatype(), false, m, n, a, {tau, 1}});
  } else if (reflectors > 0) {
    r.run([=](Arrays& the) { qr(the.matrix(a, m, n), the.packed(r.type(), tau, 1, reflectors), the.plan("qr")); });
  }
  report_work(r.type(), least_work, work);
  convert_taus(r.type(), reflectors, tau);
}

}  // namespace

FLAG_EXPORT_ALL(getrf, 6, getrf)
FLAG_EXPORT_ALL(getrs, 9, getrs)
FLAG_EXPORT_ALL(gesv, 8, gesv)
FLAG_EXPORT_ALL(geqrf, 8, geqrf)

}  // namespace flag::fortran
