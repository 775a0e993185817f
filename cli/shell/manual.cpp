#include <flamegpu/api/device.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/usage.hpp"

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

std::string manual_page(const std::vector<Usage>& subcommands) {
  std::string page = fmt::format(head, version());
  for (const auto& [name, summary, options, footer] : subcommands) {
    page += ".SS flag " + name;
    for (const OptionUsage& option : options) {
      if (!option.is_positional()) continue;
      const std::string word = option.names.front() + (option.repeats ? "..." : "");
      page += option.required ? " " + word : " [" + word + "]";
    }
    page += "\n" + escaped(summary) + ".\n";
    for (const OptionUsage& option : options) {
      page += fmt::format(".TP\n\\fB{}\\fP \\fI{}\\fP\n{}\n", escaped(fmt::to_string(fmt::join(option.names, ", "))),
                          escaped(option.placeholder), escaped(option.help));
    }
    if (!footer.empty()) page += ".PP\n" + escaped(footer) + "\n";
  }
  return page + tail;
}

}  // namespace flag::cli
