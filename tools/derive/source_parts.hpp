// The parts of a source file that are alike in several languages.
#pragma once

#include "tools/derive/source.hpp"

namespace flag::tools::loops {

// An operand that the loop cuts.
struct Cutting {
  char letter;
  Way down, across;

  bool both() const { return down && across; }
  // Fills in each '@' with the operand's letter.
  std::string named(std::string text) const {
    std::ranges::replace(text, '@', letter);
    return text;
  }
};

std::vector<Cutting> cuttings(const SourceFile& file);
// A derived loop through two dimensions takes each to its own end. A stated one moves through them in step.
inline bool is_crossed(const Invariant& invariant) { return invariant.iterate && invariant.axes.size() > 1; }

// The lines of the comment that starts the file. Throws if the operation or the function has no valid name.
std::vector<std::string> preamble(const SourceFile& file);
// "View A, View B", for the type "View ".
std::string operand_list(const Operation& operation, const char* type);

// How C++ or Python spells what the two have in common.
struct Dialect {
  std::string library;     // what comes before each of FLAG's names
  std::string complex;     // the type of a complex number
  std::string inner_plan;  // the last argument of a call to the loop's own operation
};

// A function's name and its arguments.
struct CallCode {
  std::string function;
  std::vector<std::string> arguments;

  std::string text() const;
};

// The call of sweep or sweep_2d that the loop runs over.
CallCode sweep_code(const SourceFile& file, const Dialect& dialect, const std::string& block_size);
// The names of an operand's blocks, with a line for each row if it has nine. `indent` is the column of the first name.
std::string block_names(const Cutting& cut, std::size_t indent);
// One of an invariant's updates. The function's name is left without the dialect's prefix, since it may be a user's.
CallCode update_code(const Call& update, const Partitioning& model, const Dialect& dialect);
// Indented statements, with the invariant's updates beside them as comments that start with `mark`.
std::string with_formulas(const std::vector<std::string>& statements, const Invariant& invariant, std::size_t indent,
                          const char* mark);

// The most columns that a line should take.
inline constexpr std::size_t line_limit = 120;

}  // namespace flag::tools::loops
