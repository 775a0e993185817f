// What the map routine does to one element, and the arithmetic it needs, for host and device code alike.
#pragma once

#include <flamegpu/backends/backend.h>

#include <cmath>
#include <type_traits>

#if defined(__CUDACC__) || defined(__HIPCC__)
#define FLAG_HOST_DEVICE __host__ __device__
#else
#define FLAG_HOST_DEVICE
#endif

namespace flag::elementwise {

template <class T>
FLAG_HOST_DEVICE constexpr T ceil_div(T count, std::type_identity_t<T> unit) {
  return (count + unit - 1) / unit;
}

// std::bit_cast, which not every GPU compiler has.
template <class To, class From>
FLAG_HOST_DEVICE inline To same_bits(From from) {
  To to;
  __builtin_memcpy(static_cast<void*>(&to), static_cast<const void*>(&from), sizeof(To));
  return to;
}

// Unlike std::complex, this type works in kernels, and its product is four multiplications with no library call.
template <class Real>
struct Complex {
  Real re, im;
};

template <class T>
inline constexpr bool is_complex = false;
template <class Real>
inline constexpr bool is_complex<Complex<Real>> = true;

template <class R>
FLAG_HOST_DEVICE constexpr Complex<R> operator+(Complex<R> a, Complex<R> b) {
  return {a.re + b.re, a.im + b.im};
}
template <class R>
FLAG_HOST_DEVICE constexpr Complex<R> operator-(Complex<R> a, Complex<R> b) {
  return {a.re - b.re, a.im - b.im};
}
template <class R>
FLAG_HOST_DEVICE constexpr Complex<R> operator*(Complex<R> a, Complex<R> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

// Smith's method, which never squares the divisor.
template <class R>
FLAG_HOST_DEVICE Complex<R> operator/(Complex<R> a, Complex<R> b) {
  if (b.im == 0) return {a.re / b.re, a.im / b.re};
  if (std::abs(b.re) < std::abs(b.im)) {
    a = {a.im, -a.re};
    b = {b.im, -b.re};
  }
  const R ratio = b.im / b.re;
  const R scale = b.re + b.im * ratio;
  return {(a.re + a.im * ratio) / scale, (a.im - a.re * ratio) / scale};
}

template <class T>
FLAG_HOST_DEVICE constexpr auto real_part(T x) {
  if constexpr (is_complex<T>) {
    return x.re;
  } else {
    return x;
  }
}

template <class T>
using RealOf = decltype(real_part(T{}));

template <class T>
FLAG_HOST_DEVICE constexpr RealOf<T> imag_part(T x) {
  if constexpr (is_complex<T>) {
    return x.im;
  } else {
    return 0;
  }
}

template <class T, class Number>
FLAG_HOST_DEVICE constexpr T make(Number re, Number im = 0) {
  if constexpr (is_complex<T>) {
    return {static_cast<RealOf<T>>(re), static_cast<RealOf<T>>(im)};
  } else {
    return static_cast<T>(re);
  }
}

template <class T>
FLAG_HOST_DEVICE constexpr T conjugate_if(bool wanted, T x) {
  return wanted ? make<T>(real_part(x), -imag_part(x)) : x;
}

template <class T>
FLAG_HOST_DEVICE constexpr bool equals(T x, int number) {
  return real_part(x) == static_cast<RealOf<T>>(number) && imag_part(x) == 0;
}

// |x|. The result is NaN if either part is, which hypot alone does not promise.
template <class T>
FLAG_HOST_DEVICE RealOf<T> modulus(T x) {
  if constexpr (is_complex<T>) {
    return std::isnan(x.re) || std::isnan(x.im) ? x.re + x.im : std::hypot(x.re, x.im);
  } else {
    return std::abs(x);
  }
}

template <class Real>
FLAG_HOST_DEVICE Real max_or_nan(Real a, Real b) {
  return a > b || std::isnan(a) ? a : b;
}

// The value by which AMAX compares elements. As in the reference BLAS, a NaN wins at index 0 and nowhere else.
template <class T>
FLAG_HOST_DEVICE RealOf<T> amax_rank(T x, FLAG_Dim place) {
  const RealOf<T> size = std::abs(real_part(x)) + std::abs(imag_part(x));
  if (!std::isnan(size)) return size;
  return static_cast<RealOf<T>>(place == 0 ? HUGE_VALF : -1.0F);
}

// A real factor scales the parts separately, so that a NaN in one does not reach the other.
template <class T>
FLAG_HOST_DEVICE constexpr T scaled(T alpha, T x) {
  if (imag_part(alpha) != 0) return alpha * x;
  return make<T>(real_part(alpha) * real_part(x), real_part(alpha) * imag_part(x));
}

// The value of a scalar. If the scalar has an address, the caller must be able to dereference it.
template <class T>
FLAG_HOST_DEVICE T value_of(const FLAG_Scalar& scalar) {
  if (!scalar.address) return make<T>(scalar.re, scalar.im);
  if (scalar.type == FLAG_COMPLEX || scalar.type == FLAG_DOUBLE_COMPLEX) {
    return conjugate_if(scalar.conjugated, *static_cast<const T*>(scalar.address));
  }
  return make<T>(*static_cast<const RealOf<T>*>(scalar.address));
}

// Applies a map function to b. `a` is dereferenced only by the functions that use it.
template <class T>
FLAG_HOST_DEVICE void apply(FLAG_Map_function function, T alpha, const T* a, bool conjugated, T& b) {
  switch (function) {
    case FLAG_MAP_SET: b = alpha; break;
    case FLAG_MAP_COPY: b = conjugate_if(conjugated, *a); break;
    case FLAG_MAP_SCALE: b = equals(alpha, 0) ? T{} : scaled(alpha, b); break;
    case FLAG_MAP_DIVIDE: b = b / alpha; break;
    case FLAG_MAP_AXPY: b = equals(alpha, 0) ? b : b + scaled(alpha, conjugate_if(conjugated, *a)); break;
    case FLAG_MAP_SHIFT: b = b + alpha; break;
    case FLAG_MAP_REAL: b = make<T>(real_part(b)); break;
    case FLAG_MAP_NONZERO: b = make<T>(equals(*a, 0) ? 0 : 1); break;
    case FLAG_MAP_MULTIPLY: b = scaled(conjugate_if(conjugated, *a), b); break;
    case FLAG_MAP_QUOTIENT: b = b / conjugate_if(conjugated, *a); break;
    case FLAG_MAP_INVERT: b = make<T>(1) / b; break;
    case FLAG_MAP_CONJUGATE: b = conjugate_if(true, b); break;
    case FLAG_MAP_MODULUS: b = make<T>(modulus(b)); break;
    case FLAG_MAP_SQUARE: b = make<T>(real_part(b) * real_part(b) + imag_part(b) * imag_part(b)); break;
    case FLAG_MAP_ROOT:
      if constexpr (!std::is_integral_v<T>) b = make<T>(std::sqrt(real_part(b)));
      break;
    case FLAG_MAP_NORMALIZE:
      b = conjugate_if(conjugated, *a);
      // Only 0 and the infinities are unchanged by doubling.
      if (real_part(alpha) + real_part(alpha) != real_part(alpha)) b = b / alpha;
      break;
    case FLAG_MAP_DIFFERS:
      b = make<T>(real_part(*a) != real_part(b) || imag_part(conjugate_if(conjugated, *a)) != imag_part(b) ? 1 : 0);
      break;
  }
}

// T's place among the BLAS's letters: s, d, c, z.
template <class T>
inline constexpr int letter_index = (is_complex<T> ? 2 : 0) + (sizeof(RealOf<T>) == sizeof(double) ? 1 : 0);

// Calls `function` with a zero of a floating-point datatype.
template <class Function>
decltype(auto) with_floating(FLAG_Datatype type, Function&& function) {
  switch (type) {
    case FLAG_FLOAT: return function(0.0F);
    case FLAG_DOUBLE: return function(0.0);
    case FLAG_COMPLEX: return function(Complex<float>{});
    default: return function(Complex<double>{});
  }
}

// The same, for a routine that also takes FLAG_INT.
template <class Function>
decltype(auto) with_floating_or_int(FLAG_Datatype type, Function&& function) {
  return type == FLAG_INT ? function(0) : with_floating(type, function);
}

}  // namespace flag::elementwise
