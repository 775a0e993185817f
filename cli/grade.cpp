#include "tools/grade/grade.hpp"

#include <nlohmann/json.hpp>

#include "cli/target.hpp"

namespace flag::cli {
namespace {

struct GradeRequest : Target {
  std::string folder, variant;
  std::optional<std::string> csv, gradescope;
  double points = 1;
  bool no_hints = false, alpha = false;

  // Opens an output now, so that a bad name is found before the work is done.
  void open(std::optional<io::OutputFile>& file, const std::string& path) const {
    if (loops::language_of(path)) reject("{} is the name of a source file, which would be overwritten", path);
    file.emplace(path);
  }
};

Status grade(const GradeRequest& request, const Common& common) {
  if (request.points <= 0 || !std::isfinite(request.points)) reject("--points must be a positive number");
  const bool prints_csv = request.csv && request.csv->empty();
  if (prints_csv && common.json) reject("--csv needs a file, since --json takes the standard output");
  const std::string results = request.gradescope.value_or("").empty() ? "results.json" : *request.gradescope;
  if (request.gradescope && request.csv == results) reject("--csv and --gradescope both name {}", results);
  std::optional<io::OutputFile> csv, gradescope;
  if (request.csv && !prints_csv) request.open(csv, *request.csv);
  if (request.gradescope) request.open(gradescope, results);
  reserve_standard_output();
  set_default_device(Device("cpu"));

  // The functions are those of the submissions, which are not among the sources yet.
  Target teacher = request;
  const std::vector<std::string> functions = std::exchange(teacher.given.functions, {});
  const loops::Grades grades = loops::grade(
      request.folder, {teacher.sources(), functions, request.variant, request.alpha, common.type, !request.no_hints});
  if (csv) {
    csv->write(as_csv(grades));
    csv->commit();
  }
  if (gradescope) {
    gradescope->write(for_gradescope(grades, request.points).dump(2, ' ', false, Json::error_handler_t::replace) +
                      "\n");
    gradescope->commit();
  }
  for (const std::string& remark : common.json || prints_csv ? remarks_on(grades) : std::vector<std::string>())
    complain("warning: " + remark);
  common.json ? print_json(as_json(grades)) : print(prints_csv ? as_csv(grades) : as_text(grades));
  return grades.passed() == grades.grades.size() ? Status::success : Status::failed;
}

}  // namespace

Action declare_grade(Options& options) {
  const auto request = std::make_shared<GradeRequest>();
  options.positional("FOLDER", request->folder,
                     "The submissions: each source file in it is one, and so is each folder");
  request->declare(options);
  request->declare_case(options);
  options.flag("--square", request->given.square, "The loop is meant only for square matrices");
  options.option("--variant", "K", request->variant,
                 "The invariant that was set: 3 or var3, or unb_var3 for an unblocked loop (default: any)");
  options.flag("--alpha", request->alpha, "The loop must take the coefficient alpha");
  options.flag("--no-hints", request->no_hints, "Withhold the suggested edits");
  options.optional("--csv", "FILE", request->csv, "Write the grades there as CSV, or with no file print them so");
  options.optional("--gradescope", "FILE", request->gradescope, "Write them for Gradescope (default: results.json)");
  options.option("--points", "P", request->points, "The points that the submissions share in that file (default: 1)");
  options.footer(
      "A SOURCE is the teacher's: it defines the operation, or is a helper that submissions may call.\n"
      "Exits with 0 if every submission passes, and otherwise with 1.\n"
      "Example: flag grade submissions --op chol --variant 3 --csv grades.csv");
  return [request](const Common& common) { return grade(*request, common); };
}

}  // namespace flag::cli
