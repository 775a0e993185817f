#include "tools/compare/timing.hpp"

#include <flamegpu/device/timer.hpp>

#include <algorithm>

namespace flag::compare {
namespace {

bool is_threaded(const Device& device) { return device.on_host() && threads() > 1; }

double shortest_turn(const Device& device) { return is_threaded(device) ? 0.02 : 0.005; }

double seconds_on(const Device& device, const std::function<void()>& calls) {
  if (device.on_host()) {
    const Stopwatch watch;
    calls();
    return watch.seconds();
  }
  Scope scope;
  const double seconds = core::seconds_between_events(device, calls);
  scope.end();
  return seconds;
}

const Result& best_of(const std::vector<Timed>& group) {
  const auto order = [](const Timed& each) { return std::pair(each.result.passed(), each.result.seconds); };
  return std::ranges::min_element(group, std::less(), order)->result;
}

// From the times of the warm-up. A turn on a GPU is counted twice, since it may be repeated with transfers.
int rounds_that_fit(const std::vector<std::vector<Timed>>& groups, double seconds) {
  constexpr double min_rounds = 2, max_rounds = 12;
  double one_round = 0;
  for (const std::vector<Timed>& group : groups) {
    for (const Timed& each : group) {
      const Device& device = each.result.candidate.device;
      one_round += std::fmax(each.result.seconds, shortest_turn(device)) * (device.on_host() ? 1 : 2);
    }
  }
  return static_cast<int>(std::clamp(seconds / one_round, min_rounds, max_rounds));
}

}  // namespace

std::size_t batch_size(double seconds, std::size_t max_size) {
  // Starting an idle GPU takes about 10 microseconds, which is half a percent of this.
  constexpr double shortest_batch = 2e-3;
  return static_cast<std::size_t>(std::clamp(std::ceil(shortest_batch / seconds), 1.0, static_cast<double>(max_size)));
}

double BatchTimer::seconds_each(const std::function<void(std::size_t)>& call,
                                const std::function<void(std::size_t)>& prepare) {
  const auto time_batch = [&] {
    if (prepare) prepare(size_);
    const double seconds = seconds_on(device_, [&] {
      for (std::size_t i = 0; i < size_; ++i) call(i);
    });
    return seconds / static_cast<double>(size_);
  };
  const double seconds = time_batch();
  if (size_ > 1) return seconds;
  size_ = batch_size(seconds, max_size_);
  return size_ > 1 ? time_batch() : seconds;
}

double best_within(double seconds, const Sample& sample) {
  const Stopwatch turn;
  double best = sample();
  while (turn.seconds() < seconds) best = std::fmin(best, sample());
  return best;
}

double best_in_turn(const Device& device, const Sample& sample) {
  constexpr double hides_waking = 0.25;
  const Stopwatch turn;
  const double first = sample();
  // The first call also wakes the threads, so a short one is always repeated.
  const bool repeats = turn.seconds() < shortest_turn(device) || (is_threaded(device) && first < hides_waking);
  return repeats ? std::fmin(first, best_within(shortest_turn(device) - turn.seconds(), sample)) : first;
}

std::vector<Result> run_rounds(std::vector<std::vector<Timed>> groups, const Schedule& schedule) {
  std::erase_if(groups, [](const std::vector<Timed>& group) { return group.empty(); });
  for (int round = 0, rounds = schedule.rounds; round <= rounds; ++round) {
    const double margin = schedule.margins.at(std::min<std::size_t>(round, schedule.margins.size() - 1));
    for (std::vector<Timed>& group : groups) {
      for (auto& [result, turn] : group) {
        if (result.info != 0 || !result.refusal.empty()) continue;
        if (schedule.before_turn) schedule.before_turn(result.candidate, round, rounds);
        const double seconds = turn(result, round);
        result.seconds = result.info == 0 ? std::fmin(result.seconds, seconds) : not_measured;
      }
      const double limit = margin * best_of(group).seconds;
      std::erase_if(group, [&](const Timed& each) { return each.result.seconds > limit; });
    }
    if (rounds == 0) rounds = rounds_that_fit(groups, schedule.seconds);
  }
  std::vector<Result> results;
  std::ranges::transform(groups, std::back_inserter(results), best_of);
  return results;
}

std::vector<double> best_in_rounds(const std::vector<Sample>& samples, int rounds) {
  std::vector<double> best(samples.size(), not_measured);
  for (int round = 0; round <= std::max(rounds, 1); ++round) {
    for (std::size_t i = 0; i < samples.size(); ++i) best[i] = std::fmin(best[i], samples[i]());
  }
  return best;
}

}  // namespace flag::compare
