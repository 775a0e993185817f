// What a subcommand is about: an operation, users' source files, or both.
#pragma once

#include "cli/command.hpp"
#include "tools/check/program.hpp"

namespace flag::cli {

struct Target {
  std::vector<std::string> words;  // a word with a '.' or '/' is a file
  std::string op, function;
  double timeout = 5;

  void declare(Options& options);

  std::vector<std::string> sources() const;
  bool has_sources() const { return !sources().empty(); }
  // Empty if it is left to the files. Throws if the arguments make no sense together.
  std::string operation() const;
  // Throws if an output would overwrite a source file.
  void protect(const std::string& output) const;
};

// A list with one object for each loop, as `flag check` reports it. Each runs in a process of its own.
Json check_loops(const Target& target, const Program& program, std::optional<Type> type, bool mend);

struct Selection {
  const Operation* operation;
  std::string defined_in;   // empty for the library's
  std::vector<Loop> loops;  // the files', of that operation
};

// Loads the files into this process, once their loops have been seen to run to the end in another. Throws Failure if
// one does not.
Selection load(const Target& target, std::optional<Type> type, Optimize optimize = Optimize::no);

// The message for files that have no loop of this operation, or of any.
std::string nothing_marked(const std::string& operation);

}  // namespace flag::cli
