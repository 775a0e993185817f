// Users' source files, compiled against this library and loaded.
#pragma once

#include <flamegpu/io/interrupts.hpp>

#include <filesystem>

#include "tools/check/files.hpp"

namespace flag::tools::loops {

// What a program's files hold for the operation that was asked for, or for any if none was.
struct Loaded {
  std::vector<Announced> definitions;  // of operations
  // The variants that the files mark, else those of the operations that they define. With no files, the operation's.
  std::vector<Loop> loops;
};

// Each C or C++ file becomes a library of its own, with what it needs from the others. So two files may use one name.
class Program {
 public:
  // Compiles and links the files. The compiler's messages go to standard error. Throws if either step fails.
  Program(Sources sources, Optimize optimize);

  // Runs the files' static initialisers, and registers what they mark. An operation that has no variants gets the
  // loops that its PMEs give. With options, it tries each definition in their type and on their device, and throws
  // Failure if one is wrong.
  Loaded load(const std::optional<CheckOptions>& options = {}) const;

  // The back end on which its loops are to be tried.
  const std::string& backend() const { return sources_.backend; }

 private:
  void compile(Optimize optimize);
  std::vector<Announced> load_compiled() const;
  std::string scratch(const std::string& name) const { return *folder_ + "/" + name; }

  Sources sources_;
  io::Cleanup cleanup_;
  std::shared_ptr<const std::string> folder_;  // of the compiled files, which is removed with the program
};

// Gives an operation that has no variants the loops that its PMEs give.
void register_derived(const Operation& operation);

// The folder that holds algorithms/: the installed copy, or the checkout.
std::filesystem::path own_sources();

}  // namespace flag::tools::loops
