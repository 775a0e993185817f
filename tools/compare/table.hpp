// Tables for a terminal, and the figures in them.
#pragma once

#include <string>
#include <vector>

namespace flag::compare {

using Cells = std::vector<std::string>;

// Its widths are set before any line is, so that lines can be printed as they are measured.
struct Column {
  std::string heading;
  std::size_t width = 0;  // at least the heading's
  bool is_text = false;   // numbers are set to the right
};

std::string heading_line(const std::vector<Column>& columns);
std::string line(const std::vector<Column>& columns, const Cells& cells);

// These give "-" for NaN.
std::string figure(double value, const char* unit = "");  // three digits or more, and no exponent
std::string ratio(double value);

}  // namespace flag::compare
