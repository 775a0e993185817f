// The assertions of a worksheet: what holds before, in and after a loop, as equations between partitioned matrices.
#pragma once

#include "tools/derive/derivation.hpp"

namespace flag::tools::loops {

// A matrix of names or formulas, with thick lines before one row and one column, or 0 for none.
struct Figure {
  std::vector<std::vector<std::string>> names;
  std::size_t row_line = 0, col_line = 0;
};

// Gives the text for one block of a figure.
using CellText = std::function<std::string(const Cell&)>;

// An operand's blocks. The thick lines are where a loop along these axes stands before an iteration, or after it.
Figure figure_of(const Partitioning& blocks, std::size_t operand, const CellText& text, std::span<const Axis> axes = {},
                 bool after = false);

// Whether the case that an operation stands for takes the diagonal of this operand as ones.
bool is_unit_triangle(const Operation& operation, std::size_t operand);

// Equations that all hold.
struct Assertion {
  std::vector<std::pair<Figure, Figure>> matrices{};
  std::vector<std::string> formulas{};

  bool empty() const { return matrices.empty() && formulas.empty(); }
};

// An assertion that is not known is empty.
struct Proof {
  Assertion precondition{}, postcondition{}, pme{}, invariant{};
  Assertion before{}, after{};  // the updates
  std::string note{};           // what a letter stands for, if no equation says it
};

// The proof for a loop that computes `whole`. `invariant` is null if none is known. It has no PME unless that is
// derived.
Proof proof_of(const Call& whole, const Invariant* invariant, const Lettering& lettering);

}  // namespace flag::tools::loops
