#include "tools/compare/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace flag::compare {

std::string line(const std::vector<Column>& columns, const Cells& cells) {
  std::string text;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::size_t width = std::max(columns.at(i).width, columns.at(i).heading.size());
    text += fmt::format(fmt::runtime(columns[i].is_text ? "{:<{}}  " : "{:>{}}  "), cells[i], width);
  }
  return text.erase(text.find_last_not_of(' ') + 1) + "\n";
}

std::string heading_line(const std::vector<Column>& columns) {
  Cells headings;
  std::ranges::transform(columns, std::back_inserter(headings), &Column::heading);
  return line(columns, headings);
}

std::string figure(double value, const char* unit) {
  if (std::isnan(value)) return "-";
  const int decimals = std::isnormal(value) ? 2 - static_cast<int>(std::floor(std::log10(std::abs(value)))) : 0;
  return fmt::format("{:.{}f}{}", value, std::max(decimals, 0), unit);
}

std::string ratio(double value) {
  constexpr double smallest_with_two_decimals = 0.1;
  return value >= smallest_with_two_decimals ? fmt::format("{:.2f}x", value) : figure(value, "x");
}

std::string threads_text(int count) { return fmt::format("{} thread{}", count, count == 1 ? "" : "s"); }

}  // namespace flag::compare
