#include "tools/tune/search.hpp"

#include <cmath>
#include <numbers>

namespace flag::tune {
namespace {

// Times one more pair of turns, and gives the gain in that pair. Going first and second in turn cancels a drift, and
// what one call leaves in the cache for the next.
double time_pair(Trial& trial, const Choice& choice, int round, PairedTest& best) {
  const bool defaults_first = round % 2 == 0;
  double default_seconds = trial.seconds(defaults_first ? Choice{} : choice);
  double seconds = trial.seconds(defaults_first ? choice : Choice{});
  if (!defaults_first) std::swap(default_seconds, seconds);
  best = {std::min(best.default_seconds, default_seconds), std::min(best.seconds, seconds)};
  return default_seconds / seconds;
}

// Times one turn of the choice, and keeps its best time in the ranking.
double measure(Trial& trial, const Choice& choice, Ranking& ranking) {
  const double seconds = trial.seconds(choice);
  auto known = std::ranges::find(ranking, choice, &Measured::choice);
  if (known == ranking.end()) known = ranking.insert(known, Measured{choice, seconds});
  known->seconds = std::min(known->seconds, seconds);
  std::ranges::stable_sort(ranking, {}, &Measured::seconds);
  return seconds;
}

// The first few that seem faster than the defaults.
Ranking leaders(const Ranking& ranking) {
  constexpr std::ptrdiff_t few = 3;
  const auto defaults = std::ranges::find(ranking, Choice{}, &Measured::choice);
  return {ranking.begin(), std::ranges::next(ranking.begin(), few, defaults)};
}

void screen(Trial& trial, Ranking& ranking, const std::vector<Stage>& stages, const std::function<bool()>& has_time,
            const std::function<void(const Choice&)>& trying) {
  // One measurement may have met a busy moment, so a candidate that comes close is timed again.
  constexpr double close = 1.25;
  for (const Stage& stage : stages) {
    const std::size_t known = ranking.size();
    for (const Choice& choice : stage(ranking)) {
      if (std::ranges::count(ranking, choice, &Measured::choice) > 0) continue;
      if (!has_time()) return;
      trying(choice);
      const double seconds = measure(trial, choice, ranking);
      if (seconds < close * ranking.front().seconds && has_time()) measure(trial, choice, ranking);
    }
    if (ranking.size() > known && has_time()) measure(trial, {}, ranking);
  }
}

Dim scaled(Dim n, double factor) {
  return std::max<Dim>(std::lround(static_cast<double>(n) * factor), tuning::smallest_size);
}

// Whether the choice is at least level with the defaults at order n. False if there is no time to find out.
bool keeps_up(const Choice& choice, Dim n, const MakeTrial& make) {
  constexpr int rounds = 3;
  const std::unique_ptr<Trial> trial = make(n, 2 * rounds);
  if (!trial) return false;
  PairedTest best;
  int wins = 0;
  for (int round = 0; round < rounds; ++round) wins += time_pair(*trial, choice, round, best) >= 1 ? 1 : 0;
  return 2 * wins > rounds && best.gain() >= 1;
}

Dim reach(const Choice& choice, Dim n, std::initializer_list<double> factors, const MakeTrial& make) {
  for (const double factor : factors) {
    if (const Dim end = scaled(n, factor); end == n || keeps_up(choice, end, make)) return end;
  }
  return n;
}

}  // namespace

void abide_by(const PairedTest& test, Verdict& verdict) {
  verdict.default_seconds = test.default_seconds;
  verdict.seconds = test.won ? test.seconds : test.default_seconds;
  if (test.won) return;
  verdict.choice = {};
  verdict.residual.reset();
}

std::optional<PairedTest> paired_test(Trial& trial, const Choice& choice, const Budget& budget) {
  PairedTest result;
  std::vector<double> gains;
  int losses = 0;
  for (int round = 0; round < paired_rounds; ++round) {
    if (!budget.allows(2 * trial.turn())) return std::nullopt;
    const double gain = gains.emplace_back(time_pair(trial, choice, round, result));
    // The gain is 0 or NaN if the choice has failed to run.
    if (!(gain > 0) || (gain <= 1 && ++losses > 1)) return result;
  }
  std::ranges::sort(gains);
  result.won = gains[gains.size() / 2] >= min_gain && result.gain() >= min_gain;
  return result;
}

std::optional<Verdict> search(Trial& trial, const std::vector<Stage>& stages, const Budget& budget,
                              const std::function<void(const Choice&)>& trying) {
  constexpr int final_rounds = 3;
  // The stages leave a quarter of the spare time for timing the leaders again.
  const double checking = checking_turns * trial.turn();
  const double for_final = std::max(0.0, budget.left() - checking) / 4;
  const auto has_time_beyond = [&](double kept) { return budget.allows(kept + trial.turn()); };
  if (!has_time_beyond(checking)) return std::nullopt;

  Ranking ranking;
  measure(trial, {}, ranking);
  screen(trial, ranking, stages, [&] { return has_time_beyond(checking + for_final); }, trying);
  for (int round = 0; round < final_rounds; ++round) {
    const Ranking finalists = leaders(ranking);
    if (finalists.size() < 2) break;
    for (const Measured& each : finalists) {
      if (has_time_beyond(checking)) measure(trial, each.choice, ranking);
    }
  }
  if (ranking.size() == 1) return std::nullopt;

  const double usual = std::ranges::find(ranking, Choice{}, &Measured::choice)->seconds;
  Verdict verdict{
      .choice = {}, .default_seconds = usual, .seconds = usual, .tried = static_cast<int>(ranking.size()) - 1};
  for (const auto& [choice, seconds] : leaders(ranking)) {
    if (usual / seconds < min_gain) break;
    trying(choice);
    if (!budget.allows(residual_turns * trial.turn())) return std::nullopt;
    const double residual = trial.residual(choice);
    if (!(residual < residual_limit)) {
      verdict.wrong.push_back(choice);
      continue;
    }
    const std::optional<PairedTest> result = paired_test(trial, choice, budget);
    if (!result) return std::nullopt;
    verdict.choice = choice;
    verdict.residual = residual;
    abide_by(*result, verdict);
    // Each further test would be another chance for noise to win.
    break;
  }
  return verdict;
}

Range range_for(Verdict& verdict, Dim n, const MakeTrial& make, const Budget& budget) {
  // The far ends lie halfway to the next sizes.
  constexpr double far = std::numbers::sqrt2, near = 1.1;
  const Range whole{scaled(n, 1 / far), scaled(n, far)};
  if (verdict.choice.is_default()) return whole;
  const Range range{reach(verdict.choice, n, {1 / far, 1 / near}, make), reach(verdict.choice, n, {far, near}, make)};

  // A gain may have come from where the operands lay, or from what else ran at that moment.
  const std::unique_ptr<Trial> trial = make(n, 2 * paired_rounds);
  const std::optional<PairedTest> again = trial ? paired_test(*trial, verdict.choice, budget) : std::nullopt;
  if (again) abide_by(*again, verdict);
  return verdict.choice.is_default() ? whole : range;
}

}  // namespace flag::tune
