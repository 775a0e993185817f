// The level-3 BLAS.
#include "compat/lapack/export.hpp"
#include "compat/lapack/host_triangle.hpp"

namespace flag::fortran {
namespace {

// op(A), which is m x n.
View operand(Arrays& the, char trans, const void* a, int m, int n, int ld) {
  return with_trans(trans, trans == 'N' ? the.matrix(a, m, n, ld) : the.matrix(a, n, m, ld));
}

bool holds_operand(int ld, char trans, int m, int n) { return holds(ld, trans == 'N' ? m : n); }

// The length of the sums. With an alpha of 0 the inputs are not referenced, just as if they were empty.
int terms(const Scalar& alpha, int k) { return alpha.is(0) ? 0 : k; }

void general_product(const Routine& r, char transa, char transb, int m, int n, int k, Number alpha, const void* a,
                     int lda, const void* b, int ldb, Number beta, void* c, int ldc) {
  if (r.rejects({{1, one_of(transa, "NTC")},
                 {2, one_of(transb, "NTC")},
                 {3, m >= 0},
                 {4, n >= 0},
                 {5, k >= 0},
                 {8, holds_operand(lda, transa, m, k)},
                 {10, holds_operand(ldb, transb, k, n)},
                 {13, holds(ldc, m)}}))
    return;
  k = terms(r.scalar(alpha), k);
  if (m == 0 || n == 0 || (k == 0 && r.scalar(beta).is(1))) return;
  r.run([&](Arrays& the) {
    gemm(r.scalar(alpha), operand(the, transa, a, m, k, lda), operand(the, transb, b, k, n, ldb), r.scalar(beta),
         the.matrix(c, m, n, ldc), r.plan("gemm"));
  });
}

template <bool Hermitian>
void symmetric_product(const Routine& r, char side, char uplo, int m, int n, Number alpha, const void* a, int lda,
                       const void* b, int ldb, Number beta, void* c, int ldc) {
  const int order = side == 'L' ? m : n;
  if (r.rejects({{1, one_of(side, "LR")},
                 {2, one_of(uplo, "LU")},
                 {3, m >= 0},
                 {4, n >= 0},
                 {7, holds(lda, order)},
                 {9, holds(ldb, m)},
                 {12, holds(ldc, m)}}))
    return;
  if (m == 0 || n == 0) return;
  const auto output = [&](Arrays& the) { return the.matrix(c, m, n, ldc); };
  if (r.scalar(alpha).is(0)) return r.scale_output(r.scalar(beta), output);
  r.run([&](Arrays& the) {
    (Hermitian ? hemm : symm)(side_of(side), r.scalar(alpha), with_uplo(uplo, the.matrix(a, order, order, lda)),
                              the.matrix(b, m, n, ldb), r.scalar(beta), output(the),
                              r.plan(Hermitian ? "hemm" : "symm"), {});
  });
}

bool suits_update(const Routine& r, char trans, bool hermitian) {
  return one_of(trans, !r.is_complex() ? "NTC" : hermitian ? "NC" : "NT");
}

template <bool Hermitian>
void rank_k(const Routine& r, char uplo, char trans, int n, int k, Number alpha, const void* a, int lda, Number beta,
            void* c, int ldc) {
  if (r.rejects({{1, one_of(uplo, "LU")},
                 {2, suits_update(r, trans, Hermitian)},
                 {3, n >= 0},
                 {4, k >= 0},
                 {7, holds_operand(lda, trans, n, k)},
                 {10, holds(ldc, n)}}))
    return;
  const auto scalar = [&](Number number) { return Hermitian ? r.real_scalar(number) : r.scalar(number); };
  k = terms(scalar(alpha), k);
  if (n == 0 || (k == 0 && scalar(beta).is(1))) return;
  r.run([&](Arrays& the) {
    (Hermitian ? herk : syrk)(scalar(alpha), operand(the, trans, a, n, k, lda), scalar(beta),
                              with_uplo(uplo, the.matrix(c, n, n, ldc)), r.plan(Hermitian ? "herk" : "syrk"), {});
  });
}

template <bool Hermitian>
void rank_2k(const Routine& r, char uplo, char trans, int n, int k, Number alpha, const void* a, int lda, const void* b,
             int ldb, Number beta, void* c, int ldc) {
  if (r.rejects({{1, one_of(uplo, "LU")},
                 {2, suits_update(r, trans, Hermitian)},
                 {3, n >= 0},
                 {4, k >= 0},
                 {7, holds_operand(lda, trans, n, k)},
                 {9, holds_operand(ldb, trans, n, k)},
                 {12, holds(ldc, n)}}))
    return;
  const Scalar kept = Hermitian ? r.real_scalar(beta) : r.scalar(beta);
  k = terms(r.scalar(alpha), k);
  if (n == 0 || (k == 0 && kept.is(1))) return;
  r.run([&](Arrays& the) {
    (Hermitian ? her2k : syr2k)(r.scalar(alpha), operand(the, trans, a, n, k, lda), operand(the, trans, b, n, k, ldb),
                                kept, with_uplo(uplo, the.matrix(c, n, n, ldc)), r.plan(Hermitian ? "her2k" : "syr2k"),
                                {});
  });
}

template <bool Solves>
void triangular(const Routine& r, char side, char uplo, char trans, char diag, int m, int n, Number alpha,
                const void* a, int lda, void* b, int ldb) {
  const int order = side == 'L' ? m : n;
  if (r.rejects({{1, one_of(side, "LR")},
                 {2, one_of(uplo, "LU")},
                 {3, one_of(trans, "NTC")},
                 {4, one_of(diag, "NU")},
                 {5, m >= 0},
                 {6, n >= 0},
                 {9, holds(lda, order)},
                 {11, holds(ldb, m)}}))
    return;
  if (m == 0 || n == 0) return;
  const auto output = [&](Arrays& the) { return the.matrix(b, m, n, ldb); };
  if (r.scalar(alpha).is(0)) return r.scale_output(0, output);
  const Triangle triangle{r.type(), uplo, diag, order, a, lda};
  if (Solves && side == 'L' && trans == 'N' && triangle.first_zero_on_diagonal()) {
    return triangle.solve_skipping_zeros(r.scalar(alpha), b, n, ldb);
  }
  r.run([&](Arrays& the) {
    const View A = with_trans(trans, with_diag(diag, with_uplo(uplo, the.matrix(a, order, order, lda))));
    (Solves ? trsm : trmm)(side_of(side), r.scalar(alpha), A, output(the), r.plan(Solves ? "trsm" : "trmm"), {});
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
