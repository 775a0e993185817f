// The arguments that say what a subcommand is about: an operation, users' source files, or both.
#pragma once

#include "cli/command.hpp"
#include "tools/check/files.hpp"

namespace flag::cli {

namespace loops = tools::loops;
using loops::Optimize;

struct Target {
  std::vector<std::string> words;  // a word with a '.' or '/' is a file
  loops::Sources given;            // by the options
  std::string side = "left";
  std::optional<std::string> trans{};

  void declare(Options& options);
  // --upper, --side, --trans and --unit, which say what case the loops are written for.
  void declare_case(Options& options);

  // For a subcommand that will run the files on these back ends: picks the one to compile for, and to try the loops on
  // first. Without a .cu file that is cpu, unless sim is named, where a host access to device memory is explained.
  void try_on_one_of(const std::vector<std::string>& backends);
  // Throws if the arguments make no sense together.
  loops::Sources sources() const;
  bool has_sources() const { return !sources().files.empty(); }
  std::string operation() const { return sources().operation; }
  // Throws if an output would overwrite a source file.
  void protect(const std::string& output) const;
};

// Loads the files, as loops::load does. From then on, what their code prints goes to standard error.
loops::Selection load(const Target& target, std::optional<Type> type, Optimize optimize = Optimize::no);
// The same for a subcommand that works on the cpu device, which then starts no GPU unless it is asked to.
loops::Selection load_on_cpu(const Target& target, std::optional<Type> type, Optimize optimize = Optimize::no);

}  // namespace flag::cli
