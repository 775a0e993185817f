#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <utility>

#include "tools/compare/benchmark.hpp"

namespace flag::cli {

// Says on standard error what a long run is doing: on a terminal in one line that changes, elsewhere now and then.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  void show(const std::string& text) {
    if (watch_.seconds() < next_) return;
    next_ = watch_.seconds() + (on_terminal_ ? 0.1 : 5);
    clear();
    std::fputs((on_terminal_ ? text : text + "\n").c_str(), stderr);
    shown_ = on_terminal_;
  }

  void show(Dim n, const compare::Entrant& next, int round, int rounds) {
    const std::string stage = round == 0 ? "warm-up" : fmt::format("round {} of {}", round, rounds);
    show(fmt::format("n = {}, {}: {} on {}", n, stage, next.label(), next.backend()));
  }

  void clear() {
    if (std::exchange(shown_, false)) std::fputs("\r\x1b[K", stderr);
  }

 private:
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  bool shown_ = false;
  compare::Stopwatch watch_;
  double next_ = 1;
};

}  // namespace flag::cli
