#include "tools/trace/trace.hpp"

#include "cli/inputs.hpp"
#include "cli/target.hpp"
#include "cli/tiling.hpp"

namespace flag::cli {

void choose_matrix(const Inputs& given, const Operation& operation, std::optional<Type> type,
                   loops::TraceOptions& options) {
  options.type = type.value_or(Type::float64);
  if (given.matrix.empty()) return;
  Inputs inputs = given;
  if (options.n) inputs.sizes = {*options.n};
  // A test matrix is made small enough to show its numbers.
  if (!inputs.names_file(operation) && !options.n) inputs.sizes = {6};
  loops::CheckOptions chosen{.type = type};
  choose_problems(inputs, operation, chosen);
  options.type = chosen.type.value_or(Type::float64);
  options.matrix = chosen.given.front();
}

Action declare_trace(Options& options) {
  struct Request : Target {
    loops::TraceOptions options;
    Tiling tiling;
    Inputs inputs;
    Size n;
    std::string html, backend;
  };
  const auto request = std::make_shared<Request>();
  loops::TraceOptions& chosen = request->options;
  request->declare(options);
  request->declare_case(options);
  options.repeated("--plan", "P", chosen.plans, "Trace this plan; may be repeated (default: every loop)");
  options.option("--html", "FILE", request->html, "The page to write");
  options.option(
      "--n", "N|MxN", request->n,
      "The size of every dimension, or of each in turn (default: 480, or 12 for a loop that makes no calls)");
  options.option(
      "--matrix", "FILE", request->inputs.matrix,
      "Take the first operand from a file, or name a test matrix; up to order 8, the page shows the numbers");
  options.text_layout(request->inputs.reading);
  options.option("--block", "B", chosen.block,
                 "The block size, where a plan gives none (default: the tile size, else a sixth of N)");
  request->tiling.declare(options, true);
  options.option("--workers", "P,...", chosen.workers,
                 "Predict the time by blocks on this many (default: 1,2,4,8,16,64)");
  options.option("--backend", "B", request->backend, "The back end that runs the tasks (default: cpu)");
  options.footer(
      "Example: flag trace chol --plan var2 --plan var3 --html chol.html\n"
      "         flag trace chol --matrix small.csv --html chol.html\n"
      "         flag trace lu --n 1000 --tile 64,128 --workers 4,32");
  return [request, &chosen](const Common& common) {
    const bool tiled = !request->tiling.tiles.empty();
    if (!tiled && (request->tiling.wanted() || !request->backend.empty() || !chosen.workers.empty())) {
      reject("--workers, --backend and --devices are about the run by blocks, so they need --tile");
    }
    if (!tiled && request->html.empty()) reject("--html FILE is required, unless there is --tile");
    request->protect(request->html);
    if (loops::is_same_file(request->inputs.matrix, request->html))
      reject("{} holds the matrix, and would be overwritten", request->html);
    const loops::Selection selection = load_on_cpu(*request, common.type, tiled ? Optimize::yes : Optimize::no);
    std::optional<io::OutputFile> page;
    if (!request->html.empty()) page.emplace(request->html);
    if (request->n != Size()) chosen.n = request->n;
    choose_matrix(request->inputs, *selection.operation, common.type, chosen);
    chosen.tilings = request->tiling.each();
    chosen.device = request->tiling.home(Device(request->backend.empty() ? "cpu" : request->backend));
    chosen.draws_tasks = page.has_value();

    const loops::Trace traced = loops::trace(selection, chosen);
    if (!traced.warning.empty()) complain(traced.warning);
    if (page) {
      page->write(as_html(traced));
      page->commit();
    }
    common.json ? print_json({{"html", loops::or_null(request->html)}, {"plans", as_json(traced)}})
                : print(as_text(traced) + (page ? "The trace is in " + request->html + "\n" : ""));
    return Status::success;
  };
}

}  // namespace flag::cli
