// What a long-running subcommand shows while it works.
#pragma once

#include <unistd.h>

#include <cstdio>
#include <utility>

#include "cli/command.hpp"
#include "tools/compare/table.hpp"
#include "tools/compare/timing.hpp"

namespace flag::cli {

// Says on standard error what a tool is doing: on a terminal in one line that changes, elsewhere now and then.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  // It also prints the tool's warnings and, unless the output is to be JSON, its text.
  compare::Listener listener(bool json) {
    const auto text = [this, json](const std::string& lines) {
      clear();
      if (!json) print(lines);
    };
    const auto warning = [this](const std::string& sentence) {
      clear();
      complain(sentence);
    };
    return {std::bind_front(&Progress::show, this), text, warning};
  }

 private:
  void show(const std::string& text) {
    if (watch_.seconds() < next_ || !is_first_rank()) return;
    next_ = watch_.seconds() + (on_terminal_ ? 0.1 : 5);
    clear();
    std::fputs((on_terminal_ ? text : text + "\n").c_str(), stderr);
    shown_ = on_terminal_;
  }

  void clear() {
    if (std::exchange(shown_, false)) std::fputs("\r\x1b[K", stderr);
  }

  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  bool shown_ = false;
  compare::Stopwatch watch_;
  double next_ = 1;
};

}  // namespace flag::cli
