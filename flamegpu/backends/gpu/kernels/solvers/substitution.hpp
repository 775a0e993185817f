// What the kernels that solve with a triangle share.
#pragma once

#include <flamegpu/backends/gpu/kernels/warp.hpp>

namespace flag::kernels {

// L X = alpha B, with L lower triangular of order n, and `count` right-hand sides.
struct LowerSystem {
  FLAG_Strided l, b;
  FLAG_Dim n, count;
  FLAG_Scalar alpha;
  bool unit;
};

// One launch for a triangle of any order. It declines more than a few right-hand sides.
FLAG_Error solve_vectors(Queue& queue, FLAG_Datatype type, const LowerSystem& system);

// A square with its rows and columns in the opposite order, which turns an upper triangle into a lower one.
inline FLAG_Strided reversed(const FLAG_Strided& a, FLAG_Dim n, FLAG_Datatype type) {
  return {advanced(a.data, (n - 1) * (a.row_stride + a.col_stride), type), -a.row_stride, -a.col_stride, a.conjugated};
}

// Division by a diagonal element as two multiplications. The second is by a power of two that keeps the reciprocal of
// a tiny or huge element in range.
template <class T>
struct Divisor {
  T reciprocal;
  RealOf<T> scale;

  FLAG_DEVICE static Divisor of(T x) {
    using Real = RealOf<T>;
    const Real size = std::abs(real_part(x)) + std::abs(imag_part(x));
    const Real scale = size < 0x1p-100F ? 0x1p64F : size > 0x1p100F ? 0x1p-64F : 1;
    return {make<T>(1) / make<T>(real_part(x) * scale, imag_part(x) * scale), scale};
  }

  FLAG_DEVICE T divide(T x) const {
    const T quotient = x * reciprocal;
    return make<T>(real_part(quotient) * scale, imag_part(quotient) * scale);
  }
};

// The padding lets a warp read a row or a column without bank conflicts.
template <class T, int Order = warp_size>
struct SharedTriangle {
  Packet<T, 1> columns[Order][Order + 1];

  FLAG_DEVICE T operator()(int i, int j) const { return columns[j][i].at[0]; }

  // Copies the first n rows of a matrix, and unless it is `full`, only what lies below the diagonal. The rest becomes
  // zero. A barrier must follow.
  template <int Threads>
  FLAG_DEVICE void fetch(const Context& context, const FLAG_Strided& l, int n, bool full = false) {
    constexpr int lines = Threads / Order;
    const bool along_rows = l.row_stride != 1 && l.row_stride != -1;
    const int fast = context.thread() % Order;
    const int slow = context.thread() / Order;
    const auto row = [&](int k) { return along_rows ? slow + k * lines : fast; };
    const auto col = [&](int k) { return along_rows ? fast : slow + k * lines; };
    const FLAG_Dim step = lines * (along_rows ? l.row_stride : l.col_stride);
    const T* from = element<T>(l, row(0), col(0));
    T values[Order / lines];
    FLAG_UNROLL
    for (int k = 0; k < Order / lines; ++k, from += step) {
      values[k] = (full || col(k) < row(k)) && row(k) < n ? load(from) : T{};
    }
    FLAG_UNROLL
    for (int k = 0; k < Order / lines; ++k) columns[col(k)][row(k)].at[0] = conjugate_if(l.conjugated, values[k]);
  }
};

// Solves L x = b for Count right-hand sides, where lane i has their elements i, and row(k) gives it L(i, k).
// divide(x) divides by the lane's diagonal element. Nothing above the diagonal takes part, so no zero meets an Inf.
template <class T, int Count, class Row, class Divide>
FLAG_DEVICE void substitute(const Warp& warp, T (&b)[Count], Row row, Divide divide) {
  FLAG_UNROLL
  for (int k = 0; k + 1 < warp_size; ++k) {
    const T factor = row(k);
    FLAG_UNROLL
    for (T& x : b) {
      const T solved = warp.shuffle(divide(x), k);
      if (warp.lane() > k) x = minus_product(x, factor, solved);
    }
  }
  FLAG_UNROLL
  for (T& x : b) x = divide(x);
}

}  // namespace flag::kernels
