// What a folder of students' work holds.
#pragma once

#include <filesystem>

#include "tools/grade/exercise.hpp"

namespace flag::tools::loops {

// One source file of the folder, or one of its folders with all the source files under that.
struct Submission {
  std::string name;
  std::vector<std::string> files;

  // Those that have a loop, and those that they use, so that a stray file does no harm. All, if none has a loop.
  std::vector<std::string> needed_files() const;
};

struct Folder {
  // In the order of their names. Throws std::invalid_argument if it cannot be read.
  explicit Folder(const std::filesystem::path& path);

  // Takes out the files that are `known` to be the teacher's. So it does with a file that another one uses and that has
  // no loop of the kind which the exercise asks for, and adds that to the helpers.
  void set_aside_helpers(const Exercise& exercise, std::span<const std::string> known);
  // Every source file of every submission.
  std::vector<std::string> files() const;

  std::vector<Submission> submissions;
  std::vector<std::string> helpers{};
  std::vector<std::string> ignored{};  // the files in no language that is known, apart from headers and hidden files
};

}  // namespace flag::tools::loops
