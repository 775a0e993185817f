// These routines on vectors are the level-3 ones with a dimension of 1. Back ends pick their kernels by shape.
#include "checks.hpp"

namespace flag {

using algorithms::as_column;

void ger(const Scalar& alpha, const View& x, const View& y, const View& A, Site site) {
  site = site.in("ger", "xyA");
  gemm(alpha, as_column(x, "x", site), transpose(as_column(y, "y", site)), 1, A, {}, site);
}

void her(const Scalar& alpha, const View& x, const View& A, Site site) {
  site = site.in("her", "xA");
  herk(alpha, as_column(x, "x", site), 1, A, {}, site);
}

void syr(const Scalar& alpha, const View& x, const View& A, Site site) {
  site = site.in("syr", "xA");
  syrk(alpha, as_column(x, "x", site), 1, A, {}, site);
}

void her2(const Scalar& alpha, const View& x, const View& y, const View& A, Site site) {
  site = site.in("her2", "xyA");
  her2k(alpha, as_column(x, "x", site), as_column(y, "y", site), 1, A, {}, site);
}

void syr2(const Scalar& alpha, const View& x, const View& y, const View& A, Site site) {
  site = site.in("syr2", "xyA");
  syr2k(alpha, as_column(x, "x", site), as_column(y, "y", site), 1, A, {}, site);
}

void trsv(const View& A, const View& x, Site site) {
  site = site.in("trsv", "Ax");
  trsm(left, 1, A, as_column(x, "x", site), {}, site);
}

void trmv(const View& A, const View& x, Site site) {
  site = site.in("trmv", "Ax");
  trmm(left, 1, A, as_column(x, "x", site), {}, site);
}

void dots(const Scalar& alpha, const View& x, const View& y, const Scalar& beta, const View& rho, Site site) {
  site = site.in("dots", "xyr");
  gemm(alpha, transpose(as_column(x, "x", site)), as_column(y, "y", site), beta, core::whole(rho), {}, site);
}

}  // namespace flag
