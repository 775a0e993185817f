#include "tools/grade/grade.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include "tools/check/problems.hpp"
#include "tools/derive/source.hpp"
#include "tools/load/scratch.hpp"
#include "tools/matlab/octave.hpp"

namespace flag::tools::loops {
namespace {

// Processor time for compiling one file, which takes about a second unless the file makes the compiler run away.
constexpr double seconds_to_compile = 30;

// The teacher's helpers need no loop of their own, so only a file that may define the operation is loaded.
const Operation& operation_of(const GradeOptions& options) {
  Sources sources = options.sources;
  std::erase_if(sources.files, [](const std::string& file) {
    const SourceText text(file);
    return !text.words.contains("FLAG_OPERATION") && !text.words.contains("register_operation");
  });
  return *load(sources, options.type).operation;
}

// Among a submission's loops, one with the exercise's number in its name hides the others, and then one that passes.
Verdict best_of(std::vector<Verdict> verdicts, const Submission& submission, const Exercise& exercise) {
  const auto rank = [&](const Verdict& verdict) {
    const bool is_own = std::ranges::count(submission.files, verdict.file) > 0 && !verdict.name.empty();
    return std::tuple(is_own, verdict.kind != wrong_form,
                      !exercise.invariant.empty() && variant_number_in(verdict.name) == exercise.invariant, verdict.ok);
  };
  const Verdict& best = *std::ranges::max_element(verdicts, {}, rank);
  if (!std::get<0>(rank(best))) reject("found no loop of {} in it", exercise.operation->name);
  return best;
}

// What one submission prints or leaves behind must not reach the others.
void isolate(const Scratch& scratch, double seconds) {
  const int nowhere = open("/dev/null", O_WRONLY);
  for (const int output : {STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, output);
  setenv("TMPDIR", scratch.path().c_str(), 1);
  const rlimit limit{static_cast<rlim_t>(seconds), static_cast<rlim_t>(seconds)};
  setrlimit(RLIMIT_CPU, &limit);
}

Verdict verdict_in(const Ending& ending, const Exercise& exercise) {
  if (ending.report.contains("verdict")) return verdict_from(ending.report["verdict"]);
  const bool has_failed = ending.report.contains("failure");
  return {.operation = exercise.operation->name,
          .message = ending.report.value(has_failed ? "failure" : "error", "The code " + ending.how + "."),
          .kind = has_failed            ? "definition"
                  : ending.kind.empty() ? "input"
                                        : ending.kind};
}

}  // namespace

std::size_t Grades::passed() const {
  return std::ranges::count_if(grades, [](const Grade& each) { return each.verdict.ok; });
}

Grades grade(const std::filesystem::path& path, const GradeOptions& options) {
  const DefaultDevice on_cpu;
  Folder folder(path);
  const Exercise exercise(operation_of(options), options.variant, options.needs_alpha);
  const Type type = main_types(*exercise.operation, options.type).front();
  folder.set_aside_helpers(exercise, options.sources.files);
  if (folder.submissions.empty())
    reject("{} holds no submission: no folder, and no file that ends in {}", path.string(), source_extensions);
  // A student must not fail for what the teacher's machine lacks.
  const std::vector<std::string> files = folder.files();
  if (std::ranges::any_of(files, is_matlab)) matlab::require_octave();
  require_compilers(files);

  const Scratch scratch;
  Sources common = options.sources;
  common.operation = exercise.operation->name;
  common.functions = options.functions;
  std::ranges::for_each(common.functions, require_identifier);
  common.search = Sources::Search::all;
  common.prefers_host = true;
  common.helpers = options.sources.files;
  common.helpers->insert(common.helpers->end(), folder.helpers.begin(), folder.helpers.end());
  constexpr int least_to_precompile = 4;
  if (std::ranges::count(files, Language::cpp, language_of) >= least_to_precompile)
    common.precompiled = precompile(scratch.path());

  const double seconds = seconds_to_compile + 2 * common.timeout;
  std::vector<Work> works;
  works.reserve(folder.submissions.size());
  for (const Submission& submission : folder.submissions) {
    works.emplace_back([&](const Send& send, Progress*) {
      isolate(scratch, seconds);
      if (submission.files.empty()) reject("it holds no file that ends in {}", source_extensions);
      common.files = submission.needed_files();
      const auto by_exercise = [&](const Loop& loop, CheckOptions checking) {
        checking.find_fix = options.gives_hints;
        return judge(exercise, submission.files, loop, std::move(checking));
      };
      send({{"verdict", as_json(best_of(check_files(common, type, by_exercise).verdicts, submission, exercise))}});
    });
  }
  Grades grades{exercise.operation->name,
                (exercise.blocked == false ? "unb_" : "") + exercise.invariant,
                {},
                folder.helpers,
                folder.ignored};
  for (std::size_t k = 0; const Ending& ending : in_children(seconds, works))
    grades.grades.push_back({folder.submissions[k++].name, verdict_in(ending, exercise)});
  return grades;
}

}  // namespace flag::tools::loops
