#include "tools/show/latex.hpp"

#include <fmt/format.h>

namespace flag::tools::loops {
namespace {

constexpr std::pair<std::string_view, std::string_view> symbols[]{
    {"⁻ᴴ", "{}^{-H}"}, {"⁻ᵀ", "{}^{-T}"},
    {"⁻¹", "{}^{-1}"}, {"ᴴ", "{}^{H}"},
    {"ᵀ", "{}^{T}"},   {"∧", "\\wedge "},
    {"∨", "\\vee "},   {"×", "\\times "},
    {"α", "\\alpha "}, {"ᾱ", "\\bar\\alpha "},
    {"β", "\\beta "},  {"\\", "\\backslash "},
    {"−", "-"},        {":=", ":="},
    {"<", "<"},        {"=", "="},
    {"+", "+"},        {",", ","},
    {" ", "\\,"},      {"-", "-"},
    {"·", "\\cdot "},  {"'", "{}^{\\prime}"},
};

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

bool take(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

// A block's name, such as ÂBR or L21, if one comes next.
std::string take_block(std::string_view& text) {
  std::string_view rest = text;
  std::string latex;
  for (char letter = 'A'; letter <= 'z' && latex.empty(); ++letter) {
    if (is_letter(letter) && take(rest, hatted(letter))) latex = fmt::format("\\widehat{{{}}}", letter);
  }
  if (latex.empty() && take(rest, "Ã")) latex = "\\widetilde{A}";
  if (latex.empty() && take(rest, "ŷ")) latex = "\\widehat{y}";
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

}  // namespace

std::string verbatim(std::string_view text) {
  std::string latex;
  while (!text.empty()) latex += take_literal(text) + (text.starts_with('/') ? "\\allowbreak " : "");
  return "\\texttt{" + latex + "}";
}

std::string latex_of(std::string_view text) {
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
      // The words of a phrase need more room than the factors of a product.
      const bool is_function = text.substr(0, text.find(' ')).find('(') != std::string_view::npos;
      if (!is_function && latex.ends_with("\\,") && !latex.ends_with("\\,\\,")) latex += "\\,";
      latex += "\\mathrm{";
      while (!text.empty() && (is_letter(text[0]) || is_digit(text[0]) || text[0] == '_')) {
        latex += take(text, "_") ? "\\_" : take_literal(text);
      }
      latex += text.starts_with(' ') ? "}\\," : "}";
    } else if (std::string_view("()[]./;:").find(text[0]) != std::string_view::npos) {
      latex += fmt::format("{{{}}}", text[0]);
      text.remove_prefix(1);
    } else {
      latex += take_literal(text);
    }
  }
  return latex;
}

std::string latex_of(const Figure& figure) {
  std::string latex = R"(\left(\begin{array}{)";
  for (std::size_t j = 0; j < figure.names[0].size(); ++j) latex += j > 0 && j == figure.col_line ? "|c" : "c";
  latex += "}";
  for (std::size_t i = 0; i < figure.names.size(); ++i) {
    if (i > 0) latex += i == figure.row_line ? R"( \\ \hline )" : R"( \\ )";
    for (std::size_t j = 0; j < figure.names[i].size(); ++j)
      latex += (j > 0 ? " & " : "") + latex_of(figure.names[i][j]);
  }
  return latex + R"(\end{array}\right))";
}

bool suits_browsers(std::string_view latex) { return latex.find("\\mbox") == std::string_view::npos; }

std::vector<std::string> equations_in(const std::string& text) {
  std::vector<std::string> equations{""};
  int depth = 0;
  for (const char c : text) {
    depth += (c == '(' || c == '[') - (c == ')' || c == ']');
    if (c == ',' && depth == 0) {
      equations.emplace_back();
    } else if (c != ' ' || !equations.back().empty()) {
      equations.back() += c;
    }
  }
  return equations;
}

}  // namespace flag::tools::loops
