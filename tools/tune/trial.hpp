// Real problems for a search, and how long they will take.
#pragma once

#include <memory>

#include "tools/compare/problem.hpp"
#include "tools/tune/search.hpp"

namespace flag::tune {

// The cases that are tuned: those that the operation lists, else every side, triangle and transposition. The first is
// the usual one.
std::vector<compare::Case> forms_of(const Operation& operation, Type type);

// Makes problems of one operation on one device, and estimates the time of each from that of a smaller one.
class Trials {
 public:
  // Each problem has the proportions of `shape`, and its order is its largest dimension.
  explicit Trials(Device device, tools::Size shape = 1) : device_(device), shape_(std::move(shape)) {}

  tools::Size size_at(Dim n) const { return shape_.scaled_to(n); }

  // The seconds to make a problem of order n, and then take so many turns on it. It may try smaller ones to find out.
  double cost(const compare::Case& form, Dim n, double turns, const Budget& budget);
  // Null unless the memory is there, and that cost is within the budget.
  std::unique_ptr<Trial> make(const compare::Case& form, Dim n, double turns, const Budget& budget);

 private:
  std::unique_ptr<Trial> make(const compare::Case& form, Dim n);
  double estimate(const compare::Case& form, Dim n, double turns) const;

  Device device_;
  tools::Size shape_;
  Dim n_ = 0;  // of the latest problem, whose times these are
  double making_ = 0, call_ = 0;
};

}  // namespace flag::tune
