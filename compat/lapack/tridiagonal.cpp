// LAPACK's reduction of a Hermitian matrix to a tridiagonal one. As in pivoted.cpp, a small matrix gets a plain
// loop that goes straight to the kernels.
#include "compat/lapack/export.hpp"
#include "compat/lapack/reflectors.hpp"

namespace flag::fortran {
namespace {

using namespace elementwise;

// The largest order that the loop in this file takes.
constexpr int small_hetrd = 400;

// A lower triangle is reduced from its first column on, and an upper one from its last. The taus that are not yet known
// serve as a workspace.
template <class T>
void reduce_columns(const Direct& cpu, FLAG_Datatype type, char uplo, int n, Out a, T* taus) {
  const bool lower = uplo == 'L';
  const auto at = [&](Dim i, Dim j) { return static_cast<T*>(a.data) + i + j * a.ld; };
  for (int rest = n - 1; rest > 0; --rest) {
    const int first = lower ? n - rest : 0, head = lower ? 0 : rest - 1;
    T *u = at(first, lower ? first - 1 : rest), *w = taus + (lower ? first - 1 : 0), *A22 = at(first, first);
    std::swap(u[0], u[head]);
    const T tau = reflect_column(cpu, type, rest, u);
    std::swap(u[0], u[head]);
    if (!equals(tau, 0)) {
      const T beta = std::exchange(u[head], make<T>(1));
      cpu(&FLAG_Backend::symv, {type,
                                elementwise::is_complex<T>,
                                uplo_of(uplo),
                                rest,
                                scalar_of(tau),
                                Number(0),
                                {A22, a.ld, FLAG_NO_TRANSPOSE},
                                {u, 1, false},
                                {w, 1, false},
                                {}});
      T product{};
      for (int i = 0; i < rest; ++i) product = product + conjugate_if(true, w[i]) * u[i];
      const T shift = scaled(make<T>(0.5), tau * product);
      for (int i = 0; i < rest; ++i) w[i] = w[i] - shift * u[i];
      cpu(&FLAG_Backend::rank_2k, {{type,
                                    elementwise::is_complex<T>,
                                    uplo_of(uplo),
                                    rest,
                                    1,
                                    Number(-1),
                                    Number(1),
                                    {u, rest, FLAG_NO_TRANSPOSE},
                                    {A22, a.ld},
                                    {}},
                                   {w, rest, FLAG_NO_TRANSPOSE}});
      u[head] = beta;
    }
    w[head] = tau;
  }
}

void hetrd(const Routine& r, Uplo uplo, Size n, Out a, void* d, void* e, void* tau, void* work, const int& lwork,
           int& info) {
  if (r.rejects(info, {a.holds(n), {9, lwork == -1 || lwork >= 1}})) return;
  report_work(r.type(), 1, work);
  if (lwork == -1) return;
  with_floating(r.datatype(), [&]<class T>(T) {
    if (const Direct cpu = r.direct(n <= small_hetrd ? std::min<int>(n, 1) : 0, "tridiag")) {
      reduce_columns(cpu, r.datatype(), uplo, n, a, static_cast<T*>(tau));
    } else if (n > 1) {
      r.run([=](Arrays& the) {
        tridiag(with_uplo(uplo, the.matrix(a, n, n)), the.packed(r.type(), tau, n - 1, 1), the.plan("tridiag"));
      });
      convert_taus(r.type(), n - 1, tau);
    }
    for (Dim i = 0; i < n; ++i) {
      T* alpha = static_cast<T*>(a.data) + i + i * a.ld;
      *alpha = make<T>(static_cast<RealOf<T>*>(d)[i] = real_part(*alpha));
      if (i + 1 < n) static_cast<RealOf<T>*>(e)[i] = real_part(alpha[uplo == 'L' ? 1 : a.ld]);
    }
  });
}

}  // namespace

FLAG_EXPORT_REAL(sytrd, 10, hetrd)
FLAG_EXPORT_COMPLEX(hetrd, 10, hetrd)

}  // namespace flag::fortran
