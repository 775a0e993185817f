// The level-2 BLAS, without the banded and packed forms.
#include <cmath>

#include "compat/lapack/export.hpp"
#include "compat/lapack/host_triangle.hpp"

namespace flag::fortran {
namespace {

void general_times_vector(const Routine& r, Trans trans, Size m, Size n, Number alpha, In a, VectorIn x, Number beta,
                          VectorOut y) {
  if (r.rejects({a.holds(m)})) return;
  // Unlike GEMM, GEMV does not scale its output when the sum is empty.
  if (m == 0 || n == 0) return;
  const auto output = [=](Arrays& the) { return the.vector(y, trans == 'N' ? m : n); };
  if (alpha.is(0)) return r.scale_output(beta, output);
  if (const Direct cpu = r.direct(std::min(m, n), "gemv")) {
    const int rows = trans == 'N' ? m : n, cols = trans == 'N' ? n : m;
    return cpu(&FLAG_Backend::gemv,
               {r.datatype(), rows, cols, alpha, beta, a.input(trans), x.of_length(cols), y.of_length(rows), {}});
  }
  r.run([=](Arrays& the) {
    gemv(alpha, with_trans(trans, the.matrix(a, m, n)), the.vector(x, trans == 'N' ? n : m), beta, output(the),
         the.plan("gemv"));
  });
}

template <bool Hermitian>
void symmetric_times_vector(const Routine& r, Uplo uplo, Size n, Number alpha, In a, VectorIn x, Number beta,
                            VectorOut y) {
  if (r.rejects({a.holds(n)}) || n == 0) return;
  const auto output = [=](Arrays& the) { return the.vector(y, n); };
  if (alpha.is(0)) return r.scale_output(beta, output);
  if (const Direct cpu = r.direct(n, Hermitian ? "hemv" : "symv")) {
    return cpu(&FLAG_Backend::symv,
               {r.datatype(), Hermitian, uplo_of(uplo), n, alpha, beta, a.input(), x.of_length(n), y.of_length(n), {}});
  }
  r.run([=](Arrays& the) {
    (Hermitian ? hemv : symv)(alpha, with_uplo(uplo, the.matrix(a, n, n)), the.vector(x, n), beta, output(the),
                              the.plan(Hermitian ? "hemv" : "symv"), {});
  });
}

template <Action What>
void triangle_on_vector(const Routine& r, Uplo uplo, Trans trans, Diag diag, Size n, In a, VectorOut x) {
  if (r.rejects({a.holds(n)}) || n == 0) return;
  const Triangle triangle{r.type(), uplo, diag, n, a};
  const auto usual = [=] {
    if (const Direct cpu = r.direct(1)) {
      // The equation is transposed, since a row may have any step.
      FLAG_Triangular_args args = triangle.acting_on('R', trans == 'N' ? 'T' : 'N', 1, n, 1, {x.first(n), x.step});
      if (trans == 'C') args.a.trans = FLAG_CONJ_NO_TRANSPOSE;
      return cpu(What == Action::solve ? &FLAG_Backend::trsm : &FLAG_Backend::trmm, args);
    }
    r.run([=](Arrays& the) {
      const View A = with_trans(trans, with_diag(diag, with_uplo(uplo, the.matrix(a, n, n))));
      (What == Action::solve ? trsv : trmv)(A, the.vector(x, n), {});
    });
  };
  if (trans != 'N') return usual();
  triangle.act_skipping_zeros(What, x, std::cref(usual));
}

// LAPACK passes the reciprocal of a pivot as an update's alpha, and relies on alpha being applied to a vector first,
// because the product of the two vectors alone may overflow. That costs a copy, so it is skipped for an alpha near 1.
bool scales_first(const Number& alpha) {
  const double size = std::abs(alpha.value);
  return size > 0 && std::isfinite(size) && std::abs(std::ilogb(size)) > 8;
}

template <bool Conjugates>
void rank_1(const Routine& r, Size m, Size n, Number alpha, VectorIn x, VectorIn y, Out a) {
  if (r.rejects({a.holds(m)}) || m == 0 || n == 0 || alpha.is(0)) return;
  if (const Direct cpu = r.direct(1)) {
    return cpu(&FLAG_Backend::gemm,
               {r.datatype(), m, n, 1, alpha, Number(1), x.column(m), y.row(n, Conjugates), a, {}});
  }
  r.run([=](Arrays& the) {
    const View column = the.vector(x, m), A = the.matrix(a, m, n);
    const View row = Conjugates ? conjugate(the.vector(y, n)) : the.vector(y, n);
    scales_first(alpha) ? ger(1, column, the.scaled(alpha, row), A) : ger(alpha, column, row, A);
  });
}

void hermitian_rank_1(const Routine& r, Uplo uplo, Size n, RealIf<true> given, VectorIn x, Out a) {
  if (r.rejects({a.holds(n)})) return;
  const double alpha = given.value.real();
  if (n == 0 || alpha == 0) return;
  if (const Direct cpu = r.direct(1)) {
    return cpu(&FLAG_Backend::rank_k, {r.datatype(), true, uplo_of(uplo), n, 1, given, Number(1), x.column(n), a, {}});
  }
  r.run([=](Arrays& the) {
    const View u = the.vector(x, n), A = with_uplo(uplo, the.matrix(a, n, n));
    if (!scales_first(alpha)) return her(alpha, u, A);
    const double root = std::ldexp(1, std::ilogb(alpha) / 2);
    her(alpha / root / root, the.scaled(root, u), A);
  });
}

void hermitian_rank_2(const Routine& r, Uplo uplo, Size n, Number alpha, VectorIn x, VectorIn y, Out a) {
  if (r.rejects({a.holds(n)}) || n == 0 || alpha.is(0)) return;
  if (const Direct cpu = r.direct(1)) {
    return cpu(&FLAG_Backend::rank_2k,
               {{r.datatype(), true, uplo_of(uplo), n, 1, alpha, Number(1), x.column(n), a, {}}, y.column(n)});
  }
  r.run([=](Arrays& the) {
    const View u = the.vector(x, n), v = the.vector(y, n), A = with_uplo(uplo, the.matrix(a, n, n));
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
