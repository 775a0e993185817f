// Sets what was measured against the targets, and keeps the count.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "bench/bench.hpp"
#include "bench/peak.hpp"
#include "cli/command.hpp"

namespace flag::bench {

const char* Tally::verdict(const race::Row& row, double ratio, std::optional<double> target) {
  return target && !std::isnan(ratio) ? verdict(row.passed() && ratio >= *target) : "";
}

race::Schedule Tally::measuring_peak(race::Schedule schedule, Type type) {
  schedule.after_round = [&peak = peaks[real_type(type)], type] { peak = std::max(peak, measure_peak(type)); };
  return schedule;
}

race::Cells Tally::judge(const std::optional<Target>& target, double ratio, double gflops, double peak) {
  const auto percent = [](double share) { return race::figure(100 * share, "%"); };
  return {race::ratio(ratio),
          target ? race::ratio(target->ratio) : "-",
          race::figure(peak),
          percent(gflops / peak),
          target && target->share ? percent(*target->share) : "-",
          target ? verdict(target->is_met(ratio, gflops / peak)) : ""};
}

void Tally::check(std::span<const race::Row> rows, const race::Case& setting) {
  for (const race::Row& row : rows) {
    if (row.passed()) continue;
    ++wrong_results;
    cli::complain(fmt::format("{} got {} ({}) in {} wrong at n = {}: info {}, residual {:.3g}", row.entrant.label(),
                              setting.operation->name, setting.text(), name_of(setting.type), row.n, row.info,
                              row.residual));
  }
}

std::vector<race::Row> Tally::run(const race::Problem& problem, std::vector<race::Entrant> entrants,
                                  const race::Schedule& schedule) {
  std::vector<race::Row> rows;
  try {
    rows = race::run(problem, entrants, schedule);
  } catch (const race::PeerFailure& failure) {
    cli::complain(fmt::format("{}; {} at n = {} runs without it", failure.what(), problem.setting().operation->name,
                              problem.n()));
    std::erase_if(entrants, [](const race::Entrant& each) { return each.peer != nullptr; });
    rows = race::run(problem, entrants, schedule);
  }
  check(rows, problem.setting());
  return rows;
}

}  // namespace flag::bench
