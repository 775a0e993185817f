#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "tools/show/algorithm.hpp"

namespace flag::cli {
namespace {

using Lines = std::vector<std::string>;

std::size_t columns_in(const std::string& text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xc0U) != 0x80U; });
}

// Each row of names is one line, and so is the thick line between two rows.
Lines draw(const Figure& figure) {
  Lines lines;
  for (std::size_t i = 0; i < figure.names.size(); ++i) {
    std::string line;
    std::string rule;
    for (std::size_t j = 0; j < figure.names[i].size(); ++j) {
      const bool cut = j > 0 && j == figure.col_line;
      line += (cut ? " │ " : " ") + figure.names[i][j];
      rule += cut ? "─┼─" : "─";
      for (std::size_t k = 0; k < figure.names[i][j].size(); ++k) rule += "─";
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

// Side by side, about their middle lines.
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

std::string indented(std::size_t indent, const Lines& lines) {
  std::string text;
  for (const std::string& line : lines) text += std::string(indent, ' ') + line + "\n";
  return text;
}

struct Request {
  Target target;
  std::vector<std::string> plans;
  bool latex = false;
};

Status show(const Request& request, const Common& common) {
  const Selection selection = load(request.target, common.type);
  set_default_device(Device("cpu"));
  std::vector<Algorithm> algorithms;
  for (const Plan& plan : plans_for(selection, request.plans)) {
    for (Plan level = plan; !level.is_default() && level.variant() != "leaf"; level = level.inner()) {
      algorithms.push_back(algorithm_of(selection, level, common.type.value_or(Type::float64)));
    }
  }
  std::string text;
  Json listed = Json::array();
  for (const Algorithm& algorithm : algorithms) {
    text += (text.empty() ? "" : "\n") + as_text(algorithm);
    listed.push_back({{"name", algorithm.name},
                      {"invariant", algorithm.invariant.empty() ? Json() : Json(algorithm.invariant)},
                      {"updates", algorithm.updates}});
  }
  if (request.latex) text = as_latex(algorithms);
  common.json ? print_json({{"algorithms", listed}, {request.latex ? "latex" : "text", text}}) : print(text);
  return Status::success;
}

}  // namespace

std::string as_text(const Algorithm& algorithm) {
  std::string text = fmt::format("Algorithm {}: {}\n", algorithm.name, algorithm.heading);
  if (!algorithm.invariant.empty()) text += "Invariant: " + algorithm.invariant + "\n";
  if (!algorithm.remark.empty()) text += algorithm.remark + "\n";
  text += indented(2, algorithm.prologue) + (algorithm.operands.empty() ? "" : "  Partition\n");
  for (const CutOperand& cut : algorithm.operands) {
    text += beside(4, {{cut.letter + " →"}, draw(cut.halves), {cut.starts.empty() ? "" : "where " + cut.starts}});
  }
  if (algorithm.guard.empty()) return text + indented(2, algorithm.updates);

  text += "  while " + algorithm.guard + " do\n    Repartition\n";
  for (const CutOperand& cut : algorithm.operands) {
    text += beside(6, {draw(cut.halves), {"→"}, draw(cut.repartitioned), {"where " + cut.middle}});
  }
  const std::string rule = "    " + fmt::format("{:─<48}\n", "");
  text += rule + indented(4, algorithm.updates) + rule + "    Continue with\n";
  for (const CutOperand& cut : algorithm.operands) text += beside(6, {draw(cut.halves), {"←"}, draw(cut.continued)});
  return text + "  endwhile\n" + indented(2, algorithm.epilogue);
}

Action declare_show(Options& options) {
  const auto request = std::make_shared<Request>();
  request->target.declare(options);
  options.repeated("--plan", "P", request->plans,
                   "Show each level of this plan; may be repeated (default: every loop)");
  options.flag("--latex", request->latex, "Print the derivation's worksheet, as a LaTeX document");
  options.footer("Example: flag show chol --plan var3 --latex > worksheet.tex");
  return [request](const Common& common) { return show(*request, common); };
}

}  // namespace flag::cli
