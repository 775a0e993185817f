// The Cholesky, element-wise and norm kernels, at the sizes where their layouts change. The answers are exact.
#include <array>
#include <cmath>
#include <complex>
#include <limits>
#include <numeric>
#include <random>

#include "module.hpp"

using flag::Dim;

namespace {

constexpr Dim no_failure = std::numeric_limits<Dim>::max();
constexpr double nan_value = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

// Factors in place, and returns the status word. The first pivot's position is 1000.
template <class T>
Dim factor(test::Queue& on, FLAG_Uplo uplo, Dim n, Dim ld, std::vector<T>& a, Dim status = no_failure) {
  T* data = on.upload(a);
  Dim* word = on.upload(std::vector{status});
  const FLAG_Chol_args args{static_cast<FLAG_Datatype>(flag::type_of<T>), uplo, n, {data, ld}, word, 1000};
  on.must(on.backend.chol(on.queue, &args));
  a = on.download(data, a.size());
  return on.download(word, 1)[0];
}

// Where FP64 is weak, the kernel declines more than one diagonal block.
bool takes_one_block_only(const test::Queue& on, flag::Type type) {
  return !flag::is_single(type) && flag::has_weak_double(flag::Device(on.backend.name));
}

// A factor of small integers comes back exactly, and everything round it is untouched.
template <class T>
void expect_exact_factor(test::Queue& on, FLAG_Uplo uplo, Dim n, std::mt19937& random) {
  using Wide = std::complex<double>;
  constexpr bool complex = flag::is_complex(flag::type_of<T>);
  const Dim ld = n + 3;
  const auto put = [&](std::vector<T>& matrix, Dim i, Dim j, Wide value) {
    const bool lower = uplo == FLAG_LOWER_TRIANGULAR;
    T& entry = matrix[lower ? i + j * ld : j + i * ld];
    if constexpr (complex) {
      entry = T(lower ? value : std::conj(value));
    } else {
      entry = static_cast<T>(value.real());
    }
  };
  const auto draw = [&](int min, int max) { return 1.0 * std::uniform_int_distribution(min, max)(random); };

  std::vector<Wide> l(n * n);
  std::vector<T> a(ld * (n + 1), T(-7));
  std::vector<T> expected = a;
  for (Dim i = 0; i < n; ++i) {
    for (Dim j = 0; j <= i; ++j) {
      l[i * n + j] = i == j ? Wide(draw(1, 60)) : Wide(draw(-9, 9), complex ? draw(-9, 9) : 0);
      Wide sum = i == j ? Wide(0, nan_value) : 0;
      for (Dim k = 0; k <= j; ++k) sum += l[i * n + k] * std::conj(l[j * n + k]);
      put(a, i, j, sum);
      put(expected, i, j, l[i * n + j]);
    }
  }
  cr_expect_eq(factor(on, uplo, n, ld, a), no_failure);
  cr_expect(a == expected, "%s, %s, uplo %d, order %ld", on.backend.name, flag::name_of(flag::type_of<T>), uplo, n);
}

template <class T>
void expect_exact_factors(Dim leaf) {
  std::vector<Dim> orders;
  for (Dim n = 1; n <= leaf; ++n) {
    if (test::full() || n <= 21 || (n + 1) % 16 <= 2) orders.push_back(n);
  }
  // With rows below the diagonal block, for one thread block and for several.
  const Dim share = flag::is_complex(flag::type_of<T>) ? 16 : 32;
  for (const Dim below : {Dim{1}, share, 2 * share - 3}) orders.push_back(leaf + below);
  test::on_each(test::gpus_or_skip(), [&](test::Queue& on) {
    std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): tests must repeat
    for (const Dim n : orders) {
      if (n > leaf && takes_one_block_only(on, flag::type_of<T>)) break;
      expect_exact_factor<T>(on, FLAG_LOWER_TRIANGULAR, n, random);
      expect_exact_factor<T>(on, FLAG_UPPER_TRIANGULAR, n, random);
    }
  });
}

// A matrix whose element (i, j) is at offset + i * row_stride + j * col_stride in a buffer of m * n.
struct Layout {
  Dim offset, row_stride, col_stride;

  Dim operator()(Dim i, Dim j) const { return offset + i * row_stride + j * col_stride; }
  FLAG_Strided over(double* buffer) const { return {buffer + offset, row_stride, col_stride, 0}; }
};

std::vector<Layout> layouts(Dim m, Dim n) { return {{0, 1, m}, {0, n, 1}, {m * n - 1, -1, -m}, {n - 1, n, -1}}; }

