// The 16-bit numbers and the packed integers of low-bit products, for host and device code alike.
#pragma once

#include <flamegpu/backends/common/elementwise.hpp>

#include <cstdint>

namespace flag::low_bit {

using elementwise::same_bits;

FLAG_HOST_DEVICE inline float from_half(std::uint16_t bits) {
#if defined(__CUDA_ARCH__)
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
#elif defined(__HIP_DEVICE_COMPILE__) || defined(__SYCL_DEVICE_ONLY__)
  return static_cast<float>(same_bits<_Float16>(bits));
#else
  const std::uint32_t size = bits & 0x7fffU;
  const std::uint32_t bias = size >= 0x7c00U ? 255 - 31 : 127 - 15;
  const float value =
      size < 0x400U ? static_cast<float>(size) * 0x1p-24F : same_bits<float>((size << 13U) + (bias << 23U));
  return same_bits<float>(same_bits<std::uint32_t>(value) | (bits & 0x8000U) << 16U);
#endif
}

// Drops the lowest bits, to the nearest and on a tie to even.
FLAG_HOST_DEVICE inline std::uint32_t rounded_off(std::uint32_t bits, unsigned dropped) {
  return (bits + (1U << (dropped - 1)) - 1 + (bits >> dropped) % 2) >> dropped;
}

FLAG_HOST_DEVICE inline std::uint16_t to_half(float value) {
  const auto bits = same_bits<std::uint32_t>(value);
  const std::uint32_t size = bits & 0x7fffffffU;
  std::uint32_t half = 0;
  if (size >= (127 + 16U) << 23U) {
    half = size > 0x7f800000U ? 0x7e00U : 0x7c00U;
  } else if (size >= (127 - 14U) << 23U) {
    half = rounded_off(size - ((127 - 15U) << 23U), 13);
  } else {
    // The floats from 0.5 on are as far apart as the subnormal halves.
    half = same_bits<std::uint32_t>(same_bits<float>(size) + 0.5F) - same_bits<std::uint32_t>(0.5F);
  }
  return static_cast<std::uint16_t>(half | (bits >> 16U & 0x8000U));
}

FLAG_HOST_DEVICE inline std::uint16_t to_bfloat16(float value) {
  const auto bits = same_bits<std::uint32_t>(value);
  return static_cast<std::uint16_t>((bits & 0x7fffffffU) > 0x7f800000U ? 0x7fc0U : rounded_off(bits, 16));
}

// ---- Elements of FLAG_FLOAT, FLAG_HALF or FLAG_BFLOAT16 ----

FLAG_HOST_DEVICE inline std::uint32_t bits_at(FLAG_Datatype type, const void* array, FLAG_Dim i) {
  return type == FLAG_FLOAT ? same_bits<std::uint32_t>(static_cast<const float*>(array)[i])
                            : static_cast<const std::uint16_t*>(array)[i];
}

FLAG_HOST_DEVICE inline float from_bits(FLAG_Datatype type, std::uint32_t bits) {
  if (type == FLAG_HALF) return from_half(static_cast<std::uint16_t>(bits));
  return same_bits<float>(type == FLAG_FLOAT ? bits : bits << 16U);
}

FLAG_HOST_DEVICE inline std::uint32_t to_bits(FLAG_Datatype type, float value) {
  if (type == FLAG_FLOAT) return same_bits<std::uint32_t>(value);
  return type == FLAG_HALF ? to_half(value) : to_bfloat16(value);
}

FLAG_HOST_DEVICE inline float number_at(FLAG_Datatype type, const void* array, FLAG_Dim i) {
  return from_bits(type, bits_at(type, array, i));
}

FLAG_HOST_DEVICE inline void set_number(FLAG_Datatype type, void* array, FLAG_Dim i, float value) {
  if (type == FLAG_FLOAT) {
    static_cast<float*>(array)[i] = value;
  } else {
    static_cast<std::uint16_t*>(array)[i] = static_cast<std::uint16_t>(to_bits(type, value));
  }
}

// ---- A row's codes or zero points ----

// Code i of a row. Of two 4-bit codes that share a byte, the first is in the low bits.
FLAG_HOST_DEVICE inline int code_at(int bits, const void* row, FLAG_Dim i) {
  const auto* bytes = static_cast<const std::uint8_t*>(row);
  return bits == 8 ? bytes[i] : bytes[i >> 1] >> 4 * (i & 1) & 15;
}

FLAG_HOST_DEVICE constexpr int middle_code(int bits) { return 1 << (bits - 1); }

// These turn a code into a float with no conversion instruction. Field j of a word's low half is left in place as part
// of a mantissa, under an exponent that gives its lowest bit the value 1. field_mask has the bits of the field and of
// that exponent, and the resulting float is field_base plus the code.
FLAG_HOST_DEVICE constexpr float field_base(int bits, int j) { return static_cast<float>(1 << (23 - bits * j)); }
FLAG_HOST_DEVICE constexpr std::uint32_t field_mask(int bits, int j) {
  return (127U + 23 - bits * j) << 23U | ((1U << bits) - 1) << bits * j;
}

inline const void* row_of(const FLAG_Packed_rows& array, FLAG_Dim i) {
  return static_cast<const char*>(array.data) + i * array.pitch;
}

inline float zero_point(const FLAG_Qgemv_args& W, FLAG_Dim i, FLAG_Dim group) {
  if (W.zero_kind == FLAG_UNPACKED_ZERO_POINTS) return number_at(W.type, row_of(W.zero_points, i), group);
  const bool given = W.zero_kind == FLAG_PACKED_ZERO_POINTS;
  return static_cast<float>(given ? code_at(W.bits, row_of(W.zero_points, i), group) : middle_code(W.bits));
}

}  // namespace flag::low_bit
