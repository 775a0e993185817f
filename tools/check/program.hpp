// Users' source files, compiled against this library and loaded.
#pragma once

#include "tools/check/trial.hpp"
#include <flamegpu/io/interrupts.hpp>

#include <filesystem>

namespace flag::cli {

enum class Optimize : bool { no, yes };

struct Loop {
  derive::Subject subject;
  std::string name;  // as its file has it
  std::string file;
};

struct Loaded {
  std::vector<Announced> definitions;  // of operations
  // The variants that the files mark. If there are none, those of the operations that they define.
  std::vector<Loop> loops;
};

// Each file becomes a library of its own, with what it needs from the others. So two files may use one name.
class Program {
 public:
  // `function`, if given, is taken for a variant of `operation` in each file that defines it. The compiler's messages
  // go to standard error.
  Program(const std::vector<std::string>& sources, const std::string& operation, std::string function,
          Optimize optimize);

  // Runs the files' code, and throws Failure if they define an operation wrongly. One that has no variants gets the
  // loops that its PMEs give.
  Loaded load() const;

 private:
  class Folder {
   public:
    Folder();
    Folder(const Folder&) = delete;
    Folder& operator=(const Folder&) = delete;
    ~Folder();

    std::string operator/(const std::string& name) const { return path_ + "/" + name; }

   private:
    io::Cleanup cleanup_;
    std::string path_;
  };

  Folder folder_;
  std::vector<std::string> sources_, libraries_;
  std::string function_;
};

bool is_identifier(std::string_view name);

// The folder that holds algorithms/: the installed copy, or the checkout.
std::filesystem::path own_sources();

}  // namespace flag::cli
