// What the tools need from a Python interpreter that has loaded them.
#pragma once

#include <flamegpu/api/annotation.hpp>

#include <unistd.h>

#include "tools/load/child.hpp"
#include "tools/load/source_text.hpp"

namespace flag::tools::loops {

// The Python package sets those that it needs.
struct Interpreter {
  // Runs Python files, and returns all that Python code has registered.
  std::vector<Announced> (*run_files)(const std::vector<std::string>& files) = nullptr;
  // Registers a function of one of those files as a variant. Nothing if the file has no such function.
  std::optional<Announced> (*announce)(const std::string& file, const std::string& function,
                                       const Operation& operation) = nullptr;
  pid_t (*fork)() = ::fork;  // leaves the interpreter usable in the child
  // Takes the place of in_child in a program whose other threads might not survive a fork. The work may throw.
  decltype(&in_child) in_place = nullptr;
  // A line of a notebook's cell, which is in no file. Empty if the site is in none.
  std::string (*cell_line)(const Site& site) = nullptr;
};

inline Interpreter interpreter;

}  // namespace flag::tools::loops
