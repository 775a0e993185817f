// Turning what a MATLAB loop has reported into changes of a call's operands, and into steps that an observer sees.
#pragma once

#include "tools/matlab/octave.hpp"
#include "tools/matlab/signature.hpp"

namespace flag::tools::matlab {

// One call of a partitioning function.
struct Event {
  std::string kind;  // "Part", "Repart" or "Cont"
  int depth;         // of the call stack
  Site site;
  std::string option;       // such as "FLA_BR"
  Array heights, widths;    // of the blocks that a Repart gives, or a Cont_with gets
  Array whole;              // all those blocks together
  std::string variable;     // that a Part cuts, if it is no expression
  std::vector<Array> seen;  // the values of watched_variables()
};

Array array_of(const View& A);

// The variables that may hold an output which the loop does not partition.
std::vector<std::string> watched_variables(const Signature& signature);

// Makes the operands go through the states that the events of the outermost loop show. It then stores the results, if
// the function has returned. Throws an Error if one of those has the wrong shape.
void replay(const Call& call, const Signature& signature, std::span<const Event> events,
            std::span<const Array> results);

}  // namespace flag::tools::matlab
