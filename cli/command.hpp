// What the subcommands share. Each declares its options and returns its action; main.cpp lists them.
#pragma once

#include <flamegpu/io/io.hpp>

#include <functional>
#include <optional>
#include <string>
#include <vector>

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

// Any other exception that leaves an action becomes a message and Status::bad_input.
using Action = std::function<Status(const Common&)>;

// Binds a subcommand's arguments to variables, which must outlive the action. Only options.cpp compiles the parser.
class Options {
 public:
  explicit Options(CLI::App& app) : app_(app) {}

  void positional(const std::string& name, std::string& value, const std::string& help, bool required = true);
  void positionals(const std::string& name, std::vector<std::string>& values, const std::string& help);
  void flag(const std::string& names, bool& value, const std::string& help);
  // T is std::string, int, Dim, double, or a vector of strings or Dims, which takes "A,B" and may be repeated.
  // `placeholder` stands for the value in the help.
  template <class T>
  void option(const std::string& names, const std::string& placeholder, T& value, const std::string& help);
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

struct Subcommand {
  const char* name;
  const char* summary;
  Action (*declare)(Options& options);
};

// Parses the command line and runs the action that it names.
Status run(const std::vector<Subcommand>& subcommands, int argc, char** argv);
// The same for a program with one action, and none of the common flags.
Status run(const Subcommand& program, int argc, char** argv);

using tools::Json;

// To standard output, flushed. These throw if it cannot be written. JSON has null for NaN and infinities.
void print(std::string_view text);
void print_json(const Json& object);
// From now on only these two reach standard output. What a user's code prints goes to standard error.
void reserve_standard_output();
// From now on print, print_json and complain do nothing, as on every rank but the first.
void fall_silent();
// A line for standard error, after "flag: ".
void complain(std::string_view message);
// The message without a leading place in FLAG's own sources, which means nothing to a user of the command.
std::string_view message_of(const std::exception& error);
// Reports an error on standard error and, under --json, as the one object on standard output.
Status refuse(std::string_view message, bool json);

}  // namespace flag::cli
