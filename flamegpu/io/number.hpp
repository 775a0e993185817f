// Numbers as programs and people spell them.
#pragma once

#include <flamegpu/io/io.hpp>

#include <complex>
#include <string>

namespace flag::io {

enum class Fault { none, not_a_number, too_large, inexact_integer, not_real };

struct Number {
  std::complex<double> value{};
  bool complex = false;  // as spelled
  Fault fault = Fault::none;
};

// Both take the whole text, and round it once to the precision of `type`.
// 1.5, +.25, 1.5D+02, 1.5-100 (Fortran's three-digit exponent), inf and nan.
Number parse_real(std::string_view text, Type type = Type::float64);
// Those, and 1+2i, 1 - 2j, 1+-2i, 2im, 1+2*I, (1+2j) and (1,2), also with decimal commas.
Number parse_number(std::string_view text, Type type = Type::float64);
inline bool is_number(std::string_view text) { return parse_number(text).fault != Fault::not_a_number; }

// Whether text that is not a pair, "(1,2)", holds a comma before a digit.
bool has_decimal_comma(std::string_view text);

// Whether the text is an integer written in full that `value` only comes near.
bool is_rounded_integer(std::string_view text, double value);

// Digits alone.
std::optional<Dim> parse_count(std::string_view text);

// The end of a sentence that starts with the value.
std::string describe(Fault fault, Type type);

}  // namespace flag::io
