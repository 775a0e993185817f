// The level-3 BLAS.
#include "compat/lapack/export.hpp"
#include "compat/lapack/host_triangle.hpp"

namespace flag::fortran {
namespace {

// op(A), which is m x n.
View operand(Arrays& the, char trans, In a, int m, int n) {
  return with_trans(trans, trans == 'N' ? the.matrix(a, m, n) : the.matrix(a, n, m));
}

Check holds_operand(In a, char trans, int m, int n) { return a.holds(trans == 'N' ? m : n); }

// The length of the sums. With an alpha of 0 the inputs are not referenced, just as if they were empty.
int terms(const Number& alpha, int k) { return alpha.is(0) ? 0 : k; }

void general_product(const Routine& r, Trans transa, Trans transb, Size m, Size n, Size k, Number alpha, In a, In b,
                     Number beta, Out c) {
  if (r.rejects({holds_operand(a, transa, m, k), holds_operand(b, transb, k, n), c.holds(m)})) return;
  k.value = terms(alpha, k);
  if (m == 0 || n == 0 || (k == 0 && beta.is(1))) return;
  if (const Direct cpu = r.direct(std::min<int>({m, n, k}), "gemm")) {
    return cpu(&FLAG_Backend::gemm, {r.datatype(), m, n, k, alpha, beta, a.input(transa), b.input(transb), c, {}});
  }
  r.run([=](Arrays& the) {
    gemm(alpha, operand(the, transa, a, m, k), operand(the, transb, b, k, n), beta, the.matrix(c, m, n),
         the.plan("gemm"));
  });
}

template <bool Hermitian>
void symmetric_product(const Routine& r, LeftOrRight side, Uplo uplo, Size m, Size n, Number alpha, In a, In b,
                       Number beta, Out c) {
  const int order = side == 'L' ? m : n;
  if (r.rejects({a.holds(order), b.holds(m), c.holds(m)}) || m == 0 || n == 0) return;
  const auto output = [=](Arrays& the) { return the.matrix(c, m, n); };
  if (alpha.is(0)) return r.scale_output(beta, output);
  if (const Direct cpu = r.direct(std::min(m, n), Hermitian ? "hemm" : "symm")) {
    return cpu(&FLAG_Backend::symm, {r.datatype(), Hermitian, side == 'L' ? FLAG_LEFT : FLAG_RIGHT, uplo_of(uplo), m, n,
                                     alpha, beta, a.input(), b.input(), c});
  }
  r.run([=](Arrays& the) {
    (Hermitian ? hemm : symm)(side_of(side), alpha, with_uplo(uplo, the.matrix(a, order, order)), the.matrix(b, m, n),
                              beta, output(the), the.plan(Hermitian ? "hemm" : "symm"), {});
  });
}

// A complex update allows only the kind of transposition that keeps its symmetry. This is its second argument.
Check suits_update(const Routine& r, char trans, bool hermitian) {
  return {2, !flag::is_complex(r.type()) || trans != (hermitian ? 'T' : 'C')};
}

template <bool Hermitian>
void rank_k(const Routine& r, Uplo uplo, Trans trans, Size n, Size k, RealIf<Hermitian> alpha, In a,
            RealIf<Hermitian> beta, Out c) {
  if (r.rejects({suits_update(r, trans, Hermitian), holds_operand(a, trans, n, k), c.holds(n)})) return;
  k.value = terms(alpha, k);
  if (n == 0 || (k == 0 && beta.is(1))) return;
  if (const Direct cpu = r.direct(std::min(n, k), Hermitian ? "herk" : "syrk")) {
    return cpu(&FLAG_Backend::rank_k,
               {r.datatype(), Hermitian, uplo_of(uplo), n, k, alpha, beta, a.input(trans), c, {}});
  }
  r.run([=](Arrays& the) {
    (Hermitian ? herk : syrk)(alpha, operand(the, trans, a, n, k), beta, with_uplo(uplo, the.matrix(c, n, n)),
                              the.plan(Hermitian ? "herk" : "syrk"), {});
  });
}

template <bool Hermitian>
void rank_2k(const Routine& r, Uplo uplo, Trans trans, Size n, Size k, Number alpha, In a, In b, RealIf<Hermitian> beta,
             Out c) {
  if (r.rejects({suits_update(r, trans, Hermitian), holds_operand(a, trans, n, k), holds_operand(b, trans, n, k),
                 c.holds(n)}))
    return;
  k.value = terms(alpha, k);
  if (n == 0 || (k == 0 && beta.is(1))) return;
  if (const Direct cpu = r.direct(std::min(n, k), Hermitian ? "her2k" : "syr2k")) {
    return cpu(&FLAG_Backend::rank_2k,
               {{r.datatype(), Hermitian, uplo_of(uplo), n, k, alpha, beta, a.input(trans), c, {}}, b.input(trans)});
  }
  r.run([=](Arrays& the) {
    (Hermitian ? her2k : syr2k)(alpha, operand(the, trans, a, n, k), operand(the, trans, b, n, k), beta,
                                with_uplo(uplo, the.matrix(c, n, n)), the.plan(Hermitian ? "her2k" : "syr2k"), {});
  });
}

template <bool Solves>
void triangular(const Routine& r, LeftOrRight side, Uplo uplo, Trans trans, Diag diag, Size m, Size n, Number alpha,
                In a, Out b) {
  const int order = side == 'L' ? m : n;
  if (r.rejects({a.holds(order), b.holds(m)}) || m == 0 || n == 0) return;
  const auto output = [=](Arrays& the) { return the.matrix(b, m, n); };
  if (alpha.is(0)) return r.scale_output(Number(0), output);
  const Triangle triangle{r.type(), uplo, diag, order, a};
  if (Solves && side == 'L' && trans == 'N' && triangle.first_zero_on_diagonal()) {
    return triangle.solve_skipping_zeros(alpha, b, n);
  }
  if (const Direct cpu = r.direct(std::min(m, n), Solves ? "trsm" : "trmm")) {
    return cpu(Solves ? &FLAG_Backend::trsm : &FLAG_Backend::trmm, triangle.acting_on(side, trans, m, n, alpha, b));
  }
  r.run([=](Arrays& the) {
    const View A = with_trans(trans, with_diag(diag, with_uplo(uplo, the.matrix(a, order, order))));
    (Solves ? trsm : trmm)(side_of(side), alpha, A, output(the), the.plan(Solves ? "trsm" : "trmm"), {});
  });
}

}  // namespace

FLAG_EXPORT_ALL(gemm, 13, general_product)
FLAG_EXPORT_ALL(symm, 12, symmetric_product<false>)
FLAG_EXPORT_COMPLEX(hemm, 12, symmetric_product<true>)
FLAG_EXPORT_ALL(syrk, 10, rank_k<false>)
FLAG_EXPORT_COMPLEX(herk, 10, rank_k<true>)
FLAG_EXPORT_ALL(syr2k, 12, rank_2k<false>)
FLAG_EXPORT_COMPLEX(her2k, 12, rank_2k<true>)
FLAG_EXPORT_ALL(trmm, 11, triangular<false>)
FLAG_EXPORT_ALL(trsm, 11, triangular<true>)

}  // namespace flag::fortran
