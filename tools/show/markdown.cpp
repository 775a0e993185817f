// A user's text is kept from becoming markup by setting it as code. Backslashes would not do, since MathJax looks for
// dollar signs after Markdown has removed them.
#include "tools/show/markdown.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include "tools/show/latex.hpp"

namespace flag::tools::loops {
namespace {

using Lines = std::vector<std::string>;

Lines split_at(const std::string& text, const char* separators) {
  Lines parts;
  boost::split(parts, text, boost::is_any_of(separators));
  std::erase(parts, "");
  return parts;
}

// A run of backticks that the text does not hold, and so cannot close.
std::string fence_for(const std::string& text, std::string fence) {
  while (text.find(fence) != std::string::npos) fence += '`';
  return fence;
}

std::string code_span(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, ' ');
  const std::string fence = fence_for(text, "`");
  return fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 || text.empty() ? " " : "", text);
}

std::string code_block(const Lines& lines) {
  const std::string text = fmt::to_string(fmt::join(lines, "\n"));
  return fmt::format("{0}\n{1}\n{0}", fence_for(text, "```"), text);
}

// Whether Markdown leaves a word as it is. A dot before a letter may make a link of it.
bool is_plain_word(const std::string& word) {
  unsigned char previous = 0;
  for (const unsigned char c : word) {
    if (c < 0x80 && !std::isalnum(c) && std::string_view("(),.:;'=").find(static_cast<char>(c)) == std::string::npos)
      return false;
    if (std::exchange(previous, c) == '.' && std::isalpha(c)) return false;
  }
  return true;
}

// A sentence, in which the words that could be taken for markup are code. A number at its start could begin a list.
std::string prose(const std::string& text) {
  Lines words;
  for (const std::string& word : split_at(text, " ")) {
    const bool numbered = words.empty() && std::isdigit(static_cast<unsigned char>(word[0]));
    const std::size_t end = word.find_last_not_of(",.:;") + 1;
    words.push_back(is_plain_word(word) && !numbered ? word : code_span(word.substr(0, end)) + word.substr(end));
  }
  return fmt::to_string(fmt::join(words, " "));
}

std::string in_dollars(std::string latex) {
  // Some renderers take a "<" for HTML, and a dollar sign after a space for text.
  for (std::size_t at = 0; (at = latex.find('<', at)) != std::string::npos;) latex.replace(at, 1, "\\lt ");
  return "$" + latex + (latex.empty() || latex.ends_with(' ') ? "{}$" : "$");
}

std::string typeset(const std::string& formula) {
  const std::string latex = latex_of(formula);
  return suits_browsers(latex) ? in_dollars(latex) : code_span(formula);
}

std::string typeset(const Figure& figure) {
  const std::string latex = latex_of(figure);
  return suits_browsers(latex) ? in_dollars(latex) : code_span(fmt::to_string(figure.names));
}

// Each equation is a formula of its own, so that a line can break between them.
std::string typeset_invariant(const std::string& text) {
  if (!suits_browsers(latex_of(text))) return code_span(text);
  Lines equations = split_outside_brackets(text, ',');
  for (std::string& equation : equations) equation = typeset(equation);
  return fmt::to_string(fmt::join(equations, ", &ensp;"));
}

// One formula on each line.
std::string typeset_lines(Lines formulas) {
  for (std::string& formula : formulas) formula = typeset(formula);
  return fmt::to_string(fmt::join(formulas, "  \n"));
}

std::string paragraphs(Lines parts) {
  std::erase(parts, "");
  return fmt::to_string(fmt::join(parts, "\n\n"));
}

std::string block_quote(const std::string& markdown) {
  std::string text = "> ";
  for (const char c : markdown) text += c == '\n' ? "\n> " : std::string(1, c);
  return text;
}

std::string in_file(const std::string& file) { return file.empty() ? "" : " in " + code_span(file); }

// Where the formula starts that ends a line of a message, if one does.
std::size_t formula_in(const std::string& line) {
  constexpr std::string_view before_fix = ", to give ";
  const std::size_t after_label = line.find_first_not_of(' ', line.starts_with("   ") ? 0 : line.find(':') + 1);
  for (const char* label : {"It keeps invariant ", "  Invariant ", "  It should hold:", "  It held before:"}) {
    if (line.starts_with(label)) return after_label;
  }
  if (line.find(" := ") == std::string::npos) return std::string::npos;
  if (line.starts_with("  ")) return after_label;
  const std::size_t fix = line.rfind(before_fix);
  return fix != std::string::npos ? fix + before_fix.size() : fix;
}

