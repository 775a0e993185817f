#include "tools/tune/routines.hpp"

#include <cmath>

namespace flag::tune {

std::optional<tuning::Timing> RoutineRace::run(Dim n, const Budget& budget) {
  constexpr int rounds = 5;
  const double turns = rounds + residual_turns;
  const std::unique_ptr<Trial> ours = ours_.make(form_, n, turns, budget.part(budget.left() / 2));
  const std::unique_ptr<Trial> vendors = ours ? vendors_.make(form_, n, turns, budget) : nullptr;
  if (!vendors) return std::nullopt;
  const tuning::Key key = ours->key();
  tuning::Timing timing{key.device, key.operation, key.type, n, HUGE_VAL, HUGE_VAL};
  const Choice leaf{"leaf"};
  const bool ours_is_right = ours->residual(leaf) < residual_limit;
  const bool vendors_is_right = vendors->residual(leaf) < residual_limit;
  for (int round = 0; round < rounds; ++round) {
    if (ours_is_right) timing.ours = std::min(timing.ours, ours->seconds(leaf));
    if (vendors_is_right) timing.vendor = std::min(timing.vendor, vendors->seconds(leaf));
  }
  return timing;
}

}  // namespace flag::tune
