// One level of a plan as FLAME lays it out, taken from a run of its code.
#pragma once

#include "tools/check/check.hpp"

#include "cli/target.hpp"

namespace flag::cli {

// The plans that were asked for, else the files' loops, else the operation's blocked variants.
std::vector<Plan> plans_for(const Selection& selection, const std::vector<std::string>& requested);
// The check of the variant at a plan's first level, if that is one.
std::optional<derive::Verdict> verdict_on(const Selection& selection, const Plan& plan, Type type);
// A run of the plan, which is one iteration with no axes if it has no loop. Throws Failure if it stops early.
derive::Recording run_plan(Call call, const Plan& plan);

// A matrix of names, with thick lines before one row and one column, or 0 for none.
struct Figure {
  std::vector<std::vector<std::string>> names;
  std::size_t row_line = 0, col_line = 0;
};

struct CutOperand {
  std::string letter;
  Figure halves, repartitioned{}, continued{};
  std::string starts{}, middle{};  // "ATL is 0 × 0", "A11 is b × b"
};

struct Algorithm {
  std::string name, file, heading;
  std::string precondition, postcondition;
  std::string invariant;  // empty if none is known
  std::string remark;     // such as that it fails its check
  std::vector<CutOperand> operands;
  std::string guard;                       // empty if there is no loop
  std::vector<std::string> before, after;  // the states around the updates, if the invariant is derived
  std::vector<std::string> prologue, updates, epilogue;
};

Algorithm algorithm_of(const Selection& selection, const Plan& plan, Type type);

std::string as_text(const Algorithm& algorithm);
// A whole document, with one worksheet for each.
std::string as_latex(std::span<const Algorithm> algorithms);

}  // namespace flag::cli
