// The model behind flag trace --tile, against real cores.
#include "tools/trace/model.hpp"

#include <fmt/format.h>

#include "bench/bench.hpp"

namespace flag::bench {
namespace {

namespace loops = tools::loops;

Cells model_cells(const Problem& problem, Dim tile, int cores, int rounds, Tally& tally) {
  const Case& setting = problem.setting();
  const Call call = setting.call(problem.inputs());
  const loops::Profile profile = loops::profile_of(call, Device("cpu"), {.tile = tile, .threads = cores}, rounds);
  const loops::TaskGraph& graph = profile.graph;
  if (const bool passed = profile.residual < residual_limit; !passed) {
    tally.complain(fmt::format("{} by blocks is wrong at n = {}", setting.operation->name, problem.size().text()));
  }
  const loops::Duration predicted = graph.predict(cores);
  return {setting.operation->name,
          problem.size().text(),
          std::to_string(tile),
          std::to_string(graph.tasks.size()),
          milliseconds(loops::seconds(graph.predict(1))),
          milliseconds(loops::seconds(predicted)),
          milliseconds(loops::seconds(profile.measured)),
          fmt::format("{:+.1f}%", 100 * (loops::seconds(predicted) / loops::seconds(profile.measured) - 1))};
}

}  // namespace

void model_table(const Selection& selection, Tally& tally) {
  const int cores = selection.threads > 0 ? selection.threads : 2;
  const int rounds = selection.rounds_or(8);
  const std::vector<Column> columns{{"op", 6, true}, {"n", 5},     {"tile"},     {"tasks", 6},
                                    {"one core"},    {"model", 8}, {"measured"}, {"error", 7}};
  print(fmt::format("\nModel: the time by blocks on {} cores, in ms, predicted from the tasks' times on one\n\n{}",
                    cores, heading_line(columns)));
  for (const std::string& name : selection.operations_or({"chol", "lu", "qr"})) {
    for (const Dim n : selection.sizes_or({960, 1920})) {
      const Problem problem = problem_for(case_of(name, selection.types_or({Type::float64}).front()), n, Device("cpu"));
      // With three tiles a side the graph limits the speed, and with twenty the cores do.
      for (const Dim across : {3, 8, 20}) {
        print(line(columns, model_cells(problem, (n + across - 1) / across, cores, rounds, tally)));
      }
    }
  }
}

}  // namespace flag::bench
