#include "equilibration.hpp"

#include <algorithm>

namespace flag::algorithms {
namespace {

// Calls `use` with the elements of a real column, on the host.
auto with_elements(const View& x, const Site& site, const auto& use) {
  const auto as = [&]<class Real>(Real) {
    std::vector<Real> elements(x.length());
    download(x, elements.data(), x.length(), site);
    return use(elements);
  };
  return is_single(x.type()) ? as(0.0F) : as(0.0);
}

// Each size becomes a power of two near its root's reciprocal. One that has overflowed counts as the largest number.
Matrix scale_factors(Matrix sizes, int root, const Site& site) {
  with_elements(sizes, site, [&]<class Real>(std::vector<Real>& elements) {
    constexpr int max_exponent = 1 - std::numeric_limits<Real>::min_exponent;
    for (Real& size : elements) {
      const int exponent = size == 0 ? 0 : std::clamp(std::ilogb(size), -max_exponent, max_exponent);
      size = std::ldexp(Real{1}, -exponent / root);
    }
    upload(elements.data(), sizes.length(), sizes, site);
  });
  return sizes;
}

Matrix diagonal_of(const View& A, const Site& site) {
  Matrix d(A.type(), min_dim(A), 1, A.device(), site);
  copy_diagonal(A, d, site);
  return d;
}

Matrix ones(const View& A, Dim count, const Site& site) {
  return constant(1, real_type(A.type()), count, 1, A.device(), site);
}

bool is_positive(const View& x, const Site& site) {
  return with_elements(x, site, [](const auto& elements) { return std::ranges::min(elements) > 0; });
}

}  // namespace

Equilibrated equilibrate(const View& A, Scaling scaling, const Site& site) {
  Equilibrated result{copy_of(A, site), ones(A, A.length(), site), ones(A, A.width(), site)};
  const auto scale_rows = [&](const View& S) {
    Matrix factors = scale_factors(absolute_product(S, ones(A, S.width(), site), site), 1, site);
    apply_diagonal(left, factors, S, site);
    return factors;
  };
  if (scaling == Scaling::symmetric) {
    result.rows = scale_factors(magnitudes(diagonal_of(A, site), site), 2, site);
    copy(result.rows, result.columns, site);
    apply_diagonal(left, result.rows, result.S, site);
    apply_diagonal(right, result.columns, result.S, site);
    return result;
  }
  if (scaling == Scaling::rows_then_columns) result.rows = scale_rows(result.S);
  result.columns = scale_rows(transpose(result.S));
  if (scaling == Scaling::columns_then_rows) result.rows = scale_rows(result.S);
  return result;
}

bool is_upper_triangular(const View& A, const Site& site) {
  // The first column settles it for most matrices.
  const View below = A.block(1, 0, A.length() - 1, A.width() - 1);
  return below.empty() || (max_abs(left_of(below, 1), site) == 0 && max_abs(lower(below), site) == 0);
}

bool may_be_positive_definite(const View& A, const Site& site) {
  const Matrix diagonal = ones(A, A.length(), site);
  real_part(diagonal_of(A, site), diagonal, site);
  if (!is_positive(diagonal, site)) return false;

  const Matrix skew = copy_of(A, site), x = ones(A, A.length(), site);
  axpy(-1, adjoint(A), skew, site);
  const Matrix excess = least_normal_numbers(x.type(), A.length(), 1, A.device(), site);
  axpy(1000 * epsilon(A.type()), absolute_product(A, x, site), excess, site);
  axpy(-1, absolute_product(skew, x, site), excess, site);
  return is_positive(excess, site);
}

Dim first_zero_on_diagonal(const View& A, const Site& site) {
  return with_elements(magnitudes(diagonal_of(A, site), site), site, [](const auto& elements) -> Dim {
    const auto zero = std::ranges::find(elements, 0);
    return zero == elements.end() ? 0 : zero - elements.begin() + 1;
  });
}

}  // namespace flag::algorithms
