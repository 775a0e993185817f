// One run of a variant on one small problem, held against the result and the invariants.
#pragma once

#include "tools/derive/derivation.hpp"
#include "tools/check/record.hpp"

namespace flag::derive {

struct Subject {
  const Operation* operation;
  Variant variant;
  bool takes_alpha = true;  // where the operation leaves alpha to its variants
  std::vector<Edit> edits{};
};

struct Problem {
  Type type;
  std::vector<Dim> sizes;
  Dim block;
};

// Sizes that the block size does and does not divide, smaller than a block, 1 and 0; double first, unless a type is
// given.
std::vector<Problem> problems_for(const Subject& subject, std::optional<Type> type);
// "double, n = 8, block size 3"
std::string describe(const Problem& problem, const Subject& subject);

class Trial {
 public:
  Trial(const Subject& subject, const Problem& problem, Whereabouts* where = nullptr);

  const Recording& recording() const { return recording_; }
  double residual() const { return residual_; }
  bool passed() const { return !recording_.fault && residual_ < residual_limit; }

  // Whether the loop moves as the invariant needs.
  bool moves_like(const Invariant& invariant) const;
  // The index of the first iteration after which the invariant does not hold.
  std::optional<std::size_t> first_break(const Invariant& invariant) const;
  // What the invariant asks for after an iteration.
  Snapshot expected(const Invariant& invariant, const Iteration& iteration) const;
  // The operation's own result, and the loop's.
  Snapshot expected_result() const;
  Snapshot result() const { return Snapshot(operands_.call()); }

 private:
  Call original_call() const;

  Sample original_, operands_;
  bool takes_alpha_;
  Recording recording_;
  double residual_ = NAN;
};

// An iteration in which every block has elements, or else the first.
const Iteration* typical_iteration(const Recording& recording);

}  // namespace flag::derive
