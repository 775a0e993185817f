// The model behind flag trace --tile, against real cores.
#include "tools/trace/model.hpp"

#include <fmt/format.h>

#include "bench/bench.hpp"
#include "cli/command.hpp"
#include "tools/compare/table.hpp"

namespace flag::bench {
namespace {

std::string milliseconds(compare::Duration time) { return compare::figure(1e3 * compare::seconds(time)); }

compare::Cells cells(const compare::Problem& problem, Dim tile, int cores, int rounds, Tally& tally) {
  const compare::Case& setting = problem.setting();
  const Call call = setting.call(problem.inputs());
  const compare::Profile profile = compare::profile(call, Device("cpu"), {.tile = tile, .threads = cores}, rounds);
  const compare::TaskGraph& graph = profile.graph;
  if (const bool passed = profile.residual < residual_limit; !passed) {
    ++tally.wrong_results;
    cli::complain(fmt::format("{} by blocks is wrong at n = {}", setting.operation->name, problem.n()));
  }
  const compare::Duration predicted = graph.predict(cores);
  return {setting.operation->name,
          std::to_string(problem.n()),
          std::to_string(tile),
          std::to_string(graph.tasks.size()),
          milliseconds(graph.predict(1)),
          milliseconds(predicted),
          milliseconds(profile.measured),
          fmt::format("{:+.1f}%", 100 * (compare::seconds(predicted) / compare::seconds(profile.measured) - 1))};
}

}  // namespace

void model_table(const Selection& selection, Tally& tally) {
  const int cores = selection.threads > 0 ? selection.threads : 2;
  const int rounds = selection.rounds > 0 ? selection.rounds : selection.quick ? 1 : 8;
  const std::vector<compare::Column> columns{{"op", 6, true}, {"n", 5},     {"tile"},     {"tasks", 6},
                                             {"one core"},    {"model", 8}, {"measured"}, {"error", 7}};
  cli::print(fmt::format("\nModel: the time by blocks on {} cores, in ms, predicted from the tasks' times on one\n\n{}",
                         cores, heading_line(columns)));
  const std::vector<std::string> usual{"chol", "lu", "qr"};
  for (const std::string& name : selection.operations.empty() ? usual : selection.operations) {
    compare::Case setting{.operation = &operation(name), .type = selection.types_or({Type::float64}).front()};
    setting.trans.assign(setting.transposable(), 'n');
    for (const Dim n : selection.sizes_or({960, 1920})) {
      const Device cpu("cpu");
      compare::check_memory(setting, n, n, {&cpu, 1});
      const compare::Problem problem(setting, n);
      // With three tiles a side the graph limits the speed, and with twenty the cores do.
      for (const Dim across : {3, 8, 20}) {
        cli::print(line(columns, cells(problem, (n + across - 1) / across, cores, rounds, tally)));
      }
    }
  }
}

}  // namespace flag::bench
