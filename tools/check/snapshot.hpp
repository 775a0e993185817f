// Copies of a call's operands, and how they differ from the right values or from what the operands hold now.
#pragma once

#include "tools/derive/partitioning.hpp"

namespace flag::tools::loops {

// The elements of a call's operands at one moment, both triangles included.
class Snapshot {
 public:
  explicit Snapshot(const Call& call);

  std::complex<double> at(std::size_t operand, Dim i, Dim j) const {
    return operands_[operand].values[i + j * operands_[operand].box.m];
  }
  // Whether a part of an operand differs from the right values by more than rounding explains, or holds a NaN.
  bool differs(const Snapshot& right, std::size_t operand, const Rectangle& box) const;
  // The same for all of every operand.
  bool differs(const Snapshot& right) const;

 private:
  struct Operand {
    Rectangle box;
    bool is_secondary;
    double epsilon;
    std::vector<std::complex<double>> values{};
    double largest = 1;
  };

  std::vector<Operand> operands_;
  std::size_t output_;
};

// An element that the operation may not change, and that has changed.
std::optional<View> forbidden_change(const Call& whole, const Snapshot& original);

}  // namespace flag::tools::loops
