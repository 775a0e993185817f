// The eight-step worksheet, in LaTeX that needs only the base packages.
#include <fmt/format.h>

#include "tools/show/latex.hpp"

namespace flag::tools::loops {
namespace {

using Lines = std::vector<std::string>;

std::string math(std::string_view formula) { return "$" + latex_of(formula) + "$"; }
std::string matrix(const Figure& figure) { return "$" + latex_of(figure) + "$"; }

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
