// Element types: a run-time tag, and the way between it and C++'s types.
#pragma once

#include <flamegpu/api/types.h>

#include <array>
#include <cfloat>
#include <complex>
#include <concepts>
#include <cstddef>
#include <limits>

namespace flag {

// A size, an index or a stride.
using Dim = FLAG_Dim;

// The type of a matrix's elements.
enum class Type : FLAG_Datatype {
  float32 = FLAG_FLOAT,
  float64 = FLAG_DOUBLE,
  complex64 = FLAG_COMPLEX,
  complex128 = FLAG_DOUBLE_COMPLEX,
  int32 = FLAG_INT,
  constant = FLAG_CONSTANT,  // a number that takes the type of the call it is used in
  float16 = FLAG_HALF,
  bfloat16 = FLAG_BFLOAT16,
  quantized = FLAG_QUANTIZED,  // see quantized.hpp
};

namespace core {

struct TypeTraits {
  Type type;
  const char* name;
  std::size_t bytes;  // of one element
  Type real;          // the type of an element's modulus
  double epsilon;
};

// The one description of the element types. The last row also stands for a value that is no type.
inline constexpr std::array<TypeTraits, 9> type_table{{
    {Type::float32, "float", 4, Type::float32, 0x1p-24},
    {Type::float64, "double", 8, Type::float64, 0x1p-53},
    {Type::complex64, "complex", 8, Type::float32, 0x1p-24},
    {Type::complex128, "double complex", 16, Type::float64, 0x1p-53},
    {Type::int32, "int", sizeof(int), Type::int32, 0x1p-53},
    {Type::float16, "half", 2, Type::float16, 0x1p-11},
    {Type::bfloat16, "bfloat16", 2, Type::bfloat16, 0x1p-8},
    {Type::quantized, "quantized", 0, Type::quantized, 0x1p-53},
    {Type::constant, "constant", 16, Type::constant, 0x1p-53},
}};

constexpr const TypeTraits& traits_of(Type type) {
  const auto code = static_cast<FLAG_Datatype>(type);
  if (code >= FLAG_FLOAT && code <= FLAG_INT) return type_table[code - FLAG_FLOAT];
  if (code >= FLAG_HALF && code <= FLAG_QUANTIZED) return type_table[code - FLAG_HALF + 5];
  return type_table.back();
}

// The least normal number and the largest finite one, of a type that has arithmetic.
constexpr double min_normal(Type type) { return traits_of(type).real == Type::float32 ? FLT_MIN : DBL_MIN; }
constexpr double max_finite(Type type) { return traits_of(type).real == Type::float32 ? FLT_MAX : DBL_MAX; }

}  // namespace core

// Whether the type has 16 bits. Such types serve low-bit products, and have no C++ type and no other arithmetic.
constexpr bool is_narrow(Type type) { return core::traits_of(type).bytes == 2; }

// Throws an Error that says what a 16-bit or quantized matrix is good for.
[[noreturn]] FLAG_API void reject_low_bit(Type type);

// Calls `function` with a zero of the tag's C++ type. Constants count as double complex.
template <class Function>
constexpr decltype(auto) with_element(Type type, Function&& function) {
  switch (type) {
    case Type::float32: return function(0.0F);
    case Type::float64: return function(0.0);
    case Type::complex64: return function(std::complex<float>{});
    case Type::int32: return function(0);
    case Type::float16:
    case Type::bfloat16:
    case Type::quantized: reject_low_bit(type);
    default: return function(std::complex<double>{});
  }
}

// The C++ types that elements can have.
template <class T>
concept Element = std::same_as<T, float> || std::same_as<T, double> || std::same_as<T, std::complex<float>> ||
                  std::same_as<T, std::complex<double>> || std::same_as<T, int>;

// The tag of a C++ type.
template <Element T>
inline constexpr Type type_of = std::same_as<T, float>                 ? Type::float32
                                : std::same_as<T, double>              ? Type::float64
                                : std::same_as<T, std::complex<float>> ? Type::complex64
                                : std::same_as<T, int>                 ? Type::int32
                                                                       : Type::complex128;

// Whether elements have an imaginary part.
constexpr bool is_complex(Type type) { return type == Type::complex64 || type == Type::complex128; }
// Whether the type is float or complex float.
constexpr bool is_single(Type type) { return type == Type::float32 || type == Type::complex64; }
// The type of a complex type's parts. Any other type is its own real type.
constexpr Type real_type(Type type) { return core::traits_of(type).real; }

// The bytes of one element. Throws for Type::quantized, whose elements share bytes.
constexpr std::size_t size_of(Type type) {
  if (type == Type::quantized) reject_low_bit(type);
  return core::traits_of(type).bytes;
}

// The unit roundoff, which is LAPACK's epsilon.
constexpr double epsilon(Type type) { return core::traits_of(type).epsilon; }

// "float", "double", "complex", "double complex", "int", "constant", "half", "bfloat16" or "quantized".
FLAG_API const char* name_of(Type type);

}  // namespace flag
