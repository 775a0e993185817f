// One run of a variant on one small problem, held against the result and the invariants, and put into words.
#pragma once

#include "tools/check/problems.hpp"

namespace flag::tools::loops {

// Runs a loop, and judges it by the states of its operands alone. explain() looks at the calls that it made.
class Trial {
 public:
  Trial(const Loop& loop, const Problem& problem, Progress* where = nullptr);

  const Loop& loop() const { return loop_; }
  const Problem& setting() const { return setting_; }
  // "double, n = 8, block size 3"
  const std::string& problem() const { return problem_; }
  // The call on the operands as they were before the loop.
  const Call& given() const { return given_; }
  const Recording& recording() const { return recording_; }
  double residual() const { return residual_; }
  // The error with which the residual ended, if it did.
  const std::string& refusal() const { return refusal_; }
  bool passed() const { return !recording_.fault && residual_ < residual_limit; }

  // Whether the loop moves as the invariant needs.
  bool moves_like(const Invariant& invariant) const;
  // The index of the first iteration after which the invariant does not hold.
  std::optional<std::size_t> first_break(const Invariant& invariant) const;
  // The blocks that do not hold what the invariant asks for after an iteration.
  std::vector<Cell> wrong_blocks(const Invariant& invariant, const Iteration& iteration) const;
  // The blocks in which the loop's result differs from that of the operation's PME or leaf, if it has one.
  std::vector<Cell> wrong_in_result(const Partitioning& blocks) const;

 private:
  Loop loop_;
  Problem setting_;
  Sample original_, operands_;  // on the host, and on the problem's device
  Call given_;                  // on the original operands
  std::string problem_, refusal_;
  Recording recording_;
  double residual_ = NAN;
};

// Clears the outputs that a loop in MATLAB makes for itself.
void clear_made_outputs(const Loop& loop, const Call& call);

// Whether an iteration moves along each of the invariant's axes.
bool sweeps_axes_of(const Invariant& invariant, const Iteration& iteration);
// What the operation's PME or leaf makes of the operands of `given`, if it has one.
std::optional<Snapshot> right_result(const Call& given);
// What the operands of `given` should hold when a loop with the invariant has reached the cuts of `halves`.
Snapshot state_at(const Call& given, const Invariant& invariant, const Partitioning& halves);
// The blocks in which two states differ by more than rounding explains.
std::vector<Cell> differences(const Snapshot& found, const Snapshot& right, const Partitioning& blocks);
// The blocks of `found` that do not hold what the invariant asks for after an iteration. `given` has the original
// operands, on the host.
std::vector<Cell> wrong_blocks(const Call& given, const Invariant& invariant, const Iteration& iteration,
                               const Snapshot& found);

// The iteration whose outer blocks are the largest, or null if there is none.
const Iteration* typical_iteration(const Recording& recording);

// Whether the loop takes no block size, and advances by one row or column at a time.
bool is_unblocked(const Recording& recording);
// How to write the formulas about a run, given a typical iteration. Its operands must still exist.
Lettering lettering_of(const Recording& recording, const Iteration& iteration);

// Describes the first thing that went wrong, with the calls that led to it. `invariant` may be null. With `guesses`, it
// looks for updates that have the effect of a direct write.
Verdict explain(const Trial& trial, const Invariant* invariant, bool guesses = false);

// The single edits to the recorded statements that might fix the loop, with those for the likeliest mistakes first.
std::vector<Edit> candidate_edits(const Trial& failed);

// One line of a loop's listing.
struct Line {
  std::string text;
  std::span<const Step> steps;  // those that it stands for
};

// One line for each call, and for each inner loop that works on parts of the blocks.
std::vector<Line> lines_of(std::span<const Step> steps, const Partitioning& blocks);

}  // namespace flag::tools::loops