// The indented lines of a message are aligned rows, and the others are sentences. A formula may end one of either.
std::string section_on(const Verdict& verdict) {
  Lines parts{fmt::format("{}: {}, a variant of {}{}", verdict.ok ? "✓ **ok**" : "✗ **FAILED**",
                          code_span(verdict.name), code_span(verdict.operation), in_file(verdict.file))};
  Lines rows;
  const auto add = [&](const std::string& paragraph) {
    if (!rows.empty()) parts.push_back(code_block(std::exchange(rows, {})));
    parts.push_back(paragraph);
  };
  for (const std::string& line : split_at(verdict.message, "\n\r")) {
    // A statement may have its place in the source after it.
    if (const std::size_t start = formula_in(line), end = std::min(line.find("   (", start), line.size());
        start < end) {
      const std::string formula = line.substr(start, end - start);
      const bool is_statement = formula.find(" := ") != std::string::npos;
      Lines words{prose(line.substr(0, start)), is_statement ? typeset(formula) : typeset_invariant(formula),
                  prose(line.substr(end))};
      std::erase(words, "");
      add(fmt::to_string(fmt::join(words, " ")));
    } else if (line.starts_with("  ")) {
      rows.push_back(line.substr(2));
    } else {
      add(prose(line));
    }
  }
  add("");
  return paragraphs(parts);
}

std::string section_on(const Invariant& invariant, const Derived& derived) {
  Lines updates = invariant.update_texts();
  for (std::string& update : updates) update = derived.in_its_terms(update);
  return paragraphs({fmt::format("**{}**, {}{}", prose(invariant.name), prose(describe(invariant.axes)),
                                 invariant.file.empty() ? "" : "," + in_file(invariant.file)),
                     "Invariant: " + typeset_invariant(derived.in_its_terms(invariant.text)),
                     block_quote(invariant.has_loop() ? typeset_lines(updates) : std::string(why_no_loop))});
}

std::string section_on(const Algorithm& algorithm) {
  Lines parts{fmt::format("**Algorithm** {}: {}", code_span(algorithm.name), typeset(algorithm.heading)),
              algorithm.invariant.empty() ? "" : "Invariant: " + typeset_invariant(algorithm.invariant),
              prose(algorithm.remark), typeset_lines(algorithm.prologue),
              algorithm.operands.empty() ? "" : "**Partition**"};
  Lines repartition{"**Repartition**"}, continuation{"**Continue with**"};
  const auto where = [](const std::string& size) { return size.empty() ? "" : " where " + typeset(size); };
  for (const CutOperand& cut : algorithm.operands) {
    const std::string halves = typeset(cut.halves);
    parts.push_back(fmt::format("{} $\\rightarrow$ {}{}", typeset(cut.letter), halves, where(cut.starts)));
    if (cut.continued.names.empty()) continue;
    repartition.push_back(fmt::format("{} $\\rightarrow$ {}{}", halves, typeset(cut.repartitioned), where(cut.middle)));
    continuation.push_back(fmt::format("{} $\\leftarrow$ {}", halves, typeset(cut.continued)));
  }
  const std::string updates = typeset_lines(algorithm.updates);
  if (!algorithm.has_loop) return paragraphs({paragraphs(parts), updates});
  return paragraphs(
      {paragraphs(parts), "**while** " + typeset(algorithm.guard) + " **do**",
       block_quote(paragraphs({paragraphs(repartition), "---", updates, "---", paragraphs(continuation)})),
       "**endwhile**", typeset_lines(algorithm.epilogue)});
}

std::string sections_on(const auto& items) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "" : "\n\n---\n\n") + section_on(item);
  return text + "\n";
}

}  // namespace

std::string as_markdown(const CheckReport& report) { return sections_on(report.verdicts); }

std::string as_markdown(const Derived& derived) {
  Lines parts{prose(summary_of(derived))};
  for (const Invariant& invariant : derived.invariants) parts.push_back(section_on(invariant, derived));
  return paragraphs(parts) + "\n";
}

std::string as_markdown(std::span<const Algorithm> algorithms) { return sections_on(algorithms); }

}  // namespace flag::tools::loops
