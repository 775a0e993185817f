// What the subcommands share. Each declares its options and returns its action; subcommands.cpp lists them.
#pragma once

#include <flamegpu/io/io.hpp>

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tools/compare/table.hpp"
#include "tools/inputs/size.hpp"
#include "tools/reject.hpp"
#include "tools/report.hpp"

namespace CLI {
class App;
}

namespace flag::cli {

enum class Status { success = 0, failed = 1, bad_input = 2 };

// The flags that every subcommand takes. --threads is in force by the time an action runs.
struct Common {
  std::optional<Type> type;
  bool json = false;
};

// Ends an action with a message and Status::failed.
using tools::Failure;

// Ends an action with a message and Status::bad_input, as any other exception does.
using tools::reject;

using tools::Size;

// Runs a subcommand whose arguments have been parsed.
using Action = std::function<Status(const Common&)>;

// Binds a subcommand's arguments to variables, which must outlive the action.
// It spares the subcommands from compiling the parser.
class Options {
 public:
  explicit Options(CLI::App& app) : app_(app) {}

  void positional(const std::string& name, std::string& value, const std::string& help, bool required = true);
  void positionals(const std::string& name, std::vector<std::string>& values, const std::string& help);
  void flag(const std::string& names, bool& value, const std::string& help);
  // T is std::string, int, Dim, an optional Dim, double or Size, or a vector of strings, Dims, doubles or Sizes, which
  // takes "A,B" and may be repeated.
  // `placeholder` stands for the value in the help.
  template <class T>
  void option(const std::string& names, const std::string& placeholder, T& value, const std::string& help);
  // An option that may come without its value, which is then empty.
  void optional(const std::string& names, const std::string& placeholder, std::optional<std::string>& value,
                const std::string& help);
  // One value each time, commas and all.
  void repeated(const std::string& names, const std::string& placeholder, std::vector<std::string>& values,
                const std::string& help);
  // --header, --row-names, their negations, and --decimal. The type comes from Common.
  void text_layout(io::ReadOptions& reading);
  void exclusive(const std::string& first, const std::string& second);
  void footer(const std::string& text);

 private:
  CLI::App& app_;
};

template <>
void Options::option(const std::string& names, const std::string& placeholder, Size& value, const std::string& help);
template <>
void Options::option(const std::string& names, const std::string& placeholder, std::vector<Size>& value,
                     const std::string& help);

// Declares a subcommand's options, and gives its action.
using Declare = Action(Options& options);

struct Subcommand {
  const char* name;
  const char* summary;
  Declare* declare;
};

// The manual page, in roff.
std::string manual_page(const CLI::App& app);
// What may stand for the last of the words after "flag", one to a line. With none, the shell offers files.
std::string completions(const CLI::App& app, std::span<const std::string> words);

// Parses the command line and runs the action that it names.
Status run(const std::vector<Subcommand>& subcommands, int argc, char** argv);
// The same with the subcommands of `flag`, whose main function this is.
Status run_flag(int argc, char** argv);
// The same for a program with one action, and none of the common flags.
Status run(const Subcommand& program, int argc, char** argv);

// ---- --distributed: every rank runs the same subcommand, and rank 0 alone reads, writes and prints ----

// Runs a command line. With --distributed in it, an error on any rank becomes the same error on all.
Status on_every_rank(std::span<char* const> words, const std::function<Status()>& command);

// Starts MPI, which must come after any forking. Throws unless all ranks were given the same command.
void join_ranks();
// This is also true if there are no other ranks.
bool is_first_rank();

// ---- Output, which only the first rank writes ----

using tools::Json;

// To standard output, flushed. These throw if it cannot be written. JSON has null for NaN and infinities.
void print(std::string_view text);
void print_json(const Json& object);
// From now on only these two reach standard output. What a user's code prints goes to standard error.
void reserve_standard_output();
// A line for standard error, after "flag: ".
void complain(std::string_view message);
// Prints a tool's warnings and, unless the output is to be JSON, its text. Its progress goes to standard error: on a
// terminal in one line that the next output clears, and elsewhere now and then.
compare::Listener printing_listener(bool json);
// The message without a leading place in FLAG's own sources, which means nothing to a user of the command.
std::string_view message_of(const std::exception& error);
// Reports an error on standard error and, under --json, as the one object on standard output.
Status refuse(std::string_view message, bool json);

}  // namespace flag::cli
