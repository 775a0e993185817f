// The narrow panels of QR.
#include <flamegpu/backends/cpu/cpu.hpp>

#include <flamegpu/backends/common/panel.hpp>
#include <flamegpu/backends/cpu/kernels.hpp>

namespace flag::cpu {
namespace {

using namespace elementwise;

constexpr Dim max_qr_columns = 16;

template <class T>
RealOf<T> sum_of_squares(const T* x, Dim count) {
  T sum;
  kernels<T>().adjoint_times_vector({x, count, 1, 1, count}, x, &sum);
  return real_part(sum);
}

// Overwrites [alpha; x] with [beta; u2], and gives tau.
template <class T>
T make_reflector(T* column, Dim below, bool hermitian) {
  using R = RealOf<T>;
  // Sizes are found before anything is squared, since a program may trap an overflow.
  const R rest =
      kernels<R>().largest_magnitude(reinterpret_cast<const R*>(column + 1), (is_complex<T> ? 2 : 1) * below);
  // The largest magnitude ignores NaN, so the sum of squares is checked too.
  if (rest == 0 && is_reduced(*column, hermitian) && sum_of_squares(column + 1, below) == 0)
    return make<T>(no_reflection);
  const R largest = max_or_nan(rest, largest_part(*column));
  const R scale = is_moderate(largest) ? 1 : unit_scale(largest);
  if (scale != 1) kernels<T>().scale(column, below + 1, make<T>(scale));
  const auto [beta, tau, factor] = reflection_of(*column, sum_of_squares(column + 1, below), hermitian);
  *column = scaled(make<T>(1 / scale), beta);
  kernels<T>().scale(column + 1, below, factor);
  return tau;
}

// Left-looking, so that each column is written once while those before it are only read.
template <class T>
void factor_qr_panel(const FLAG_Qr_args& args) {
  const Kernels<T>& kernel = kernels<T>();
  const Block<T> a = block_of<T>(args.a, args.m, args.n);
  const Block<T> t = block_of<T>(args.t, args.n, args.n);
  for (Dim j = 0; j < a.cols; ++j) {
    // w := −T⁻ᴴ Uᴴ a, and a := a + U w. The rows above j hold U's triangle.
    std::array<T, max_qr_columns> w;
    const Block<T> earlier = a.part(j, 0, a.rows, j);
    kernel.adjoint_times_vector(earlier, &a(j, j), w.data());
    for (Dim k = 0; k < j; ++k) {
      T sum = w[k] + a(k, j);
      for (Dim i = k + 1; i < j; ++i) sum = sum + conjugate_if(true, a(i, k)) * a(i, j);
      for (Dim i = 0; i < k; ++i) sum = sum + conjugate_if(true, t(i, k)) * w[i];
      const bool reflects = real_part(t(k, k)) != no_reflection;
      w[k] = reflects ? (T{} - sum) / conjugate_if(true, t(k, k)) : T{};
    }
    for (Dim i = 0; i < j; ++i) {
      T sum = w[i];
      for (Dim k = 0; k < i; ++k) sum = sum + a(i, k) * w[k];
      a(i, j) = a(i, j) + sum;
    }
    kernel.multiply_vector(earlier, w.data(), &a(j, j));

    t(j, j) = make_reflector(&a(j, j), a.rows - j - 1, args.hermitian);
    const T beta = std::exchange(a(j, j), make<T>(1));
    kernel.adjoint_times_vector(earlier, &a(j, j), &t(0, j));
    a(j, j) = beta;
  }
}

}  // namespace

FLAG_Error qr(FLAG_Queue* /*queue*/, const FLAG_Qr_args* args) {
  if (args->n > max_qr_columns) return FLAG_DECLINED;
  with_floating(args->type, [&]<class T>(T) { factor_qr_panel<T>(*args); });
  return FLAG_SUCCESS;
}

}  // namespace flag::cpu
