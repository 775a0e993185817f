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
  // The first element in a part of an operand that differs from the right value by more than rounding explains, or is
  // NaN. It is given by its row and column in the operand.
  std::optional<std::pair<Dim, Dim>> first_wrong(const Snapshot& right, std::size_t operand,
                                                 const Rectangle& box) const;
  // Whether any operand has such an element.
  bool differs(const Snapshot& right) const;
  // Whether a part of an operand is the same in both, bit for bit, and whether all the operands are.
  bool equals(const Snapshot& other, std::size_t operand, const Rectangle& box) const;
  bool equals(const Snapshot& other) const;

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
