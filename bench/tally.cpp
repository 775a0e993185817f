// Sets what was measured against the targets, and keeps the count.
#include <fmt/format.h>

#include <cmath>

#include "bench/bench.hpp"

namespace flag::bench {

const char* Tally::verdict(bool is_met) {
  ++targets;
  met += is_met;
  return is_met ? "met" : "MISSED";
}

Cells Tally::judge(double measured, std::optional<double> target, bool passed) {
  if (!target) return {ratio(measured), "-", ""};
  return {ratio(measured), ratio(*target), std::isnan(measured) ? "" : verdict(passed && measured >= *target)};
}

void Tally::complain(const std::string& message) {
  ++wrong_results;
  cli::complain(message);
}

std::vector<Result> Tally::run(const Problem& problem, const std::vector<Candidate>& ours,
                               std::span<const peers::Peer> peers, const Schedule& schedule) {
  const Case& setting = problem.setting();
  std::vector<Result> results;
  try {
    results = benchmark(problem, with_peers(ours, setting, peers), schedule);
  } catch (const compare::PeerFailure& failure) {
    cli::complain(fmt::format("{}; {} at n = {} runs without it", failure.what(), setting.operation->name,
                              problem.size().text()));
    results = benchmark(problem, ours, schedule);
  }
  for (const Result& result : results) {
    if (!result.refusal.empty())
      cli::complain(fmt::format("{} was not timed: {}", result.candidate.label(), result.refusal));
    if (result.passed() || !result.refusal.empty()) continue;
    complain(fmt::format("{} got {} ({}) in {} wrong at n = {}: info {}, residual {:.3g}", result.candidate.label(),
                         setting.operation->name, setting.text(), name_of(setting.type), result.n.text(), result.info,
                         result.residual));
  }
  return results;
}

}  // namespace flag::bench
