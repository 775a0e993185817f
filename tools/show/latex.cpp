#include "tools/show/latex.hpp"
#include "tools/derive/greek.hpp"

#include <fmt/format.h>

namespace flag::tools::loops {
namespace {

constexpr std::pair<std::string_view, std::string_view> commands[]{
    {"⁻ᴴ", "-H"},
    {"⁻ᵀ", "-T"},
    {"⁻¹", "-1"},
    {"ᴴ", "H"},
    {"ᵀ", "T"},
    {"∧", "\\wedge "},
    {"∨", "\\vee "},
    {"×", "\\times "},
    {"ᾱ", "\\bar\\alpha "},
    {"\\", "\\backslash "},
    {"−", "-"},
    {" ", "\\,"},
    {"·", "\\cdot "},
    {"'", "{}^{\\prime}"},
    {"⋆", "\\star "},
    {"√", "\\surd "},
    {"…", "\\ldots "},
    {"_", "\\_"},
    {"ο", "\\circ "},
};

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

// The LaTeX for each character of a text, or for a power.
std::string characters(std::string_view text) {
  std::string latex;
  while (!text.empty()) {
    const auto command = std::ranges::find_if(commands, [&](const auto& each) { return text.starts_with(each.first); });
    const std::string_view greek = greek_name(text.substr(0, 2));
    if (command != std::end(commands)) {
      latex += command->second;
      text.remove_prefix(command->first.size());
    } else if (!greek.empty()) {
      latex += fmt::format("\\{} ", greek);
      text.remove_prefix(2);
    } else if (std::string_view("<=+,-:()[]./;").find(text[0]) != std::string_view::npos) {
      latex += text[0] == '[' || text[0] == ']' ? fmt::format("{{{}}}", text[0]) : std::string{text[0]};
      text.remove_prefix(1);
    } else {
      latex += take_literal(text);
    }
  }
  return latex;
}

// Blocks that are joined, as in "[A10; A20]", become a matrix.
std::string group_in_latex(const Token& group) {
  if (group.text == "conj" && group.bracket == '(') return "\\overline{" + latex_of(group.inside) + "}";
  const std::string name = group.text.empty() ? "" : "\\mathrm{" + characters(group.text) + "}";
  if (group.bracket == '(') return name + "(" + latex_of(group.inside) + ")";
  Figure figure{.names = {}};
  for (const std::string& row : split_outside_brackets(group.inside, ';'))
    figure.names.push_back(split_outside_brackets(row, ' '));
  const auto fits = [&](const auto& row) { return row.size() == figure.names[0].size(); };
  const bool is_matrix =
      split_outside_brackets(group.inside, ',').size() == 1 && std::ranges::all_of(figure.names, fits);
  return name + (is_matrix ? latex_of(figure) : "{[}" + latex_of(group.inside) + "{]}");
}

std::string token_in_latex(const Token& token) {
  std::string latex = token.kind == Token::Kind::group ? group_in_latex(token) : characters(token.text);
  if (token.kind == Token::Kind::word && is_letter(token.text[0])) latex = "\\mathrm{" + latex + "}";
  if (!token.accent.empty()) latex = fmt::format("\\{}{{{}}}", token.accent == hat ? "widehat" : "widetilde", latex);
  if (!token.subscript.empty()) latex += "_{" + token.subscript + "}";
  return token.power.empty() ? latex : latex + "^{" + characters(token.power) + "}";
}

}  // namespace

std::string verbatim(std::string_view text) {
  std::string latex;
  while (!text.empty()) latex += take_literal(text) + (text.starts_with('/') ? "\\allowbreak " : "");
  return "\\texttt{" + latex + "}";
}

std::string latex_of(std::string_view text) {
  const std::vector<Token> tokens = tokens_of(text);
  const auto is_word = [&](std::size_t k) {
    return k < tokens.size() && tokens[k].kind == Token::Kind::word && is_letter(tokens[k].text[0]);
  };
  std::string latex;
  for (std::size_t k = 0; k < tokens.size(); ++k) {
    const Token& token = tokens[k];
    if (token.text == "√" && k + 1 < tokens.size()) {
      const Token& under = tokens[++k];
      latex += "\\sqrt{" + latex_of(under.bracket == '(' && under.text.empty() ? under.inside : under.written()) + "}";
    } else if (token.text == " " && (is_word(k - 1) || is_word(k + 1))) {
      latex += "\\ ";  // the words of a phrase need more room than the factors of a product
    } else if (token.text == "ᵀ" || token.text == "ᴴ") {
      latex += "{}^{" + characters(token.text) + "}";
    } else {
      latex += token_in_latex(token);
    }
  }
  return latex;
}

std::string latex_of(const Figure& figure) {
  if (figure.names.empty()) return "";
  if (figure.names.size() == 1 && figure.names[0].size() == 1) return latex_of(figure.names[0][0]);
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

}  // namespace flag::tools::loops
