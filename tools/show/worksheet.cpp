// The eight-step worksheet, in LaTeX that needs only the base packages.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tools/show/latex.hpp"

namespace flag::tools::loops {
namespace {

// \fit shrinks a formula that is wider than its row, and the sheet environment one that is longer than a page.
constexpr const char* document_start = R"(\documentclass{article}
\usepackage[margin=1.5cm]{geometry}
\usepackage{array,colortbl,graphicx}
\pagestyle{empty}
\setlength{\parindent}{0pt}
\setlength{\extrarowheight}{2pt}
\setlength{\arraycolsep}{3pt}
\setlength{\arrayrulewidth}{0.7pt}
\thinmuskip=1.5mu
\newsavebox{\formula}
\newsavebox{\whole}
\newcommand{\fit}[1]{\sbox{\formula}{\renewcommand{\arraystretch}{1.1}$#1$}%
  \ifdim\wd\formula>0.95\linewidth\resizebox{0.95\linewidth}{!}{\usebox{\formula}}\else\usebox{\formula}\fi}
\newcommand{\step}[2][0pt]{\hspace*{#1}\parbox{\dimexpr0.88\textwidth-#1}{%
  \raggedright\lineskip=3pt\lineskiplimit=3pt\vspace{3pt}\strut#2\strut\par\vspace{3pt}}}
\newcommand{\assertion}[2][0pt]{\hspace*{#1}$\left\{\parbox{\dimexpr0.84\textwidth-#1}{%
  \raggedright\lineskip=3pt\lineskiplimit=3pt\vspace{2pt}\strut#2\strut\par\vspace{2pt}}\right\}$}
\newcommand{\room}[1]{\rule[-#1]{0pt}{#1}}
\newenvironment{sheet}{\begin{lrbox}{\whole}\begin{tabular}{|c|l|}\hline}{\end{tabular}\end{lrbox}\centering
  \ifdim\dimexpr\ht\whole+\dp\whole>0.98\textheight\resizebox*{!}{0.98\textheight}{\usebox{\whole}}%
  \else\usebox{\whole}\fi\clearpage}
\begin{document}
)";

constexpr const char* and_also = " $\\;\\wedge\\;$ ";

std::string fitted(const std::string& latex) { return "\\fit{" + latex + "}"; }
std::string math(const std::string& formula) { return fitted(latex_of(formula)); }

std::string joined(std::vector<std::string> formulas, const char* separator) {
  std::ranges::transform(formulas, formulas.begin(), math);
  return fmt::to_string(fmt::join(formulas, separator));
}

std::string conjunction(const Assertion& assertion) {
  std::vector<std::string> parts;
  parts.reserve(assertion.matrices.size() + assertion.formulas.size());
  for (const auto& [blocks, contents] : assertion.matrices)
    parts.push_back(fitted(latex_of(blocks) + " = " + latex_of(contents)));
  std::ranges::transform(assertion.formulas, std::back_inserter(parts), math);
  return fmt::to_string(fmt::join(parts, and_also));
}

// The rows of one worksheet. A step that is left to the student has only its room, which tells nothing of the answer.
class Sheet {
 public:
  explicit Sheet(const Algorithm& algorithm) : algorithm_(algorithm) {}

  std::string latex() && {
    const Algorithm& algorithm = algorithm_;
    const Proof& proof = algorithm.proof;
    row("Step", fmt::format("\\textbf{{Algorithm}} {}: {}{}", verbatim(algorithm.name), math(algorithm.heading),
                            algorithm.file.empty() ? "" : "\\par from " + verbatim(algorithm.file)));
    assertion("1a", filled(1, conjunction(proof.precondition), 0.6));
    const std::string pme = proof.pme.empty() ? joined(algorithm.pme_steps, ";\\quad ") : conjunction(proof.pme);
    if (algorithm.has_loop && (!pme.empty() || algorithm.steps < 2)) row("PME", filled(2, pme, 1.5));
    if (!algorithm.prologue.empty()) row("4", joined(algorithm.prologue, " \\par "));
    row("4", "\\textbf{Partition} " + filled(4, figures([&](const CutOperand& cut) {
                                               return fitted(latex_of(cut.letter) + " \\rightarrow " +
                                                             latex_of(cut.halves) + where(cut.starts));
                                             }),
                                             1.3));
    algorithm.has_loop ? loop() : row("8", filled(8, joined(algorithm.updates, " \\par "), 6));
    if (!algorithm.epilogue.empty()) row("", joined(algorithm.epilogue, " \\par "));
    assertion("1b", filled(1, conjunction(proof.postcondition), 0.6));
    if (!algorithm.remark.empty()) row("", algorithm.remark);
    return "\\begin{sheet}\n" + latex_ + "\\end{sheet}\n";
  }

 private:
  void loop() {
    const Algorithm& algorithm = algorithm_;
    const auto state = [&](int step, const Assertion& known, double room) {
      return filled(step, known.empty() ? "not known" : conjunction(known), room);
    };
    const std::string invariant = state(2, algorithm.proof.invariant, 1);
    const std::string guard = algorithm.steps < 3 ? "\\hspace{3.5cm}" : math(algorithm.guard);
    const std::string before_guard = algorithm.steps < 2 ? invariant + "\\hspace{9cm}" : invariant;
    const std::string& note = algorithm.proof.note;
    assertion("2", invariant + (note.empty() ? "" : ", where " + math(note)));
    row("3", "\\textbf{while} " + guard + " \\textbf{do}");
    indent_ = "[1.5em]";
    const bool has_or = algorithm.guard.find("∨") != std::string::npos;
    assertion("2, 3", before_guard + and_also + "\\mbox{" + (has_or ? "(" + guard + ")" : guard) + "}");
    row("5a", "\\textbf{Repartition} " + filled(5, figures([&](const CutOperand& cut) {
                                                  return fitted(latex_of(cut.halves) + " \\rightarrow " +
                                                                latex_of(cut.repartitioned) + where(cut.middle));
                                                }),
                                                1.9));
    assertion("6", state(6, algorithm.proof.before, 2.1));
    row("8", filled(8, joined(algorithm.updates, " \\par "), 2.3));
    assertion("7", state(7, algorithm.proof.after, 2.1));
    row("5b", "\\textbf{Continue with} " + filled(5, figures([&](const CutOperand& cut) {
                                                    return fitted(latex_of(cut.halves) + " \\leftarrow " +
                                                                  latex_of(cut.continued));
                                                  }),
                                                  1.9));
    assertion("2", invariant);
    indent_ = "";
    row("", "\\textbf{endwhile}");
    assertion("2, 3", before_guard + and_also + "\\mbox{$\\neg$(" + guard + ")}");
  }

  static std::string where(const std::string& size) { return size.empty() ? "" : "\\mbox{ where }" + latex_of(size); }

  std::string figures(const std::function<std::string(const CutOperand&)>& one) const {
    std::vector<std::string> all;
    std::ranges::transform(algorithm_.operands, std::back_inserter(all), one);
    return "\\par " + fmt::to_string(fmt::join(all, ",\\quad "));
  }

  std::string filled(int step, const std::string& content, double centimetres) const {
    return step <= algorithm_.steps ? content : fmt::format("\\room{{{}cm}}", centimetres);
  }

  void row(const char* step, const std::string& content, const char* command = "step") {
    latex_ += fmt::format("{} & \\{}{}{{{}}} \\\\ \\hline\n", step, command, indent_, content);
  }

  void assertion(const char* step, const std::string& content) {
    latex_ += "\\rowcolor[gray]{0.93}";
    row(step, content, "assertion");
  }

  const Algorithm& algorithm_;
  std::string latex_;
  const char* indent_ = "";
};

}  // namespace

std::string as_latex(std::span<const Algorithm> algorithms) {
  std::string latex = document_start;
  for (const Algorithm& algorithm : algorithms) latex += Sheet(algorithm).latex();
  return latex + "\\end{document}\n";
}

}  // namespace flag::tools::loops
