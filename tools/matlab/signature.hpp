// Which of an operation's operands a MATLAB function takes and returns.
#pragma once

#include <flamegpu/flag.hpp>

#include "tools/load/source_text.hpp"

namespace flag::tools::matlab {

// The function takes the operands in their order, and then a block size if it is blocked. It may leave out the last
// ones if they are outputs, which it then makes itself. Scalars have Greek names, and may stand anywhere. It returns
// all the outputs, in their order.
struct Signature {
  // Throws std::invalid_argument, and says what the function should be, if it does not fit.
  Signature(const loops::SourceText& file, const Operation& operation);

  struct Argument {
    enum class Kind { operand, alpha, beta, block } kind;
    std::size_t operand = 0;
  };

  // The names that an operand has in the function. Each is empty if the function does not take it, or return it.
  struct Names {
    std::string parameter, result;
    std::string holder;  // the variable that the result is copied from at the end, or else the result
  };

  bool takes(Argument::Kind kind) const { return std::ranges::count(arguments, kind, &Argument::kind) > 0; }

  std::vector<Argument> arguments;
  std::vector<Names> operands;
};

// Whether the operation adds to that operand.
bool adds_to(const Operation& operation, std::size_t operand);

}  // namespace flag::tools::matlab
