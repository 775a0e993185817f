// Finding the fastest choice for one problem, and making sure of it.
#pragma once

#include <flamegpu/api/tuning.hpp>

#include <memory>

#include "tools/tune/budget.hpp"

namespace flag::tune {

using tuning::Choice;

// One problem on one device.
class Trial {
 public:
  virtual ~Trial() = default;

  // The best of a short run of calls; infinite if they fail.
  virtual double seconds(const Choice& choice) = 0;
  virtual double residual(const Choice& choice) = 0;
  virtual tuning::Key key() const = 0;
  // About how long seconds() takes for the defaults.
  virtual double turn() const = 0;
};

struct Measured {
  Choice choice;
  double seconds;
};

// The next candidates, given those so far, with the fastest first.
using Stage = std::function<std::vector<Choice>(const std::vector<Measured>& ranking)>;

struct Duel {
  double default_seconds, seconds;  // the best of each
  bool won;

  double gain() const { return default_seconds / seconds; }
};

struct Verdict {
  Choice choice;  // the defaults, unless another has passed its residual and won its duel
  double default_seconds = 0, seconds = 0;
  std::optional<double> residual{};
  int tried = 0;
  std::vector<Choice> wrong{};  // faster, but with a residual that fails
};

// A gain below this is not worth a change, and may be noise.
inline constexpr double least_gain = 1.03;
inline constexpr int duel_rounds = 7;
inline constexpr double residual_turns = 5;
// What the check of a winner takes, and the shortest search that is worth starting.
inline constexpr double checking_turns = residual_turns + 2 * duel_rounds;
inline constexpr double fewest_turns = checking_turns + 8;

// A fresh race against the defaults, in pairs. The choice must win all but one, and gain at its best and at the
// median. Nothing if the time ran out.
std::optional<Duel> duel(Trial& trial, const Choice& choice, const Budget& budget);

// Nothing if the time ran out before anything was settled. `trying` hears of each candidate.
std::optional<Verdict> search(Trial& trial, const std::vector<Stage>& stages, const Budget& budget,
                              const std::function<void(const Choice&)>& trying);

// A new problem of order n, or null if so many turns on it would not fit.
using MakeTrial = std::function<std::unique_ptr<Trial>(Dim n, double turns)>;

struct Range {
  Dim from, to;

  bool operator==(const Range&) const = default;
};

// The sizes that the verdict at n serves. A winner gets no end at which it was not seen to keep up with the defaults.
// Time allowing, it must also win again on new operands, or the verdict goes back to the defaults.
Range settle(Verdict& verdict, Dim n, const MakeTrial& make, const Budget& budget);

}  // namespace flag::tune
