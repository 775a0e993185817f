// A matrix with given singular values is U diag(values) Vᴴ, for random U and V with orthonormal columns.
#include <flamegpu/api/test_matrices.hpp>

#include "checks.hpp"

#include <cmath>

namespace flag {
namespace {

// randomize_unitary would leave a tall matrix's weight in its top rows.
Matrix random_basis(Type type, Dim m, Dim n, std::uint64_t seed) {
  const Matrix A(type, m, n, Device("cpu")), T = triangles_for(A);
  Matrix Q(type, m, n, A.device());
  randomize(A, Structure::general, seed);
  qr(A, T);
  form_q(A, T, Q);
  return Q;
}

// Overwrites A with the triangular factor of its QR or LQ factorization, which has the same singular values.
void reduce_to_triangle(const View& A, bool to_upper) {
  const View R = to_upper ? A : transpose(A);
  const Matrix F = copy_of(R);
  qr(F, triangles_for(F));
  set(0, R);
  copy(F, upper(R));
}

void check_spectrum(const View& A, Structure structure, std::span<const double> values, const Site& site) {
  const auto require = [&](bool holds, const std::string& need) {
    if (!holds) throw Error(FLAG_ERROR_ARGUMENT, site, need);
  };
  if (A.type(site) >= Type::int32) throw Error(FLAG_ERROR_TYPE, site, "A must have a floating-point type");
  if (structure != Structure::general && A.length() != A.width()) algorithms::reject_shape("A", A, "be square", site);
  require(!A.is(View::unit), "a unit diagonal would change the spectrum");
  require(std::ssize(values) <= std::min(A.length(), A.width()),
          "A is " + algorithms::shape(A) + ", and cannot have " + std::to_string(values.size()) + " values");
  for (const double value : values) {
    require(std::isfinite(value), "the values must be finite");
    require(value >= 0 || structure == Structure::hermitian, "only a Hermitian matrix can have a negative value");
  }
}

// A Hermitian matrix gets eigenvalues of both signs.
void with_singular_values(const View& A, Structure structure, std::vector<double> values, std::uint64_t seed,
                          const Site& site) {
  for (std::size_t k = 1; structure == Structure::hermitian && k < values.size(); k += 2) values[k] = -values[k];
  randomize_with_spectrum(A, structure, values, seed, site);
}

}  // namespace

std::vector<double> decaying_values(Dim count, double condition, Decay decay, Site site) {
  site = site.in("decaying_values");
  if (count < 0) throw Error(FLAG_ERROR_ARGUMENT, site, "the count must not be negative");
  if (!std::isfinite(condition) || condition < 1) {
    throw Error(FLAG_ERROR_ARGUMENT, site, "a condition number must be finite and at least 1");
  }
  std::vector<double> values(count, 1);
  for (Dim k = 1; k < count; ++k) {
    const double way = static_cast<double>(k) / static_cast<double>(count - 1);
    switch (decay) {
      case Decay::geometric: values[k] = std::pow(condition, -way); break;
      case Decay::arithmetic: values[k] = 1 - way + way / condition; break;
      case Decay::one_small: values[k] = k < count - 1 ? 1 : 1 / condition; break;
      case Decay::one_large: values[k] = 1 / condition;
    }
  }
  return values;
}

void randomize_with_spectrum(const View& A, Structure structure, std::span<const double> values, std::uint64_t seed,
                             Site site) {
  site = site.in("randomize_with_spectrum");
  A.require_alive("A", site);
  check_spectrum(A, structure, values, site);
  // The work is in double, so that a matrix of floats has only the error of its own rounding.
  const Type type = is_complex(A.type()) ? Type::complex128 : Type::float64;
  const Device cpu("cpu");
  const Dim rank = std::ssize(values);
  const Matrix d(Type::float64, rank, 1, cpu), result(type, A.length(), A.width(), cpu, site);
  upload(values.data(), std::max<Dim>(rank, 1), d);

  const Matrix U = random_basis(type, A.length(), rank, 2 * seed);
  const Matrix V = structure <= Structure::triangular ? random_basis(type, A.width(), rank, 2 * seed + 1) : copy_of(U);
  apply_diagonal(right, d, U);
  gemm(1, U, structure == Structure::symmetric ? transpose(V) : adjoint(V), 0, result);
  if (structure == Structure::triangular) reduce_to_triangle(result, A.is(View::upper));
  if (structure == Structure::symmetric) symmetrize(lower(result));
  if (structure >= Structure::hermitian) hermitianize(lower(result));
  transfer(core::converted(result, A.type()), A, site);
}

void randomize_with_condition(const View& A, Structure structure, double condition, std::uint64_t seed, Site site) {
  site = site.in("randomize_with_condition");
  const Dim count = std::min(A.length(), A.width());
  with_singular_values(A, structure, decaying_values(count, condition, Decay::geometric, site), seed, site);
}

void randomize_with_rank(const View& A, Structure structure, Dim rank, std::uint64_t seed, Site site) {
  site = site.in("randomize_with_rank");
  if (rank < 0 || rank > std::min(A.length(), A.width())) {
    throw Error(FLAG_ERROR_ARGUMENT, site,
                "A is " + algorithms::shape(A) + ", and cannot have rank " + std::to_string(rank));
  }
  with_singular_values(A, structure, decaying_values(rank, 10), seed, site);
}

}  // namespace flag
