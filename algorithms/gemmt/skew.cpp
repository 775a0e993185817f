// The skew-symmetric updates. A Bᵀ − B Aᵀ is the one product [A, B] [B, −A]ᵀ, which passes over C just once.
#include "../common/checks.hpp"

namespace flag {

using namespace algorithms;

void skr2k(const Scalar& alpha, const View& A, const View& B, const Scalar& beta, const View& C, const Plan& plan,
           Site site) {
  site = site.in("skr2k", "ABC");
  const auto name = [&](int operand) { return std::string(1, site.operands[operand]); };
  A.require_alive(name(0), site);
  const Dim n = A.length(), k = A.width();
  if (B.length() != n || B.width() != k) reject_shape(name(1), B, "be " + shape(A) + ", as " + name(0) + " is", site);
  if (C.length() != n || C.width() != n) {
    reject_shape(name(2), C, "be square, and have the " + std::to_string(n) + " rows of " + name(0), site);
  }
  B.require_alive(name(1), site);
  if (B.type() != A.type()) {
    throw Error(
        FLAG_ERROR_TYPE, site,
        "mixed types: " + name(0) + " is " + name_of(A.type()) + ", and " + name(1) + " is " + name_of(B.type()));
  }
  require_whole(site.operands[0], A, site);
  require_whole(site.operands[1], B, site);

  // Both factors are parts of [A, B, −A].
  const Matrix W(A.type(), n, 3 * k, A.device(), site);
  const auto [first, rest] = partition(columns(W), k);
  const auto [second, third] = partition(columns(rest), k);
  copy(core::whole(A), first, site);
  copy(core::whole(B), second, site);
  copy(first, third, site);
  scal(-1, third, site);

  // Without its diagonal, a triangle of order n is one of order n − 1 that lies next to the diagonal.
  const Dim order = std::max<Dim>(n - 1, 0), i = C.is(View::lower) ? n - order : 0, j = n - order - i;
  gemmt(alpha, W.block(i, 0, order, 2 * k), transpose(rest.block(j, 0, order, 2 * k)), beta,
        C.block(i, j, order, order).with(C.object().flags & View::triangle, View::structure), plan, site);
}

void skr2(const Scalar& alpha, const View& x, const View& y, const View& A, Site site) {
  site = site.in("skr2", "xyA");
  skr2k(alpha, as_column(x, "x", site), as_column(y, "y", site), 1, A, {}, site);
}

}  // namespace flag
