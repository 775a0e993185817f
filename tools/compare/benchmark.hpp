// Timing plans and peers against each other on one problem.
#pragma once

#include "tools/compare/runner.hpp"
#include "tools/compare/tiling.hpp"

namespace flag::compare {

// One result for each candidate, in order. A peer with no setting for the problem has none, and a peer that needs
// quantized weights as an ordinary matrix has two, for storage by columns and by rows.
// A peer whose library turns out to lack a routine has a `refusal`.
// Before each turn and its `before_turn`, it waits for the threads of the previous library to stop spinning.
std::vector<Result> benchmark(const Problem& problem, std::span<const Candidate> candidates, const Schedule& schedule);

// The fastest result that passed and that `wanted` accepts. If there is none, a result in which nothing is measured.
Result fastest(std::span<const Result> results, const std::function<bool(const Candidate&)>& wanted);

// The seconds that an empty kernel takes: among many that are queued at once, and alone with a wait for it.
struct LaunchTimes {
  double queued = not_measured, awaited = not_measured;
};
// Nothing is measured on the host.
LaunchTimes time_launches(const Device& device);

// What backends() says of the one with that name. An unknown one is not available.
BackendStatus status_of(std::string_view backend);
// The back end's library, version and kernel family.
inline std::string description_of(const Device& device) { return status_of(device.backend_name()).description; }

// A benchmark on several ranks, which all call this alike. A turn lasts until the slowest rank has finished. It gives
// one result for each candidate, on random operands of that size or around the given first one. FLAG's candidates run
// on their own tiles and this grid, and a peer on its best block size and grid.
std::vector<Result> benchmark_on_ranks(const Case& setting, const Size& n, const std::optional<FromFirstRank>& first,
                                       int grid_rows, std::span<const Candidate> candidates, Schedule schedule);

// After a call, a library's threads spin for a while, on the cores that the next library needs.
void let_other_threads_sleep();

}  // namespace flag::compare
