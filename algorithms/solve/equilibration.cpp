#include "equilibration.hpp"

#include <algorithm>

namespace flag::algorithms {
namespace {

// Calls `use` with V's real numbers by columns, on the host. A complex element gives two.
auto with_elements(const View& V, const Site& site, const auto& use) {
  const auto as = [&]<class Real>(Real) {
    std::vector<Real> elements(V.length() * V.width() * (is_complex(V.type()) ? 2 : 1));
    download(V, elements.data(), V.length(), site);
    return use(elements);
  };
  return is_single(V.type()) ? as(0.0F) : as(0.0);
}

// Calls visit(i, j, x) for each of those numbers.
void for_each_part(const View& V, auto& elements, const auto& visit) {
  const Dim parts = is_complex(V.type()) ? 2 : 1;
  auto next = elements.begin();
  for (Dim j = 0; j < V.width(); ++j) {
    for (Dim k = 0; k < parts * V.length(); ++k) visit(k / parts, j, *next++);
  }
}

// Multiplies each row of S by a power of two near the reciprocal of a root of its size. One that has overflowed counts
// as the largest number.
Exponents scale_rows(const View& S, const Matrix& sizes, int root, const Site& site) {
  Exponents exponents;
  with_elements(sizes, site, [&]<class Real>(std::vector<Real>& elements) {
    constexpr int limit = 1 - std::numeric_limits<Real>::min_exponent;
    for (Real& size : elements) {
      exponents.push_back(size == 0 ? 0 : -std::clamp(std::ilogb(size), -limit, limit) / root);
      size = std::ldexp(Real{1}, exponents.back());
    }
    upload(elements.data(), sizes.length(), sizes, site);
  });
  apply_diagonal(left, sizes, S, site);
  return exponents;
}

Matrix copied_diagonal(const View& A, const Site& site) {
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

// A square matrix reaches QR only after scaling the rows first has failed, so then the columns go first. Scaling a row
// of a least-squares problem would change its solution.
Equilibrated equilibrate(const View& A, SolveMethod method, const Site& site) {
  const auto scale = [&](const View& M) {
    if (method == SolveMethod::cholesky) return scale_rows(M, magnitudes(copied_diagonal(A, site), site), 2, site);
    return scale_rows(M, absolute_product(M, ones(A, M.width(), site), site), 1, site);
  };
  Equilibrated result{copy_of(A, site), Exponents(A.length()), {}};
  if (method < SolveMethod::qr) result.rows = scale(result.S);
  result.columns = scale(transpose(result.S));
  if (method == SolveMethod::qr) result.rows = scale(result.S);
  return result;
}

Exponents column_exponents(const View& V, const Exponents& rows, const Site& site) {
  constexpr int none = std::numeric_limits<int>::min(), not_finite = 1 << 20;
  Exponents largest(V.width(), none);
  with_elements(V, site, [&](const auto& elements) {
    for_each_part(V, elements, [&](Dim i, Dim j, auto x) {
      if (x != 0) largest[j] = std::max(largest[j], std::isfinite(x) ? std::ilogb(x) + rows[i] : not_finite);
    });
  });
  std::ranges::replace(largest, none, 0);
  return largest;
}

void rescale(const View& V, const Exponents& rows, const Exponents& columns, const Site& site) {
  with_elements(V, site, [&](auto& elements) {
    for_each_part(V, elements, [&](Dim i, Dim j, auto& x) { x = std::ldexp(x, rows[i] - columns[j]); });
    upload(elements.data(), V.length(), V, site);
  });
}

double relative_spacing(Type type, int exponent) {
  const int min_exponent = std::ilogb(core::min_normal(type)) + 1, digits = -std::ilogb(epsilon(type));
  return std::ldexp(0.5, std::clamp(min_exponent - digits - exponent, -digits, 1));
}

bool is_upper_triangular(const View& A, const Site& site) {
  // The first column settles it for most matrices.
  const View below = A.block(1, 0, A.length() - 1, A.width() - 1);
  return below.empty() || (max_abs(left_of(below, 1), site) == 0 && max_abs(lower(below), site) == 0);
}

bool may_be_positive_definite(const View& A, const Site& site) {
  const Matrix diagonal = ones(A, A.length(), site);
  real_part(copied_diagonal(A, site), diagonal, site);
  if (!is_positive(diagonal, site)) return false;

  const Matrix skew = copy_of(A, site), x = ones(A, A.length(), site);
  axpy(-1, adjoint(A), skew, site);
  const Matrix excess = min_normal_numbers(x.type(), A.length(), 1, A.device(), site);
  axpy(1000 * epsilon(A.type()), absolute_product(A, x, site), excess, site);
  axpy(-1, absolute_product(skew, x, site), excess, site);
  return is_positive(excess, site);
}

Dim first_zero_on_diagonal(const View& A, const Site& site) {
  return with_elements(magnitudes(copied_diagonal(A, site), site), site, [](const auto& elements) -> Dim {
    const auto zero = std::ranges::find(elements, 0);
    return zero == elements.end() ? 0 : zero - elements.begin() + 1;
  });
}

}  // namespace flag::algorithms
