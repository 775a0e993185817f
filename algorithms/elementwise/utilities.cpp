// Utilities that are a few calls on a workspace. The caller's output is written last, so misuse leaves it as it was.
#include "../common/panel.hpp"

namespace flag {
namespace {

using algorithms::require_whole, algorithms::reject_shape;

constexpr Dim max_workspace = Dim{1} << 20U;

// A site whose messages give the operands of an inner call these names.
Site naming(const char* operands, Site site) {
  site.operands = operands;
  return site;
}

// C := W + beta C, at the cost of W.
void add_to(const View& W, const Scalar& beta, const View& C, const Site& site) {
  axpy(beta, C, W, site);
  copy(W, C, site);
}

template <auto InPlace>
void add_triangular(Side side, const Scalar& alpha, const View& A, const View& B, const Scalar& beta, const View& C,
                    const Site& site) {
  const Matrix W = copy_of(B, site);
  InPlace(side, alpha, A, W, {}, naming("AB", site));
  add_to(W, beta, C, naming("CB", site));
}

template <auto InPlace>
void add_triangular(const Scalar& alpha, const View& A, const View& x, const Scalar& beta, const View& y,
                    const Site& site) {
  const Matrix w = copy_of(x, site);
  InPlace(A, w, naming("Ax", site));
  scal(alpha, w, naming("x", site));
  add_to(w, beta, y, naming("yx", site));
}

}  // namespace

void axpby(const Scalar& alpha, const View& A, const Scalar& beta, const View& B, Site site) {
  site = site.in("axpby");
  const Matrix W = copy_of(A, site);
  scal(alpha, W, naming("A", site));
  add_to(W, beta, B, naming("BA", site));
}

void transpose_in_place(const View& A, Site site) {
  site = site.in("transpose_in_place");
  A.require_alive("A", site);
  const Dim n = A.length(), half = n / 2;
  if (A.width() != n) reject_shape("A", A, "be square", site);
  require_whole('A', A, site);
  if (n * n <= max_workspace) return copy(copy_of(transpose(A), site), A, site);
  transpose_in_place(A.block(0, 0, half, half), site);
  swap_elements(A.block(half, 0, n - half, half), transpose(A.block(0, half, half, n - half)), site);
  transpose_in_place(A.block(half, half, n - half, n - half), site);
}

// The reflectors in V multiply to I − V T⁻¹ Vᴴ, where T is the upper triangle of Vᴴ V with half its diagonal.
void randomize_unitary(const View& Q, std::uint64_t seed, Site site) {
  site = site.in("randomize_unitary");
  require_whole('Q', Q, site);
  const View tall = general(Q.length() < Q.width() ? transpose(Q) : Q);
  const Dim n = tall.width();
  const Matrix V(Q.type(site), tall.length(), n, Q.device(), site), T(Q.type(), n, n, Q.device(), site);
  randomize(V, Structure::triangular, seed, site);
  triangularize(lower(V), site);
  scale_diagonal(0.5, V, site);
  herk(1, adjoint(V), 0, upper(T), {}, site);
  scale_diagonal(0.5, T, site);
  const Matrix W = copy_of(adjoint(V.block(0, 0, n, n)), site);
  trsm(left, 1, upper(T), W, {}, site);
  gemm(-1, V, W, 0, tall, {}, site);
  shift_diagonal(1, tall, site);
}

void dot2s(const Scalar& alpha, const View& x, const View& y, const Scalar& beta, const View& rho, Site site) {
  site = site.in("dot2s");
  const Matrix sum(x.type(site), 1, 1, x.device(), site);
  dots(alpha, x, y, 0, sum, site);
  dots(conjugate(alpha), y, x, 1, sum, site);
  add_to(sum, beta, rho, naming("rx", site));
}

void dot2cs(const Scalar& alpha, const View& x, const View& y, const Scalar& beta, const View& rho, Site site) {
  site = site.in("dot2cs");
  const Matrix sum(x.type(site), 1, 1, x.device(), site);
  dots(alpha, conjugate(x), y, 0, sum, site);
  make_diagonal_real(sum, site);
  scal(2, sum, site);
  add_to(sum, beta, rho, naming("rx", site));
}

void trmvsx(const Scalar& alpha, const View& A, const View& x, const Scalar& beta, const View& y, Site site) {
  add_triangular<trmv>(alpha, A, x, beta, y, site.in("trmvsx"));
}

void trsvsx(const Scalar& alpha, const View& A, const View& x, const Scalar& beta, const View& y, Site site) {
  add_triangular<trsv>(alpha, A, x, beta, y, site.in("trsvsx"));
}

void trmmsx(Side side, const Scalar& alpha, const View& A, const View& B, const Scalar& beta, const View& C,
            Site site) {
  add_triangular<trmm>(side, alpha, A, B, beta, C, site.in("trmmsx"));
}

void trsmsx(Side side, const Scalar& alpha, const View& A, const View& B, const Scalar& beta, const View& C,
            Site site) {
  add_triangular<trsm>(side, alpha, A, B, beta, C, site.in("trsmsx"));
}

}  // namespace flag
