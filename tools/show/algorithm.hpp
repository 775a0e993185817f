// One level of a plan as FLAME lays it out, taken from a run of its code.
#pragma once

#include "tools/check/files.hpp"

namespace flag::tools::loops {

// The plans that were asked for, else the selection's loops, else the operation's blocked variants. Throws if a plan is
// wrong or has no steps.
std::vector<Plan> plans_for(const Selection& selection, const std::vector<std::string>& requested);
// The check of the variant at a plan's first level. If that level is no variant, the verdict passes and has no name.
Verdict verdict_on(const Selection& selection, const Plan& plan, Type type);
// A timed run of the call's plan, which is one iteration with no axes if it has no loop. Throws Failure if it stops
// early.
Recording run_plan(const Call& call);

// A matrix of names, with thick lines before one row and one column, or 0 for none.
struct Figure {
  std::vector<std::vector<std::string>> names;
  std::size_t row_line = 0, col_line = 0;
};

// An operand that the algorithm cuts, in two and then in three.
struct CutOperand {
  std::string letter;
  Figure halves, repartitioned{}, continued{};
  std::string starts{}, middle{};  // "ATL is 0 × 0", "A11 is b × b"
};

// All that a listing or a worksheet says about one loop.
struct Algorithm {
  std::string name, file, heading;
  std::string precondition, postcondition;
  std::string invariant;  // empty if none is known
  std::string remark;     // such as that the loop fails its check
  std::vector<CutOperand> operands;
  std::string guard;                       // empty if there is no loop
  std::vector<std::string> before, after;  // the states around the updates, if the invariant is derived
  std::vector<std::string> prologue, updates, epilogue;
};

// Runs every level of the plans that plans_for() gives on the cpu device, and lays each out. A wrong loop is shown as
// it is. Throws Failure if one stops early.
std::vector<Algorithm> show(const Selection& selection, const std::vector<std::string>& plans = {},
                            Type type = Type::float64);

// The algorithms in FLAME notation, for a terminal.
std::string as_text(std::span<const Algorithm> algorithms);
// A whole LaTeX document, with one worksheet for each.
std::string as_latex(std::span<const Algorithm> algorithms);
// A list of their names, invariants and updates.
Json as_json(std::span<const Algorithm> algorithms);

}  // namespace flag::tools::loops
