// What the tools need from a Python interpreter that has loaded them.
#pragma once

#include <flamegpu/api/annotation.hpp>

#include <unistd.h>

#include "tools/check/child.hpp"

namespace flag::tools::loops {

struct Sources;

// Runs code that needs no compiler, and returns what it has registered. Each process that loads the code calls it once.
using Script = std::function<std::vector<Announced>(const Sources& sources)>;

// The Python package sets those that it needs.
struct Interpreter {
  Script run_files{};
  pid_t (*fork)() = ::fork;  // leaves the interpreter usable in the child
  // Takes the place of in_child in a program whose other threads might not survive a fork. The work may throw.
  decltype(&in_child) in_place = nullptr;
  // A line of a notebook's cell, which is in no file. Empty if the site is in none.
  std::string (*cell_line)(const Site& site) = nullptr;
};

inline Interpreter interpreter;

inline bool is_python(std::string_view file) { return file.ends_with(".py"); }

}  // namespace flag::tools::loops
