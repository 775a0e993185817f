// Checking and loading the loops in users' source files.
#pragma once

#include "tools/check/check.hpp"
#include "tools/derive/cases.hpp"
#include "tools/load/compiler.hpp"
#include "tools/load/interpreter.hpp"

namespace flag::tools::loops {

// Where the loops come from: an operation of the library, source files, or both.
struct Sources {
  std::vector<std::string> files{};
  std::string operation{};               // empty to leave it to the files
  std::vector<std::string> functions{};  // the loops, in place of those that the files mark or are found to hold
  bool square = false;                   // whether the loops are meant only for square matrices
  Case form{};                           // that the loops are written for
  double timeout = 5;                    // processor seconds for the check of one variant
  // Where the loops are tried. By default that is cpu, or for .cu files the back end that suits them.
  std::string backend{};
  bool prefers_host = false;  // whether by default even a portable kernel in a .cu file is compiled for the host
  std::function<std::vector<Announced>()> script{};  // in place of files: gives what an interpreter has registered

  // Which of the functions that could be a loop count as one, in a file that marks none. With `all`, so do those that
  // others call, and it is enough if one of `functions` exists.
  enum class Search { outermost, all } search = Search::outermost;
  // Files that `files` may use, and whose own loops do not count. Without this list, those are the .m files beside
  // them.
  std::optional<std::vector<std::string>> helpers{};
  std::string precompiled{};  // as in CompileOptions

  bool has_code() const { return !files.empty() || script; }
  // Throws std::invalid_argument if the fields make no sense together.
  void validate() const;
};

// The verdicts on all the loops of some sources, of which there is at least one. A file that gives no loop, and that no
// other file uses, has a failing verdict too.
struct CheckReport {
  std::vector<Verdict> verdicts;

  // The first verdict that is a failure, or else the first.
  const Verdict& worst() const { return *std::ranges::min_element(verdicts, {}, &Verdict::ok); }
};

// Compiles the files and checks each loop in a child process, so that a crash or a hang is only a verdict. Throws
// Failure if the files define an operation wrongly, and another exception if they do not compile or have no variant.
// `judge` runs in that process.
using Judge = std::function<Verdict(const Loop& loop, CheckOptions options)>;
CheckReport check_files(const Sources& sources, std::optional<Type> type = {}, const Judge& judge = check);

// The report as `flag check` prints it, with and without --json.
Json as_json(const CheckReport& report);
std::string as_text(const CheckReport& report);
// The inverse of as_json.
Verdict verdict_from(const Json& object);

// One operation and some of its loops: what derive, show and trace are about. The loops must be registered variants.
struct Selection {
  const Operation* operation;
  std::string defined_in{};             // the file that defines a user's operation
  std::vector<Loop> loops{};            // if there are none, the tools take the operation's own
  std::shared_ptr<const void> files{};  // keeps those that the loops need as they run
};

// Loads the files into this process, once their loops have run to the end in another. Throws as check_files does, and
// Failure if a loop does not end. A loop that only gives a wrong result is loaded.
Selection load(const Sources& sources, std::optional<Type> type = {}, Optimize optimize = Optimize::no);

}  // namespace flag::tools::loops
