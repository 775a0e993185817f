// flag compare
#include "tools/compare/compare.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "cli/inputs.hpp"
#include "cli/structure.hpp"
#include "cli/target.hpp"
#include "cli/tiling.hpp"

namespace flag::cli {
namespace {

struct CompareArguments {
  compare::Request request;
  Target target;
  Tiling tiling;
  Inputs inputs;
  std::string csv, html;
};

// Fails now, and not after the timing, if an output cannot be written or would overwrite another file that is named.
void check_outputs(const CompareArguments& arguments) {
  std::vector<std::filesystem::path> taken;
  for (const std::string* path : {&arguments.inputs.matrix, &arguments.csv, &arguments.html}) {
    if (path->empty()) continue;
    std::error_code unresolved;
    const auto resolved = std::filesystem::weakly_canonical(std::filesystem::absolute(*path), unresolved);
    if (!unresolved && std::ranges::count(taken, resolved) > 0) {
      reject("{} is named twice among --matrix, --csv and --html, and would be overwritten", *path);
    }
    taken.push_back(resolved);
    if (path != &arguments.inputs.matrix) const io::OutputFile trial(*path);
  }
}

// Reads --matrix. If the user has not picked a triangle, the file's entries do.
compare::Input read_first_operand(const Inputs& inputs, compare::Request& request, const Operation& operation) {
  const std::string& path = inputs.matrix;
  io::MatrixFile file = inputs.read(operation, operation.test_case ? std::nullopt : request.type);
  const Parameter& first = operation.parameters.front();
  std::string note;
  const bool may_choose = first.structure != Structure::general && operation.reduce && !request.lower && !request.upper;
  if (may_choose && !is_zero_above_diagonal(file.matrix)) {
    if (is_zero_below_diagonal(file.matrix)) {
      request.upper = true;
    } else if (first.structure == Structure::triangular) {
      note = path + " is not triangular, so only its lower triangle was used.";
    } else if (const auto violation = hermitian_violation(file)) {
      reject("{}: the matrix is not Hermitian: {}. Give --lower or --upper to use one triangle", path, *violation);
    }
  }
  return {path, std::move(file.matrix), note};
}

// What is wrong with a triangular input, if anything, to explain a residual that fails.
std::string singularity(const Operation& operation, const Matrix& A) {
  if (!compare::Case{&operation}.has_diagonal()) return "";
  const auto diagonal = diagonal_values(A);
  const auto zero = std::ranges::find(diagonal, 0.0);
  if (zero == diagonal.end()) return "";
  return fmt::format("; diagonal entry {} of the triangle is zero", zero - diagonal.begin() + 1);
}

std::string failure_in(const compare::Report& report, const std::string& hint) {
  const auto failed = std::ranges::find_if_not(report.rows, &compare::Row::passed);
  if (failed == report.rows.end() || !report.conditions.empty()) return "";
  const auto count = std::ranges::count(report.rows, false, &compare::Row::passed);
  const std::string cause = failed->info != 0 ? failed_pivot(report.matrix.empty() ? "input" : report.matrix,
                                                             *report.setting.operation, failed->info)
                                              : failed_residual(failed->residual).value_or("") + hint;
  return fmt::format("{} of {} rows failed, first {} on {} at n = {}: {}", count, report.rows.size(),
                     failed->candidate.label(), failed->candidate.backend(), failed->n.text(), cause);
}

Status run_compare(CompareArguments& arguments, const Common& common) {
  auto& [request, target, tiling, inputs, csv, html] = arguments;
  target.try_on_one_of(request.backends);
  request.operation =
      target.has_sources() ? load(target, common.type, Optimize::yes).operation->name : target.operation();
  request.type = common.type;
  request.tiling = tiling;
  std::erase_if(request.options, [](const auto& option) { return option.second.empty(); });
  tiling.start();
  loops::register_derived_loops(compare::comparable(request.operation));
  if (is_first_rank()) check_outputs(arguments);
  target.protect(csv);
  target.protect(html);

  const compare::Report report = compare_on(inputs, std::move(request), printing_listener(common.json));
  io::OutputFiles files;
  if (is_first_rank() && !csv.empty()) files.add(csv).write(as_csv(report));
  if (is_first_rank() && !html.empty()) files.add(html).write(as_html(report));
  files.commit();
  if (common.json) print_json(as_json(report));
  if (report.failure.empty()) return Status::success;
  complain(report.failure);
  return Status::failed;
}

}  // namespace

compare::Report compare_on(const Inputs& inputs, compare::Request request, const compare::Listener& listener) {
  const Operation& operation = compare::comparable(request.operation);
  request.sizes = inputs.sizes;
  request.conditions = inputs.conditions;
  request.generator = inputs.generator(operation);
  if (inputs.names_file(operation))
    request.input = is_first_rank() ? read_first_operand(inputs, request, operation) : compare::Input{inputs.matrix};
  const std::string hint =
      request.input && is_first_rank() && !request.unit ? singularity(operation, request.input->matrix) : "";

  compare::Report report = compare::run(std::move(request), listener);
  report.failure = failure_in(report, hint);
  return report;
}

Action declare_compare(Options& options) {
  const auto arguments = std::make_shared<CompareArguments>();
  compare::Request& request = arguments->request;
  arguments->target.declare(options);
  arguments->inputs.declare(
      options, "Sizes (default: 125 to 2000, or 500 to 8000 with a GPU; for a product with a vector, beyond the cache)",
      "Compare the errors at these condition numbers");
  options.option("--block", "B,...", request.blocks, "Block sizes (default: 32 to 256, or 128 to 1024 on a GPU)");
  options.repeated("--plan", "P", request.plans, "Time this plan in place of every variant; may be repeated");
  options.option("--backend", "B,...", request.backends, "Back ends (see flag info)");
  arguments->tiling.declare(options, true);
  arguments->tiling.declare_distributed(options);
  options.option("--side", "left|right", request.side, "Where the triangular matrix stands (default: left)");
  options.flag("--lower", request.lower, "Use the lower triangle (the default)");
  options.flag("--upper", request.upper, "Use the upper triangle");
  options.exclusive("--lower", "--upper");
  options.option("--trans", "n|t|c", request.trans, "As it is, transposed or adjoint; for gemm, two letters");
  options.flag("--unit", request.unit, "Take the triangle's diagonal as ones");
  for (const Operation* operation : operations()) {
    for (const TestCase::Option& own : operation->test_options) {
      if (request.options.contains(own.name)) continue;
      options.option("--" + own.name, own.values, request.options[own.name],
                     fmt::format("For {}: {}", operation->name, own.summary));
    }
  }
  options.option("--batch", "COUNT", request.batch,
                 "Run each loop on this many small matrices at once (default sizes: 8, 16 and 32)");
  options.option("--rounds", "R", request.rounds,
                 "Rounds after the warm-up (default 0: from 2 to 12, by their length)");
  options.option("--csv", "FILE", arguments->csv, "Write the rows as CSV");
  options.option("--html", "FILE", arguments->html, "Write one self-contained page with plots");
  options.footer(
      "Exits with 1 if a residual is not under 30, or a pivot fails, except with --cond.\n"
      "Example: flag compare chol --n 500,1000,2000 --block 64,128 --html chol.html\n"
      "         flag compare qr_gs --n 5000x40 --cond 1e2,1e8,1e14 --html stability.html");
  return [arguments](const Common& common) { return run_compare(*arguments, common); };
}

}  // namespace flag::cli
