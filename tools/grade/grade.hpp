// Grading a folder of submissions to one exercise.
#pragma once

#include "tools/check/files.hpp"
#include "tools/grade/submissions.hpp"

namespace flag::tools::loops {

struct GradeOptions {
  // The operation and its case, and the teacher's files: one that defines the operation, or helpers that submissions
  // may call.
  Sources sources;
  std::vector<std::string> functions{};  // the names that a submission's loop may have, if not any
  std::string variant{};                 // as for an Exercise
  bool needs_alpha = false;
  std::optional<Type> type{};  // double, if none is given and the operation takes it
  bool gives_hints = true;
};

struct Grade {
  std::string submission;
  Verdict verdict;  // on the loop that passes, else on the likeliest one
};

struct Grades {
  std::string operation, variant;
  std::vector<Grade> grades;
  std::vector<std::string> helpers, ignored;  // as in the Folder

  std::size_t passed() const;
};

// Checks each submission in a process of its own, several at a time. Whatever is wrong with a submission is only its
// verdict. Throws if the exercise makes no sense, or the folder holds no submission.
Grades grade(const std::filesystem::path& path, const GradeOptions& options);

// A sentence for each file that was not graded.
std::vector<std::string> remarks_on(const Grades& grades);
// A table, with the reason for each failure after it.
std::string as_text(const Grades& grades);
std::string as_csv(const Grades& grades);
Json as_json(const Grades& grades);
// Gradescope's results.json. Each submission is one test, and they share the points.
Json for_gradescope(const Grades& grades, double points);

}  // namespace flag::tools::loops
