// What the fill routine does to one element, for host and device code alike.
#pragma once

#include <flamegpu/backends/common/elementwise.hpp>

#include <climits>

namespace flag::elementwise {

// A type that holds an element of every other type exactly.
using Widest = Complex<double>;

// SplitMix64's output function.
FLAG_HOST_DEVICE constexpr uint64_t mixed(uint64_t x) {
  x += 0x9e3779b97f4a7c15U;
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

FLAG_HOST_DEVICE constexpr double in_unit_range(uint64_t bits) {
  return static_cast<double>(bits >> 11U) * 0x1p-52 - 1;
}

// A random element is a hash of its indices, so (i, j) can be computed from (j, i). Every product is exact, so fused
// multiply-adds change no bit.
FLAG_HOST_DEVICE inline Widest random_element(const FLAG_Random& random, FLAG_Dim i, FLAG_Dim j) {
  const bool mirrored = random.mirror != FLAG_NO_TRANSPOSE && i < j;
  const bool hermitian = random.mirror == FLAG_CONJ_TRANSPOSE;
  const uint64_t bits = mixed(mixed(mixed(random.seed) + (mirrored ? i : j)) + (mirrored ? j : i));
  const double re = in_unit_range(bits);
  const double im = in_unit_range(mixed(bits));
  if (i == j) return {random.diagonal_shift + random.diagonal_scale * re, hermitian ? 0 : random.diagonal_scale * im};
  return conjugate_if(mirrored && hermitian, Widest{re / random.divisor, im / random.divisor});
}

// Rounds towards zero. A number that does not fit becomes the nearest int, and NaN becomes 0.
FLAG_HOST_DEVICE constexpr int whole_part(double x) {
  return x >= INT_MAX ? INT_MAX : x > INT_MIN ? static_cast<int>(x) : x < 0 ? INT_MIN : 0;
}

template <class T>
FLAG_HOST_DEVICE Widest widened(const void* data, FLAG_Dim index) {
  const T x = static_cast<const T*>(data)[index];
  return make<Widest>(real_part(x), imag_part(x));
}

FLAG_HOST_DEVICE inline Widest read_any(FLAG_Datatype type, const FLAG_Strided& a, FLAG_Dim i, FLAG_Dim j) {
  const FLAG_Dim index = i * a.row_stride + j * a.col_stride;
  switch (type) {
    case FLAG_INT: return widened<int>(a.data, index);
    case FLAG_FLOAT: return widened<float>(a.data, index);
    case FLAG_DOUBLE: return widened<double>(a.data, index);
    case FLAG_COMPLEX: return conjugate_if(a.conjugated, widened<Complex<float>>(a.data, index));
    default: return conjugate_if(a.conjugated, widened<Widest>(a.data, index));
  }
}

FLAG_HOST_DEVICE inline void write_any(FLAG_Datatype type, const FLAG_Strided& b, FLAG_Dim i, FLAG_Dim j, Widest x) {
  const FLAG_Dim index = i * b.row_stride + j * b.col_stride;
  x = conjugate_if(b.conjugated, x);
  switch (type) {
    case FLAG_INT: static_cast<int*>(b.data)[index] = whole_part(x.re); break;
    case FLAG_FLOAT: static_cast<float*>(b.data)[index] = static_cast<float>(x.re); break;
    case FLAG_DOUBLE: static_cast<double*>(b.data)[index] = x.re; break;
    case FLAG_COMPLEX: static_cast<Complex<float>*>(b.data)[index] = make<Complex<float>>(x.re, x.im); break;
    default: static_cast<Widest*>(b.data)[index] = x;
  }
}

FLAG_HOST_DEVICE inline bool is_cleared(const FLAG_Fill_args& args, FLAG_Dim i, FLAG_Dim j) {
  const Widest a = read_any(args.a_type, args.a, i, j);
  return a.re == args.alpha && a.im == 0;
}

// Fills element (i, j). The caller must be able to dereference the addresses in `args`.
FLAG_HOST_DEVICE inline void fill_element(const FLAG_Fill_args& args, FLAG_Dim i, FLAG_Dim j) {
  if (i == j ? args.skip_diagonal : args.uplo == (i < j ? FLAG_LOWER_TRIANGULAR : FLAG_UPPER_TRIANGULAR)) return;
  if (args.function == FLAG_FILL_CLEAR && !is_cleared(args, i, j)) return;
  Widest value{};
  if (args.function == FLAG_FILL_CONVERT) value = read_any(args.a_type, args.a, i, j);
  if (args.function == FLAG_FILL_RANDOM) value = random_element(args.random, i, args.random.first_column + j);
  write_any(args.b_type, args.b, i, j, value);
}

}  // namespace flag::elementwise
