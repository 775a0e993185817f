// One level of a plan as FLAME lays it out, taken from a run of its code.
#pragma once

#include "tools/check/files.hpp"
#include "tools/show/proof.hpp"

namespace flag::tools::loops {

// The plans that were asked for, else the selection's loops, else the operation's blocked variants. Throws if a plan is
// wrong or has no steps.
std::vector<Plan> plans_for(const Selection& selection, const std::vector<std::string>& requested);
// The check of the variant at a plan's first level. If that level is no variant, the verdict passes and has no name.
Verdict verdict_on(const Selection& selection, const Plan& plan, Type type);
// A timed run of the call's plan, which is one iteration with no axes if it has no loop. Throws Failure if it stops
// early.
Recording run_plan(const Call& call, const Hooks& hooks = {});
// The invariant that a verdict names, or null.
const Invariant* invariant_in(const Verdict& verdict, const Operation& operation);

// An operand that the algorithm cuts, in two and then in three.
struct CutOperand {
  std::string letter;
  Figure halves, repartitioned{}, continued{};
  std::string starts{}, middle{};  // "ATL is 0 × 0", "A11 is b × b"
};

// A worksheet's steps, in the order in which a course fills them in: 1 the precondition and postcondition, 2 the PME
// and the invariant, 3 the guard, 4 the initialization, 5 the repartitioning, 6 and 7 the states around the updates,
// and 8 the updates.
inline constexpr Dim worksheet_steps = 8;

// All that a listing or a worksheet says about one loop, in the letters that Lettering gives it.
struct Algorithm {
  std::string name, file, heading;
  std::string invariant;  // empty if none is known
  std::string remark;     // such as that the loop fails its check
  std::vector<CutOperand> operands;
  bool has_loop = false;
  std::string guard;
  std::vector<std::string> prologue, updates, epilogue;
  Proof proof;
  std::vector<std::string> pme_steps;  // the PME as calls, if the proof has none
  Dim steps = worksheet_steps;         // all that belongs to a later one is left empty

  // For programs: the invariant and the updates in the one form that serves every type and block size.
  std::string general_invariant;
  std::vector<std::string> general_updates;
};

// What show() lays out.
struct ShowOptions {
  std::vector<std::string> plans{};  // as for plans_for()
  Type type = Type::float64;
  Dim steps = worksheet_steps;  // how many to fill in, from 0
};

// Runs every level of the plans on the cpu device, and lays each out. A wrong loop is shown as it is. Throws Failure if
// one stops early, and std::invalid_argument if the number of steps is out of range.
std::vector<Algorithm> show(const Selection& selection, const ShowOptions& options = {});

// The algorithms in FLAME notation, for a terminal.
std::string as_text(std::span<const Algorithm> algorithms);
// A whole LaTeX document, with one worksheet for each.
std::string as_latex(std::span<const Algorithm> algorithms);
// A list of their names, invariants and updates.
Json as_json(std::span<const Algorithm> algorithms);

}  // namespace flag::tools::loops
