// Where the numbers lie in delimited text, judged from its first records.
#pragma once

#include <flamegpu/io/io.hpp>

#include <span>

#include "flamegpu/io/records.hpp"

namespace flag::io {

// `presumed` names merely are not numbers. Should a number turn up among them, the file is in doubt.
enum class RowNames { none, presumed, certain };

struct Layout {
  char delimiter = ',';
  std::size_t first_row = 0;  // the records before it are titles and headers
  std::size_t margin = 0;     // empty columns on the left
  std::size_t width = 0;      // cells in a row after the margin, with its name
  RowNames names = RowNames::none;
  std::string doubt{};  // where the usual reading may not be the one that was meant
};

Layout find_layout(const Input& input, std::span<const Record> records, const ReadOptions& options);

// The number of cells without any empty ones at the end.
std::size_t filled_width(std::span<const Cell> cells);

// Whether a cell that is not a pair, "(1,2)", holds a comma, which can then only be a decimal mark.
bool has_decimal_comma(std::string_view text);
std::string with_decimal_point(std::string_view text);

}  // namespace flag::io
