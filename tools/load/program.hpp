// Users' source files, made ready to run and loaded.
#pragma once

#include <filesystem>
#include <list>

#include "tools/check/files.hpp"
#include "tools/load/scratch.hpp"

namespace flag::tools::loops {

// What a program's files hold for the operation that was asked for, or for any if none was.
struct Loaded {
  std::vector<Announced> definitions;  // of operations
  // The loops of the files, else those of the operations that they define. With no files, the operation's.
  std::vector<Loop> loops;
  std::vector<std::string> unchecked{};  // the files that give neither, and that no other file uses
};

class Program {
 public:
  // Reads the files, and compiles and links those that need it. Throws if a step fails.
  Program(Sources sources, Optimize optimize);

  // Runs the files' static initialisers, and registers their operations and loops, with the loops that PMEs give.
  // With options, it tries each definition in their type and on their device, and throws Failure if one is wrong.
  Loaded load(const std::optional<CheckOptions>& options = {}) const;

  const Sources& sources() const { return sources_; }

 private:
  struct File : SourceText {
    using SourceText::SourceText;
    bool is_given = true;  // and not a helper that was found for the others
    std::size_t unit = 0;  // if it is compiled
    std::vector<std::string> exported{};
  };

  void add_helpers();
  void compile(Optimize optimize);
  std::vector<Announced> run_files() const;
  bool is_helper(const File& file) const;
  std::vector<std::string> loops_in(const File& file, const Operation& operation) const;
  std::optional<Announced> announce(const File& file, const std::string& function, const Operation& operation) const;
  void choose_loops(std::vector<Announced>& announced) const;

  Sources sources_;
  std::list<File> files_;
  std::unique_ptr<Scratch> scratch_;  // if there are files
};

// The folder that holds algorithms/: the installed copy, or the checkout.
std::filesystem::path own_sources();

}  // namespace flag::tools::loops
