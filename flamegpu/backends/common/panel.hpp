// LAPACK's rules for one column of LU or QR, for host and device code alike.
#pragma once

#include <flamegpu/backends/common/elementwise.hpp>

#include <cfloat>

namespace flag::elementwise {

template <class R>
inline constexpr R smallest_normal = static_cast<R>(sizeof(R) == sizeof(float) ? FLT_MIN : DBL_MIN);

// |re| + |im|, by which pivots are compared.
template <class T>
FLAG_HOST_DEVICE RealOf<T> magnitude(T x) {
  if constexpr (is_complex<T>) {
    return std::abs(x.re) + std::abs(x.im);
  } else {
    return std::abs(x);
  }
}

// The larger of a number's parts, which unlike their sum cannot overflow.
template <class T>
FLAG_HOST_DEVICE RealOf<T> largest_part(T x) {
  return max_or_nan(std::abs(real_part(x)), std::abs(imag_part(x)));
}

// Whether multiplying by a pivot's reciprocal is as good as dividing.
template <class T>
FLAG_HOST_DEVICE bool has_safe_reciprocal(T pivot) {
  constexpr RealOf<T> smallest = 4 * smallest_normal<RealOf<T>>;
  return largest_part(pivot) > smallest && largest_part(pivot) < 1 / smallest;
}

// A complex division adds the parts of each operand, so huge ones are halved first.
template <class T>
FLAG_HOST_DEVICE T quotient(T x, T pivot) {
  if constexpr (is_complex<T>) {
    constexpr RealOf<T> huge = 1 / smallest_normal<RealOf<T>>;
    const T half = make<T>(0.5);
    if (largest_part(x) > huge || largest_part(pivot) > huge) return scaled(half, x) / scaled(half, pivot);
  }
  return x / pivot;
}

// Whether squares and ratios of numbers of this size, and long sums of those, stay well within even a float's range.
template <class R>
FLAG_HOST_DEVICE constexpr bool is_moderate(R size) {
  return size > R{0x1p-30F} && size < R{0x1p30F};
}

template <class T>
FLAG_HOST_DEVICE constexpr RealOf<T> squared_modulus(T x) {
  return real_part(x) * real_part(x) + imag_part(x) * imag_part(x);
}

// A power of two that brings `largest` near 1, so that squares neither overflow nor vanish. Its reciprocal is exact.
template <class R>
FLAG_HOST_DEVICE R unit_scale(R largest) {
  constexpr R smallest = smallest_normal<R>;
  const R bounded = largest > 1 / smallest ? 1 / smallest : largest > smallest ? largest : smallest;
  int exponent = 0;
  std::frexp(bounded, &exponent);
  return std::ldexp(R{1}, 1 - exponent);
}

// H = I − u uᴴ / tau with Hᴴ [alpha; x] = [beta; 0] and u = [1; factor x].
template <class T>
struct Reflection {
  T beta, tau, factor;
};

// The tau of a reflector that does nothing. It equals flag::identity_tau. Infinity would break the vendors' complex
// divisions.
inline constexpr double no_reflection = 0x1p60;

// Whether [alpha; x] stays as it is, given that x is zero.
template <class T>
FLAG_HOST_DEVICE constexpr bool is_reduced(T alpha, bool hermitian) {
  return hermitian || imag_part(alpha) == 0;
}

// `squares` is ‖x‖². The column must be scaled so that its squares neither overflow nor vanish.
template <class T>
FLAG_HOST_DEVICE Reflection<T> reflection_of(T alpha, RealOf<T> squares, bool hermitian) {
  using R = RealOf<T>;
  const R norm = std::sqrt(squared_modulus(alpha) + squares);
  if (hermitian && imag_part(alpha) != 0) {
    const R size = modulus(alpha);
    const T sign = alpha / make<T>(size);
    return {scaled(make<T>(-norm), sign), make<T>(norm / (norm + size)),
            make<T>(1) / scaled(make<T>(norm + size), sign)};
  }
  const T beta = make<T>(-std::copysign(norm, real_part(alpha)));
  return {beta, beta / (beta - alpha), make<T>(1) / (alpha - beta)};
}

}  // namespace flag::elementwise
