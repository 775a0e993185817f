// Timing plans and peers against each other on one problem.
#pragma once

#include "tools/compare/runner.hpp"

namespace flag::compare {

// One result for each candidate, in order. A peer with no setting for the problem has none, and a peer that needs
// quantized weights as an ordinary matrix has two, for storage by columns and by rows.
// Before each turn and each `after_round`, it waits for the threads of the previous library to stop spinning.
std::vector<Result> benchmark(const Problem& problem, std::span<const Candidate> candidates, const Schedule& schedule);

// The fastest result that passed and that `wanted` accepts. If there is none, a result in which nothing is measured.
Result fastest(std::span<const Result> results, const std::function<bool(const Candidate&)>& wanted);

// The seconds that an empty kernel takes: among many that are queued at once, and alone with a wait for it.
struct LaunchTimes {
  double queued = not_measured, awaited = not_measured;
};
// Nothing is measured on the host.
LaunchTimes time_launches(const Device& device);

// The back end's library, version and kernel family.
std::string description_of(const Device& device);

}  // namespace flag::compare
