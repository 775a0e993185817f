// An operation's other sides, triangles and transpositions, each as an operation of its own.
#pragma once

#include <flamegpu/flag.hpp>

namespace flag::tools::loops {

// What --side, --upper, --trans and --unit ask for. As in the BLAS, the triangle is the one that is stored.
struct Case {
  Side side = left;
  bool upper = false;
  std::string trans{};  // 'n', 't' or 'c' for each matrix that is only read; 'n' for those left out
  bool unit = false;

  bool operator==(const Case&) const = default;
};

// The operation whose operands are stored as the case says, with its own invariants and loops under the usual numbers.
// It has the same name, is in no registry, and lasts as long as the program. For the usual case it is `operation`.
// Loops that are `written_for_it` become its last variants. Throws std::invalid_argument if there is no such case.
const Operation& in_case(const Operation& operation, const Case& form, std::span<const Variant> written_for_it = {});
// All the cases that an operation has, the usual one first.
std::vector<Case> cases_of(const Operation& operation);
// "--upper --side right", or an empty text for the usual case.
std::string options_for(const Case& form);

// What in_case() made an operation from. Any other operation is its own usual case.
const Operation& usual_operation(const Operation& operation);
Case case_of(const Operation& operation);
// A call of a case as the call of the registered operation that computes it. Any other call stays as it is.
Call usual_call(const Call& call);

}  // namespace flag::tools::loops
