// Algorithms for a terminal, and as JSON.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "tools/show/algorithm.hpp"

namespace flag::tools::loops {
namespace {

using Lines = std::vector<std::string>;

// Each row of names is one line, and so is the thick line between two rows.
Lines draw(const Figure& figure) {
  Lines lines;
  for (std::size_t i = 0; i < figure.names.size(); ++i) {
    std::string line;
    std::string rule;
    for (std::size_t j = 0; j < figure.names[i].size(); ++j) {
      const bool cut = j > 0 && j == figure.col_line;
      std::size_t width = 0;
      for (const auto& row : figure.names) width = std::max(width, columns_in(row[j]));
      line += (cut ? " │ " : " ") + figure.names[i][j] + std::string(width - columns_in(figure.names[i][j]), ' ');
      rule += cut ? "─┼─" : "─";
      for (std::size_t k = 0; k < width; ++k) rule += "─";
    }
    if (i > 0 && i == figure.row_line) lines.push_back(rule + "─");
    lines.push_back(line + " ");
  }
  if (lines.size() == 1) return {"(" + lines[0] + ")"};
  for (std::string& line : lines) {
    const bool top = &line == &lines.front();
    const bool bottom = &line == &lines.back();
    line = fmt::format("{}{}{}", top ? "⎛" : bottom ? "⎝" : "⎜", line, top ? "⎞" : bottom ? "⎠" : "⎟");
  }
  return lines;
}

// Sets the parts side by side, with their middle lines level. A single part is only indented.
std::string beside(std::size_t indent, const std::vector<Lines>& parts) {
  std::size_t height = 0;
  for (const Lines& part : parts) height = std::max(height, part.size());
  std::string text;
  for (std::size_t i = 0; i < height; ++i) {
    std::string line(indent, ' ');
    for (const Lines& part : parts) {
      const std::size_t top = (height - part.size()) / 2;
      line += (i >= top && i - top < part.size() ? part[i - top] : std::string(columns_in(part[0]), ' ')) + " ";
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::string listing(const Algorithm& algorithm) {
  std::string text = fmt::format("Algorithm {}: {}\n", algorithm.name, algorithm.heading);
  if (!algorithm.invariant.empty()) text += "Invariant: " + algorithm.invariant + "\n";
  if (!algorithm.remark.empty()) text += algorithm.remark + "\n";
  text += beside(2, {algorithm.prologue}) + (algorithm.operands.empty() ? "" : "  Partition\n");
  for (const CutOperand& cut : algorithm.operands) {
    text += beside(4, {{cut.letter + " →"}, draw(cut.halves), {cut.starts.empty() ? "" : "where " + cut.starts}});
  }
  if (!algorithm.has_loop) return text + beside(2, {algorithm.updates});

  text += "  while " + algorithm.guard + " do\n    Repartition\n";
  const auto cuts = std::span(algorithm.operands).first(algorithm.steps < 5 ? 0 : algorithm.operands.size());
  for (const CutOperand& cut : cuts) {
    text += beside(6, {draw(cut.halves), {"→"}, draw(cut.repartitioned), {"where " + cut.middle}});
  }
  const std::string rule = "    " + fmt::format("{:─<48}\n", "");
  text += rule + beside(4, {algorithm.updates}) + rule + "    Continue with\n";
  for (const CutOperand& cut : cuts) text += beside(6, {draw(cut.halves), {"←"}, draw(cut.continued)});
  return text + "  endwhile\n" + beside(2, {algorithm.epilogue});
}

}  // namespace

std::string as_text(std::span<const Algorithm> algorithms) {
  std::string text;
  for (const Algorithm& algorithm : algorithms) text += (text.empty() ? "" : "\n") + listing(algorithm);
  return text;
}

Json as_json(std::span<const Algorithm> algorithms) {
  Json list = Json::array();
  for (const Algorithm& each : algorithms) {
    list.push_back(
        {{"name", each.name}, {"invariant", or_null(each.general_invariant)}, {"updates", each.general_updates}});
  }
  return list;
}

}  // namespace flag::tools::loops
