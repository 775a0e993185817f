// The options that choose a problem's size and its first operand: --n, --matrix, --cond, --rank and --spectrum.
#pragma once

#include "cli/command.hpp"
#include "tools/check/check.hpp"
#include "tools/compare/compare.hpp"
#include "tools/inputs/generator.hpp"
#include "tools/trace/trace.hpp"

namespace flag::cli {

struct Inputs {
  std::vector<Size> sizes;
  std::string matrix;  // a file, or one of the operation's test matrices
  std::vector<double> conditions;
  std::optional<Dim> rank;
  std::vector<std::string> spectrum;
  io::ReadOptions reading;
  std::optional<View> held;  // on the host; it takes the place of a file, and `matrix` is only its name

  void declare(Options& options, const std::string& help_for_sizes, const std::string& help_for_conditions);

  // Whether --matrix is a file. Throws if it is, and there are sizes too.
  bool names_file(const Operation& operation) const;
  // That file's matrix, in its own type unless one is given. Throws if it cannot be the operation's first operand.
  io::MatrixFile read(const Operation& operation, std::optional<Type> type) const;
  // All of the generator's options but the condition number.
  tools::Generator generator(const Operation& operation) const;
};

// What `flag check`, `flag trace` and `flag compare` make of the inputs. The Python package calls these too.
void choose_problems(const Inputs& inputs, const Operation& operation, tools::loops::CheckOptions& options);
void choose_matrix(const Inputs& inputs, const Operation& operation, std::optional<Type> type,
                   tools::loops::TraceOptions& options);
tools::loops::Verdict check_on(const Inputs& inputs, const tools::loops::Loop& loop,
                               tools::loops::CheckOptions options);
compare::Report compare_on(const Inputs& inputs, compare::Request request, const compare::Listener& listener);

}  // namespace flag::cli
