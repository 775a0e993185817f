// The generators. The traces of the powers of AᴴA are the sums of the powers of its eigenvalues, and so determine them.
#include <flamegpu/FLAG.h>

#include <cmath>
#include <flamegpu/flag.hpp>

#include "support/support.hpp"

// The namespace keeps this directive from the other files of the unit.
namespace generator_tests {

using namespace flag;

namespace {

double trace_of(const View& A) {
  double sum = 0;
  for (Dim k = 0; k < A.length(); ++k) sum += value_of(A.block(k, k, 1, 1)).real();
  return sum;
}

void expect_singular_values(const View& A, const std::vector<double>& values) {
  const Matrix G(A.type(), A.width(), A.width(), A.device());
  gemm(1, adjoint(A), A, 0, G);
  Matrix power = copy_of(G);
  for (Dim k = 1; k <= A.width(); ++k) {
    double expected = 0;
    for (const double value : values) expected += std::pow(value * value, k);
    cr_expect_leq(std::abs(trace_of(power) - expected), 200 * k * epsilon(A.type()) * expected, "power %ld", long{k});
    gemm(1, G, copy_of(power), 0, power);
  }
}

}  // namespace

Test(test_matrices, have_their_structure_and_singular_values_on_every_device) {
  const std::vector<double> values{1.5, 1, 0.75};
  test::for_each_device(test::devices(), [&](const Device& device) {
    for (const Type type : {Type::float32, Type::complex128}) {
      if (!device.supports(type)) continue;
      for (const auto& [m, n] : {std::pair{7, 4}, {3, 5}}) {
        const Matrix A(type, m, n, device);
        randomize_with_spectrum(A, Structure::general, values, 1);
        expect_singular_values(A, values);
      }
      for (const Structure structure : {Structure::triangular, Structure::symmetric, Structure::positive_definite}) {
        const Matrix A(type, 4, 4, device);
        randomize_with_spectrum(A, structure, values, 2);
        expect_singular_values(A, values);
        const View mirror = structure == Structure::symmetric ? transpose(A) : adjoint(A);
        cr_expect(equal(A, copy_of(structure == Structure::triangular ? lower(A) : mirror)));
      }
    }
  });
}

Test(test_matrices, a_hermitian_one_has_its_signs_and_a_triangle_is_kept_to) {
  const Matrix A(Type::complex128, 3, 3, Device("cpu"));
  randomize_with_spectrum(A, Structure::hermitian, std::vector{2.0, -3.0, 0.5}, 1);
  cr_expect_float_eq(trace_of(A), -0.5, 1e-14);
  set(7, A);
  randomize_with_condition(upper(A), Structure::triangular, 4, 1);
  cr_expect(value_of(A.block(2, 0, 1, 1)) == 7.0);
  expect_singular_values(copy_of(upper(A)), {1, 0.5, 0.25});
}

Test(test_matrices, the_values_decay_as_named) {
  using Values = std::vector<double>;
  cr_expect(decaying_values(3, 4) == (Values{1, 0.5, 0.25}) && decaying_values(1, 4) == Values{1});
  cr_expect(decaying_values(3, 4, Decay::arithmetic) == (Values{1, 0.625, 0.25}));
  cr_expect(decaying_values(3, 4, Decay::one_small) == (Values{1, 1, 0.25}));
  cr_expect(decaying_values(3, 4, Decay::one_large) == (Values{1, 0.25, 0.25}));
}

Test(test_matrices, c_gets_the_same_ones) {
  FLAG_Init();
  const Matrix A(Type::float64, 5, 5), B(Type::float64, 5, 5);
  randomize_with_rank(A, Structure::positive_definite, 2, 3);
  expect_singular_values(A, {1, 0.1});
  FLAG_Random_matrix_with_rank(FLAG_KIND_POSITIVE_DEFINITE, 2, 3, B);
  cr_expect(equal(A, B));
  const double values[]{1, 0.1};
  FLAG_Random_matrix_with_spectrum(FLAG_KIND_POSITIVE_DEFINITE, 2, values, 4, B);
  expect_singular_values(B, {1, 0.1});
  cr_expect_not(equal(A, B));
  FLAG_Random_matrix_with_condition(FLAG_KIND_GENERAL, 16, 3, B);
  expect_singular_values(B, {1, 0.5, 0.25, 0.125, 0.0625});
}

Test(test_matrices, bad_requests_are_refused_and_empty_ones_do_nothing) {
  const Matrix A(Type::float64, 3, 2), ints(Type::int32, 2, 2);
  set(7, A);
  cr_expect_throw(randomize_with_rank(A, Structure::general, 3, 1), Error);
  cr_expect_throw(randomize_with_rank(A, Structure::hermitian, 1, 1), Error);
  cr_expect_throw(randomize_with_rank(ints, Structure::general, 1, 1), Error);
  cr_expect_throw(randomize_with_condition(A, Structure::general, NAN, 1), Error);
  cr_expect_throw(randomize_with_spectrum(A, Structure::general, std::vector{1.0, -1.0}, 1), Error);
  randomize_with_condition(A.block(0, 0, 3, 0), Structure::general, 10, 1);
  cr_expect_eq(max_abs(A), 7);
  randomize_with_rank(A, Structure::general, 0, 1);
  cr_expect_eq(max_abs(A), 0);
}

}  // namespace generator_tests
