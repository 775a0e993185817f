// Running a loop under an observer: its iterations, their calls, and what they leave in the operands.
#pragma once

#include "tools/check/edit.hpp"

namespace flag::derive {

// The elements of a call's operands, both triangles, by columns.
class Snapshot {
 public:
  Snapshot() = default;
  explicit Snapshot(const Call& call);

  std::complex<double> at(std::size_t operand, Dim i, Dim j) const {
    return values_[operand][i + j * lengths_[operand]];
  }
  // Whether a part of an operand differs by more than rounding explains, or holds a NaN.
  bool differs(const Snapshot& right, std::size_t operand, const Box& box) const;
  bool differs(const Snapshot& right) const;

 private:
  std::vector<std::vector<std::complex<double>>> values_;
  std::vector<Dim> lengths_;
  std::vector<double> tolerances_;
  bool has_companion_ = false;
};

struct Step {
  Call call;           // a scalar is a view only if it lies in an operand
  int inner_loop = 0;  // which of the loops inside the recorded one makes it, if any
  double seconds = 0, flops = 0;
};

struct Iteration {
  Partitioning blocks;
  std::vector<Axis> axes;
  Site site;
  std::vector<Step> steps{};
  std::optional<Snapshot> after{};      // if it was watched to its end
  std::optional<Exposure> workspace{};  // one that it cut along with the operands
};

// What stopped a run, in its last iteration if that is open.
struct Fault {
  enum class Kind { misuse, forbidden_write, no_progress, too_long } kind;
  std::string message;
  std::optional<Call> call{};  // the one at fault, if any
  std::optional<View> written{};
  bool in_iteration = false;
};

struct Recording {
  Call whole;
  std::vector<Step> before{}, after{};  // outside the loop: all are `before` if there is none
  std::vector<Iteration> iterations{};
  std::string discord{};  // how two operands were cut differently along one dimension, if they were
  std::optional<Fault> fault{};
};

// Where a run has got to, for a process that outlives it.
struct Whereabouts {
  std::array<char, 128> problem;
  std::array<char, 512> file;
  int line, iteration;
};

// Runs a variant's own code, even on empty operands. It takes snapshots, and stops at a write to an input or to the
// other triangle.
Recording watch(const Variant& variant, const Call& call, std::span<const Edit> edits = {},
                Whereabouts* where = nullptr);
// Submits a call with its plan, and times the calls that its first level makes.
Recording time_calls(const Call& call);

}  // namespace flag::derive
