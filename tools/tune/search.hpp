// Finding the fastest choice for one problem, and making sure of it.
#pragma once

#include <flamegpu/api/operation.hpp>
#include <flamegpu/api/tuning.hpp>

#include <algorithm>
#include <cmath>
#include <memory>

namespace flag::tune {

using tuning::Choice;

// A deadline.
class Budget {
 public:
  // Gives seconds from any start.
  using Clock = std::function<double()>;

  Budget(Clock clock, double seconds) : clock_(std::move(clock)), end_(clock_() + seconds) {}

  double left() const { return end_ - clock_(); }
  bool allows(double seconds) const { return seconds <= left(); }
  // A deadline that many seconds from now, but no later than this one.
  Budget part(double seconds) const { return {clock_, std::min(seconds, left())}; }

 private:
  Clock clock_;
  double end_;
};

// One problem on one device.
class Trial {
 public:
  virtual ~Trial() = default;

  // The best of a short run of calls; infinite if they fail.
  virtual double seconds(const Choice& choice) = 0;
  virtual double residual(const Choice& choice) = 0;
  virtual tuning::Key key() = 0;
  // About how long seconds() takes for the defaults.
  virtual double turn() const = 0;
};

// A choice with its best time so far.
struct Measured {
  Choice choice;
  double seconds;
};

// The choices that have been timed, with the fastest first.
using Ranking = std::vector<Measured>;

// The next candidates, given those so far.
using Stage = std::function<std::vector<Choice>(const Ranking& ranking)>;

// What decides which choices are worth trying.
struct Space {
  const Operation* operation = nullptr;
  Dim n = 0;
  bool on_host = true;
  int threads = 1;
  bool has_vendor = false;  // whether the `blas` back end may run the call
  Choice earlier{};         // what won at the size before
};

// Each stage varies one thing about the best so far. The likeliest gains come first, since the time may run out.
std::vector<Stage> stages_for(const Space& space);

// The outcome of timing a choice and the defaults in pairs of turns.
struct PairedTest {
  double default_seconds = HUGE_VAL, seconds = HUGE_VAL;  // the best of each
  bool won = false;

  double gain() const { return default_seconds / seconds; }
};

// The outcome of a search.
struct Verdict {
  Choice choice;  // the defaults, unless another has passed its residual and won its paired test
  double default_seconds = 0, seconds = 0;
  std::optional<double> residual{};
  int tried = 0;
  std::vector<Choice> wrong{};  // faster, but with a residual that fails
};

// A gain below this is not worth a change, and may be noise.
inline constexpr double min_gain = 1.03;
inline constexpr int paired_rounds = 7;
inline constexpr double residual_turns = 5;
// What the check of a winner takes, and the shortest search that is worth starting.
inline constexpr double checking_turns = residual_turns + 2 * paired_rounds;
inline constexpr double min_turns = checking_turns + 8;

// Times the choice afresh against the defaults. To win, it must be faster in all pairs but one, and gain both at its
// best and at the median. Gives nothing if the time ran out.
std::optional<PairedTest> paired_test(Trial& trial, const Choice& choice, const Budget& budget);

// Runs the stages and checks the winner. Gives nothing if the time ran out first. `trying` hears of each candidate.
std::optional<Verdict> search(Trial& trial, const std::vector<Stage>& stages, const Budget& budget,
                              const std::function<void(const Choice&)>& trying);

// A new problem of order n, or null if so many turns on it would not fit.
using MakeTrial = std::function<std::unique_ptr<Trial>(Dim n, double turns)>;

// Sizes, both included.
struct Range {
  Dim from, to;

  bool operator==(const Range&) const = default;
};

// The sizes that the verdict at n serves. A winner gets no end at which it was not seen to keep up with the defaults.
// Time allowing, it must also win again on new operands, or the verdict goes back to the defaults.
Range range_for(Verdict& verdict, Dim n, const MakeTrial& make, const Budget& budget);

// Takes the times of the test, and goes back to the defaults unless the verdict's choice has won it.
void abide_by(const PairedTest& test, Verdict& verdict);

}  // namespace flag::tune
