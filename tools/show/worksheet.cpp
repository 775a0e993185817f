// The eight-step worksheet, in LaTeX that needs only the base packages.
#include <fmt/format.h>

#include "tools/show/algorithm.hpp"

namespace flag::tools::loops {
namespace {

using Lines = std::vector<std::string>;

constexpr std::pair<std::string_view, std::string_view> symbols[]{{"⁻ᴴ", "{}^{-H}"}, {"⁻ᵀ", "{}^{-T}"},
                                                                  {"⁻¹", "{}^{-1}"}, {"ᴴ", "{}^{H}"},
                                                                  {"ᵀ", "{}^{T}"},   {"∧", "\\wedge "},
                                                                  {"∨", "\\vee "},   {"×", "\\times "},
                                                                  {"α", "\\alpha "}, {"ᾱ", "\\bar\\alpha "},
                                                                  {"β", "\\beta "},  {"\\", "\\backslash "},
                                                                  {"−", "-"},        {":=", ":="},
                                                                  {"<", "<"},        {"=", "="},
                                                                  {"+", "+"},        {",", ","},
                                                                  {" ", "\\,"}};

bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool is_digit(char c) { return c >= '0' && c <= '9'; }

// Removes one character, and gives LaTeX that prints it in any mode. LaTeX's fonts have little beyond ASCII.
std::string take_literal(std::string_view& text) {
  const auto first = static_cast<unsigned char>(text[0]);
  text.remove_prefix(1);
  if (is_letter(static_cast<char>(first)) || is_digit(static_cast<char>(first))) return {static_cast<char>(first)};
  if (first <= ' ' || first == 0x7f) return "\\ ";
  if (first < 0x80) return fmt::format(R"(\mbox{{\ttfamily\char{}}})", int{first});
  unsigned code = first & (first < 0xe0 ? 0x1fU : first < 0xf0 ? 0xfU : 0x7U);
  for (; !text.empty() && (text[0] & 0xc0) == 0x80; text.remove_prefix(1)) code = code << 6U | (text[0] & 0x3fU);
  return fmt::format(R"(\mbox{{\ttfamily<U+{:04X}>}})", code);
}

std::string verbatim(std::string_view text) {
  std::string latex;
  while (!text.empty()) latex += take_literal(text) + (text.starts_with('/') ? "\\allowbreak " : "");
  return "\\texttt{" + latex + "}";
}

bool take(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

// A block's name, such as ÂBR or L21, if one comes next.
std::string take_block(std::string_view& text) {
  std::string_view rest = text;
  std::string latex;
  for (char letter = 'A'; letter <= 'Z' && latex.empty(); ++letter) {
    if (take(rest, hatted(letter))) latex = fmt::format("\\widehat{{{}}}", letter);
  }
  if (latex.empty() && take(rest, "Ã")) latex = "\\widetilde{A}";
  if (latex.empty() && is_letter(rest[0])) {
    latex = rest[0];
    rest.remove_prefix(1);
  }
  const std::string_view place = rest.substr(0, rest.find_first_not_of("TBLR0123456789"));
  rest.remove_prefix(place.size());
  if (latex.empty() || (!rest.empty() && (is_letter(rest[0]) || rest[0] == '_'))) return "";
  text = rest;
  return place.empty() ? latex : fmt::format("{}_{{{}}}", latex, place);
}

std::string math(std::string_view text) {
  std::string latex;
  while (!text.empty()) {
    const auto symbol = std::ranges::find_if(symbols, [&](const auto& each) { return text.starts_with(each.first); });
    if (symbol != std::end(symbols)) {
      // A power sits over the subscript of a name.
      const bool on_name = symbol->second.starts_with("{}") && latex.ends_with('}') &&
                           latex.rfind("_{") != std::string::npos &&
                           latex.find('}', latex.rfind("_{")) + 1 == latex.size();
      latex += symbol->second.substr(on_name ? 2 : 0);
      text.remove_prefix(symbol->first.size());
    } else if (const std::string block = take_block(text); !block.empty()) {
      latex += block;
    } else if (is_letter(text[0])) {
      latex += "\\mathrm{";
      while (!text.empty() && (is_letter(text[0]) || is_digit(text[0]) || text[0] == '_')) latex += take_literal(text);
      latex += text.starts_with(' ') ? "}\\," : "}";
    } else if (std::string_view("()[]./;:").find(text[0]) != std::string_view::npos) {
      latex += fmt::format("{{{}}}", text[0]);
      text.remove_prefix(1);
    } else {
      latex += take_literal(text);
    }
  }
  return "$" + latex + "$";
}

// Splits a text at the commas outside brackets, so "A = f(B, C), D = E" gives two equations.
Lines equations_in(const std::string& text) {
  Lines equations{""};
  int depth = 0;
  for (const char c : text) {
    depth += (c == '(') - (c == ')');
    if (c == ',' && depth == 0) {
      equations.emplace_back();
    } else if (c != ' ' || !equations.back().empty()) {
      equations.back() += c;
    }
  }
  return equations;
}

std::string joined(const Lines& formulas, const char* separator) {
  std::string latex;
  for (const std::string& formula : formulas) latex += (latex.empty() ? "" : separator) + math(formula);
  return latex;
}

std::string conjunction(const Lines& equations) {
  std::string latex;
  for (const std::string& equation : equations) {
    const std::string formula = math(equation);
    latex += (latex.empty() ? "" : " $\\;\\wedge\\;$ ") + (equation.size() < 70 ? "\\mbox{" + formula + "}" : formula);
  }
  return latex;
}

std::string matrix(const Figure& figure) {
  std::string latex = R"($\left(\begin{array}{)";
  for (std::size_t j = 0; j < figure.names[0].size(); ++j) latex += j > 0 && j == figure.col_line ? "|c" : "c";
  latex += "}";
  for (std::size_t i = 0; i < figure.names.size(); ++i) {
    if (i > 0) latex += i == figure.row_line ? R"( \\ \hline )" : R"( \\ )";
    latex += joined(figure.names[i], " & ");
  }
  latex += R"(\end{array}\right))";
  latex.erase(std::remove(latex.begin() + 1, latex.end(), '$'), latex.end());
  return latex + "$";
}

std::string worksheet(const Algorithm& algorithm) {
  std::string latex = "\\begin{longtable}{|c|>{\\raggedright\\arraybackslash}p{0.87\\textwidth}|}\\hline\n";
  const auto row = [&](const char* step, const std::string& content, bool in_loop = false) {
    latex += fmt::format("{} & {}{} \\\\ \\hline\n", step, in_loop ? "\\leftskip=1.5em " : "", content);
  };
  const auto assertion = [&](const char* step, const std::string& content, bool in_loop = false) {
    latex += "\\rowcolor[gray]{0.92}";
    row(step, "$\\{$ " + content + " $\\}$", in_loop);
  };
  const std::string invariant =
      algorithm.invariant.empty() ? "no known invariant" : conjunction(equations_in(algorithm.invariant));
  const auto state = [&](const Lines& equations, const char* step) {
    return equations.empty() ? fmt::format("the invariant, on the blocks of step {}", step) : conjunction(equations);
  };
  std::string partition = algorithm.operands.empty() ? "" : "\\textbf{Partition}";
  std::string repartition = "\\textbf{Repartition}";
  std::string continuation = "\\textbf{Continue with}";
  for (const CutOperand& cut : algorithm.operands) {
    partition += fmt::format(" \\par\\smallskip {} $\\rightarrow$ {}", math(cut.letter), matrix(cut.halves));
    if (algorithm.guard.empty()) continue;
    partition += " where " + math(cut.starts);
    repartition += fmt::format(" \\par\\smallskip {} $\\rightarrow$ {} where {}", matrix(cut.halves),
                               matrix(cut.repartitioned), math(cut.middle));
    continuation += fmt::format(" \\par\\smallskip {} $\\leftarrow$ {}", matrix(cut.halves), matrix(cut.continued));
  }
  const char* const gap = "\\par\\vspace{-0.5ex}\\mbox{}";

  row("Step", fmt::format("\\textbf{{Algorithm}} {}: {}{}", verbatim(algorithm.name), math(algorithm.heading),
                          algorithm.file.empty() ? "" : "\\par from " + verbatim(algorithm.file)));
  assertion("1a", math(algorithm.precondition));
  if (!algorithm.prologue.empty()) row("4", joined(algorithm.prologue, " \\par "));
  row("4", partition + gap);
  if (algorithm.guard.empty()) {
    row("8", joined(algorithm.updates, " \\par "));
  } else {
    assertion("2", invariant);
    row("3", "\\textbf{while} " + math(algorithm.guard) + " \\textbf{do}");
    assertion("2, 3", invariant + " $\\;\\wedge\\;$ (" + math(algorithm.guard) + ")", true);
    row("5a", repartition + gap, true);
    assertion("6", state(algorithm.before, "5a"), true);
    row("8", joined(algorithm.updates, " \\par "), true);
    assertion("7", state(algorithm.after, "5b"), true);
    row("5b", continuation + gap, true);
    assertion("2", invariant, true);
    row("", "\\textbf{endwhile}");
    assertion("2, 3", invariant + " $\\;\\wedge\\;\\neg$(" + math(algorithm.guard) + ")");
  }
  if (!algorithm.epilogue.empty()) row("", joined(algorithm.epilogue, " \\par "));
  assertion("1b", math(algorithm.postcondition));
  return latex + "\\end{longtable}\n" + algorithm.remark + "\n\\clearpage\n";
}

}  // namespace

std::string as_latex(std::span<const Algorithm> algorithms) {
  std::string latex = R"(\documentclass{article}
\usepackage[margin=2cm]{geometry}
\usepackage{array,colortbl,longtable}
\setlength{\extrarowheight}{3pt}
\pagestyle{empty}
\begin{document}
)";
  for (const Algorithm& algorithm : algorithms) latex += worksheet(algorithm);
  return latex + "\\end{document}\n";
}

}  // namespace flag::tools::loops
