// Checking and loading the loops in users' source files.
#pragma once

#include "tools/check/check.hpp"
#include "tools/check/interpreter.hpp"

namespace flag::tools::loops {

// Where the loops come from: an operation of the library, source files, or both.
struct Sources {
  std::vector<std::string> files{};
  std::string operation{};  // empty to leave it to the files
  std::string function{};   // a variant of `operation` that its file does not mark with FLAG_VARIANT
  double timeout = 5;       // processor seconds for the check of one variant
  // Where the loops are tried. By default that is cpu, or for .cu files the back end that suits them.
  std::string backend{};
  bool prefers_host = false;  // whether by default even a portable kernel in a .cu file is compiled for the host
  Script script{};            // in place of files

  bool has_code() const { return !files.empty() || script; }
  // Throws std::invalid_argument if the fields make no sense together.
  void validate() const;
};

// The verdicts on all the loops of some sources. There is at least one.
struct CheckReport {
  std::vector<Verdict> verdicts;
  // The files that gave no variant. They may be helpers of the others, or submissions that would be overlooked.
  std::vector<std::string> unchecked{};

  // The first verdict that is a failure, or else the first.
  const Verdict& worst() const { return *std::ranges::min_element(verdicts, {}, &Verdict::ok); }
};

// Compiles the files and checks each loop in a child process, so that a crash or a hang is only a verdict. Throws
// Failure if the files define an operation wrongly, and another exception if they do not compile or have no variant.
// `choose` runs in that process, and may change the options for the loop's operation.
using Choose = std::function<void(const Operation& operation, CheckOptions& options)>;
CheckReport check_files(const Sources& sources, std::optional<Type> type = {}, const Choose& choose = {});

// The report as `flag check` prints it, with and without --json.
Json as_json(const CheckReport& report);
std::string as_text(const CheckReport& report);

// One operation and some of its loops: what derive, show and trace are about. The loops must be registered variants.
struct Selection {
  const Operation* operation;
  std::string defined_in{};   // the file that defines a user's operation
  std::vector<Loop> loops{};  // if there are none, the tools take the operation's own
};

enum class Optimize : bool { no, yes };

// Loads the files into this process, once their loops have run to the end in another. Throws as check_files does, and
// Failure if a loop does not end. A loop that only gives a wrong result is loaded.
Selection load(const Sources& sources, std::optional<Type> type = {}, Optimize optimize = Optimize::no);

}  // namespace flag::tools::loops
