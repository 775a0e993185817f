// Sets what was measured against the targets, and keeps the count.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bench/bench.hpp"
#include "bench/peak.hpp"
#include "cli/command.hpp"

namespace flag::bench {

const char* Tally::verdict(const compare::Row& row, double ratio, std::optional<double> target) {
  return target && !std::isnan(ratio) ? verdict(row.passed() && ratio >= *target) : "";
}

compare::Schedule Tally::measuring_peak(compare::Schedule schedule, Type type) {
  schedule.after_round = [&peak = peaks[real_type(type)], type] { peak = std::max(peak, measure_peak(type)); };
  return schedule;
}

compare::Cells Tally::judge(const std::optional<Target>& target, double ratio, double gflops, double peak) {
  const auto percent = [](double share) { return compare::figure(100 * share, "%"); };
  return {compare::ratio(ratio),
          target ? compare::ratio(target->ratio) : "-",
          compare::figure(peak),
          percent(gflops / peak),
          target && target->share ? percent(*target->share) : "-",
          target ? verdict(target->is_met(ratio, gflops / peak)) : ""};
}

void Tally::check(std::span<const compare::Row> rows, const compare::Case& setting) {
  for (const compare::Row& row : rows) {
    if (row.passed()) continue;
    ++wrong_results;
    cli::complain(fmt::format("{} got {} ({}) in {} wrong at n = {}: info {}, residual {:.3g}", row.entrant.label(),
                              setting.operation->name, setting.text(), name_of(setting.type), row.n, row.info,
                              row.residual));
  }
}

std::vector<compare::Row> Tally::run(const compare::Problem& problem, std::vector<compare::Entrant> entrants,
                                     const compare::Schedule& schedule) {
  std::vector<compare::Row> rows;
  try {
    rows = compare::run(problem, entrants, schedule);
  } catch (const compare::PeerFailure& failure) {
    cli::complain(fmt::format("{}; {} at n = {} runs without it", failure.what(), problem.setting().operation->name,
                              problem.n()));
    std::erase_if(entrants, [](const compare::Entrant& each) { return each.peer != nullptr; });
    rows = compare::run(problem, entrants, schedule);
  }
  check(rows, problem.setting());
  return rows;
}

}  // namespace flag::bench
