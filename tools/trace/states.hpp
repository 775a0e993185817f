// What the operands hold during a traced run: their numbers, if they are few, and the blocks that are wrong.
#pragma once

#include <nlohmann/json.hpp>

#include <set>

#include "tools/show/algorithm.hpp"

namespace flag::tools::loops {

// The largest order of a matrix whose numbers a page has room for.
inline constexpr Dim max_order_in_numbers = 8;

bool has_room_for_numbers(const Call& call);

// One run of a call's plan, on a copy of its operands.
class States {
 public:
  // If the verdict is a failure, these iterations are held against its invariant, or all of them if there are none.
  States(const Call& call, const Verdict& verdict, const std::set<std::size_t>& judged);

  const Recording& recording() const { return recording_; }
  // Each operand's elements by columns, after so many steps. Null if there is no room for numbers.
  Json numbers_after(std::size_t steps) const { return numbers_.empty() ? Json() : numbers_.at(steps); }
  // Whether a part of an operand breaks the invariant after an iteration.
  bool is_wrong_after(std::size_t iteration, const View& part) const;
  // Whether a block of a wrong loop's result differs from the operation's.
  bool ends_wrong(const Cell& cell, const Partitioning& blocks) const;

 private:
  // Adds the latest numbers again, with the present ones wherever they lie in `changed`, or everywhere if that is null.
  void add_numbers(const View* changed);

  Sample operands_;
  Recording recording_;
  std::vector<Json> numbers_;  // at the start, and after each step
  std::map<std::size_t, std::vector<View>> wrong_;
  std::optional<Snapshot> result_, right_result_;
};

}  // namespace flag::tools::loops