// The last is longer than one grid covers.
constexpr std::pair<Dim, Dim> shapes[] = {{1, 1}, {1, 300}, {3, 70}, {33, 65}, {70, 9}, {300, 2}, {1, 600'000}};

std::vector<double> counting(Dim size) {
  std::vector<double> values(size);
  std::iota(values.begin(), values.end(), -5);
  return values;
}

}  // namespace

Test(chol_kernel, float_is_exact) { expect_exact_factors<float>(128); }
Test(chol_kernel, double_is_exact) { expect_exact_factors<double>(128); }
Test(chol_kernel, complex_is_exact) { expect_exact_factors<std::complex<float>>(128); }
Test(chol_kernel, double_complex_is_exact) { expect_exact_factors<std::complex<double>>(64); }

Test(chol_kernel, records_the_first_bad_pivot) {
  test::on_each(test::gpus_or_skip(), [](test::Queue& on) {
    for (const Dim pivot : {0, 3, 4, 15, 16, 35, 36, 127, 128, 169}) {
      const Dim n = pivot < 37 ? 37 : takes_one_block_only(on, flag::Type::float64) ? 128 : 170;
      if (pivot >= n) break;
      for (const double bad : {static_cast<double>(pivot), -1.0, nan_value, -infinity}) {
        std::vector<double> a = test::staircase(n, 1);
        a[pivot * (n + 1)] = bad;
        cr_expect_eq(factor(on, FLAG_UPPER_TRIANGULAR, n, n, a), 1000 + pivot, "%g at %ld", bad, pivot);
      }
    }
    std::vector<double> a{-1};
    cr_expect_eq(factor(on, FLAG_LOWER_TRIANGULAR, 1, 1, a, 5), 5, "an earlier failure must stay");
  });
}

Test(chol_kernel, takes_extreme_pivots) {
  test::on_each(test::gpus_or_skip(), [](test::Queue& on) {
    for (const double root : {0x1p-530, 0x1.8p511, infinity}) {
      std::vector<double> a{root * root, 0, -7, 9};
      cr_expect_eq(factor(on, FLAG_LOWER_TRIANGULAR, 2, 2, a), no_failure);
      cr_expect(a == std::vector<double>({root, 0, -7, 3}), "%g gave %g", root, a[0]);
    }
  });
}

Test(map_kernel, follows_every_layout_and_triangle) {
  test::on_each(test::gpus_or_skip(), [](test::Queue& on) {
    for (const auto& [m, n] : shapes) {
      const std::vector<double> a = counting(m * n);
      double* device_a = on.upload(a);
      int turn = 0;
      for (const Layout& from : layouts(m, n)) {
        for (const Layout& to : layouts(m, n)) {
          if (m * n > 10'000 && turn > 0) break;
          const FLAG_Uplo uplo = std::array{FLAG_FULL_MATRIX, FLAG_LOWER_TRIANGULAR, FLAG_UPPER_TRIANGULAR}[turn % 3];
          const bool skip_diagonal = turn++ % 5 > 2;
          std::vector<double> b(a.size(), 0.5);
          double* device_b = on.upload(b);
          FLAG_Map_args args{FLAG_DOUBLE,         FLAG_MAP_AXPY,    uplo, skip_diagonal, m, n, {},
                             from.over(device_a), to.over(device_b)};
          args.alpha.re = 2;
          on.must(on.backend.map(on.queue, &args));
          for (Dim i = 0; i < m; ++i) {
            const Dim first = uplo == FLAG_UPPER_TRIANGULAR ? i : 0;
            const Dim end = uplo == FLAG_LOWER_TRIANGULAR ? std::min(n, i + 1) : n;
            for (Dim j = first; j < end; ++j) b[to(i, j)] += i == j && skip_diagonal ? 0 : 2 * a[from(i, j)];
          }
          cr_expect(on.download(device_b, b.size()) == b, "%ld x %ld, turn %d", m, n, turn);
        }
      }
    }
  });
}

Test(reduce_kernel, follows_every_layout_and_keeps_nan) {
  test::on_each(test::gpus_or_skip(), [](test::Queue& on) {
    double* result = on.upload(std::vector{infinity});
    for (const auto& [m, n] : shapes) {
      std::vector<double> a = counting(m * n);
      double* device_a = on.upload(a);
      a[a.size() / 2] = -nan_value;
      double* device_a_with_nan = on.upload(a);
      a = counting(m * n);
      for (const Layout& layout : layouts(m, n)) {
        const auto reduced = [&, m = m, n = n](FLAG_Reduce_function function, double* data) {
          const FLAG_Reduce_args args{FLAG_DOUBLE, function, m, n, layout.over(data), result};
          on.must(on.backend.reduce(on.queue, &args));
          return on.download(result, 1)[0];
        };
        std::vector<double> sums(n);
        for (Dim index = 0; index < m * n; ++index) sums[index / m] += std::abs(a[layout(index % m, index / m)]);
        cr_expect_eq(reduced(FLAG_REDUCE_NORM1, device_a), std::ranges::max(sums), "%ld x %ld", m, n);
        cr_expect_eq(reduced(FLAG_REDUCE_MAX_ABS, device_a), std::max(5.0, a.back()), "%ld x %ld", m, n);
        if (m * n > 10'000) break;
        cr_expect(std::isnan(reduced(FLAG_REDUCE_NORM1, device_a_with_nan)));
        cr_expect(std::isnan(reduced(FLAG_REDUCE_MAX_ABS, device_a_with_nan)));
      }
    }
  });
}
