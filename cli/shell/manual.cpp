#include <flamegpu/api/device.hpp>

#include <fmt/format.h>
#include <CLI/CLI.hpp>

#include "cli/command.hpp"

namespace flag::cli {
namespace {

constexpr const char* head = R"(.TH FLAG 1 "" "FLAG {}" "User Commands"
.SH NAME
flag \- derive, check, draw and time dense linear algebra loops
.SH SYNOPSIS
.B flag
.I COMMAND
.RI [ ARGUMENT ...]
.SH DESCRIPTION
FLAG runs FLAME-style algorithms, as they are written in a textbook, on GPUs and CPUs.
Results go to standard output, and progress and messages to standard error.
.SH COMMANDS
)";

constexpr const char* tail = R"(.SH ENVIRONMENT
.TP
.B FLAG_BACKEND
The back end to use, of those that \fBflag info\fP shows.
.TP
.B FLAG_TUNING
The file that \fBflag tune\fP writes, and which calls with no plan follow.
It is \fIflamegpu/tuning.json\fP in \fBXDG_CACHE_HOME\fP or \fI~/.cache\fP unless this is set. With \fBoff\fP, none is read.
.TP
.BR CC ", " CXX
The compilers for source files that are named on the command line.
.SH EXIT STATUS
0 for success, 1 for a numerical failure or a failed check, and 2 for bad usage or input.
.SH SEE ALSO
The manual in \fIshare/doc/flamegpu\fP, under the folder that FLAG was installed in.
)";

std::string escaped(std::string_view text) {
  std::string result = "\\&";
  for (const char letter : text) {
    result += letter == '\\' ? "\\e" : letter == '-' ? "\\-" : letter == '\n' ? "\n.br\n\\&" : std::string(1, letter);
  }
  return result;
}

}  // namespace

std::string manual_page(const CLI::App& app) {
  std::string page = fmt::format(head, version());
  for (const CLI::App* command : app.get_subcommands({})) {
    page += ".SS flag " + command->get_name();
    for (const CLI::Option* option : command->get_options(&CLI::Option::get_positional)) {
      const std::string word = option->get_name() + (option->get_expected_max() > 1 ? "..." : "");
      page += option->get_required() ? " " + word : " [" + word + "]";
    }
    page += "\n" + escaped(command->get_description()) + ".\n";
    for (const CLI::Option* option : command->get_options()) {
      const std::string names = CLI::detail::find_and_replace(option->get_name(false, true), ",", ", ");
      const std::string value = option->get_type_size() == 0 ? "" : option->get_type_name();
      page += fmt::format(".TP\n\\fB{}\\fP \\fI{}\\fP\n{}\n", escaped(names), escaped(value),
                          escaped(option->get_description()));
    }
    if (!command->get_footer().empty()) page += ".PP\n" + escaped(command->get_footer()) + "\n";
  }
  return page + tail;
}

}  // namespace flag::cli
