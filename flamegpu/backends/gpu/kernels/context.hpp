// What a kernel is written against. docs/internals/kernels.md is the guide.
//
// A kernel is a small value with `threads` (the maximum in a block), a type `Shared`, and
// `operator()(const Context&, Shared&) const`. It may also have `blocks`, the number that should fit on a
// multiprocessor, which bounds its registers. The platform's header gives:
//
//   FLAG_DEVICE                  the mark of a kernel's functions
//   FLAG_UNROLL, FLAG_ROLLED     the marks of a loop over registers, and of one that should stay small
//   launch(queue, grid, kernel)
//   follow<T>(address)           a device address as a pointer that a kernel can use
//   reciprocal_root(x)
//   Context                      thread(), block_x(), block_y(), grid_x(), grid_y(), barrier(), fence(),
//                                width() and shuffle(value, lane) of the sub-group, which has 32 or 64 lanes,
//                                atomic_load, atomic_store, atomic_add, atomic_min, atomic_max
#pragma once

#include <flamegpu/backends/common/elementwise.hpp>
#include <flamegpu/backends/gpu/kernels/kernels.hpp>

#include <algorithm>
#include <bit>
#include <cstdint>

namespace flag::kernels {

struct Grid {
  unsigned x = 1, y = 1;  // y stops at 65535
  int threads = 0;        // in each block, if fewer than the kernel's `threads`
};

}  // namespace flag::kernels

#if defined(__CUDACC__) || defined(__HIPCC__)
#include <flamegpu/backends/gpu/cuda/platform.hpp>
#elif defined(SYCL_LANGUAGE_VERSION)
#include <flamegpu/backends/gpu/sycl/platform.hpp>
#else
#include <flamegpu/backends/gpu/sim/platform.hpp>
#endif

namespace flag::kernels {

using namespace elementwise;

struct NoShared {};

// std::min, with its arguments by value, since a kernel cannot refer to a constant of the host's.
template <class T>
FLAG_HOST_DEVICE constexpr T min_of(T a, std::type_identity_t<T> b) {
  return b < a ? b : a;
}

// A block count for a kernel that strides over whatever its grid does not cover.
inline unsigned blocks_for(FLAG_Dim size, FLAG_Dim per_block) {
  constexpr FLAG_Dim limit = 2048;
  return static_cast<unsigned>(min_of(ceil_div(size, per_block), limit));
}

// The smallest power of two that covers `size`, up to `limit`.
inline int threads_for(FLAG_Dim size, int limit) {
  return static_cast<int>(std::bit_ceil(static_cast<unsigned>(min_of(size, limit))));
}

// Whether neighbours in a row of an m x n matrix lie closer together than neighbours in a column.
inline bool runs_along_rows(const FLAG_Strided& a, FLAG_Dim m, FLAG_Dim n) {
  return n > 1 && (m == 1 || std::abs(a.col_stride) < std::abs(a.row_stride));
}

inline FLAG_Strided transposed(const FLAG_Strided& a) { return {a.data, a.col_stride, a.row_stride, a.conjugated}; }

inline FLAG_Scalar by_value(double number) { return {number, 0, nullptr, FLAG_CONSTANT, 0}; }

inline std::size_t bytes_of(FLAG_Datatype type) {
  return with_floating(type, [](auto zero) { return sizeof zero; });
}

inline void* advanced(const void* address, FLAG_Dim elements, FLAG_Datatype type) {
  return static_cast<char*>(const_cast<void*>(address)) + elements * static_cast<FLAG_Dim>(bytes_of(type));
}

template <class T>
FLAG_DEVICE T scalar(FLAG_Scalar given) {
  if (given.address) given.address = follow<char>(given.address);
  return value_of<T>(given);
}

template <class Real>
using BitsOf = std::conditional_t<sizeof(Real) == sizeof(unsigned), unsigned, unsigned long long>;

// Neighbouring elements, aligned so that up to 16 bytes of them move in one access.
template <class T, int Count>
struct alignas(min_of(Count * sizeof(T), 16)) Packet {
  T at[Count];
};

template <class T>
inline constexpr int packet_size = 16 / sizeof(T);

template <int Count, class T>
FLAG_DEVICE Packet<T, Count> load_packet(const T* from) {
  return *reinterpret_cast<const Packet<T, Count>*>(from);
}

template <int Count, class T>
FLAG_DEVICE void store_packet(T* to, Packet<T, Count> packet) {
  *reinterpret_cast<Packet<T, Count>*>(to) = packet;
}

// Loads even a complex number in one access, which avoids bank conflicts and half-used sectors.
template <class T>
FLAG_DEVICE T load(const T* from) {
  return load_packet<1>(from).at[0];
}

template <class T>
FLAG_DEVICE void store(T* to, T value) {
  store_packet<1>(to, Packet<T, 1>{{value}});
}

// Whether every column of a matrix starts on a packet.
template <class T>
FLAG_DEVICE bool is_aligned(const T* start, FLAG_Dim ld) {
  return (reinterpret_cast<std::uintptr_t>(start) | static_cast<std::uintptr_t>(ld) * sizeof(T)) % 16 == 0;
}

template <class T>
FLAG_DEVICE T* element(const FLAG_Strided& a, FLAG_Dim i, FLAG_Dim j) {
  return follow<T>(a.data) + (i * a.row_stride + j * a.col_stride);
}

// c + a b and c - a b, in an order that compiles to fused multiply-adds alone.
template <class T>
FLAG_DEVICE T plus_product(T c, T a, T b) {
  if constexpr (is_complex<T>) {
    return {c.re + a.re * b.re - a.im * b.im, c.im + a.re * b.im + a.im * b.re};
  } else {
    return c + a * b;
  }
}

template <class T>
FLAG_DEVICE T minus_product(T c, T a, T b) {
  return plus_product(c, make<T>(-real_part(a), -imag_part(a)), b);
}

// A thread's place in a grid `Rows` high. Lanes that differ in bit 0 share a row and those that differ in bit 1 a
// column, which lets NVIDIA's shared memory serve a wide read of either in half the passes.
template <int Rows>
struct ThreadPosition {
  FLAG_DEVICE explicit ThreadPosition(int thread) : row(thread / 2 % Rows), col(thread % 2 + thread / (2 * Rows) * 2) {}
  int row, col;
};

}  // namespace flag::kernels
