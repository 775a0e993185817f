// The timing harness. A batch is a few calls that are timed together. A turn repeats batches for a few milliseconds. In
// a round every candidate takes one turn, so that a busy moment hits them all alike. The best time counts.
#pragma once

#include <flamegpu/api/counters.hpp>
#include <flamegpu/device/timer.hpp>

#include <cmath>
#include <functional>
#include <limits>

#include "tools/compare/candidates.hpp"

namespace flag::compare {

inline constexpr double not_measured = std::numeric_limits<double>::quiet_NaN();
inline constexpr std::size_t max_gpu_batch = 16;

// Runs from its construction.
class Stopwatch {
 public:
  double seconds() const { return core::seconds_now() - start_; }

 private:
  double start_ = core::seconds_now();
};

// The time of a call, until the devices have done the work that it gave them.
double seconds_to_finish(const auto& call) {
  const Stopwatch watch;
  call();
  sync();
  return watch.seconds();
}

// How many calls of that length fill a batch on a GPU, up to `max_size`.
std::size_t batch_size(double seconds, std::size_t max_size);

// Times short calls in batches, so that neither the clock nor a wait for the device is most of what is measured.
class BatchTimer {
 public:
  // On the host every batch has `max_size` calls. On a GPU, the first call that is found short fixes their number.
  BatchTimer(const Device& device, std::size_t max_size)
      : device_(device), max_size_(max_size), size_(device.on_host() ? max_size : 1) {}

  // The mean time of call(0), call(1) and so on. `prepare` is told their number first, and is not timed.
  // On a GPU they are issued between two events, in one scope, so that no factorization waits for its `info`.
  double seconds_each(const std::function<void(std::size_t)>& call,
                      const std::function<void(std::size_t)>& prepare = {});

 private:
  Device device_;
  std::size_t max_size_, size_;
};

// Does some work, and gives the seconds that count for it.
using Sample = std::function<double()>;

// The best of as many samples as fit in that time, and of at least one.
double best_within(double seconds, const Sample& sample);
// The same for a turn of the usual length on the device.
double best_in_turn(const Device& device, const Sample& sample);

// What was measured for one candidate on one problem. Whatever was not measured is NaN.
struct Result {
  Candidate candidate{};
  Size n{};
  double flops = 0;
  double bytes = not_measured;  // for an operation that states them
  peers::Setting setting{};     // a peer's best
  Dim info = 0;                 // a result with a failed pivot has no measurements
  double residual = not_measured;
  double seconds = not_measured;
  double seconds_with_transfers = not_measured;  // on a GPU
  double streaming = not_measured;               // the GB/s at which the device only read as many bytes
  std::optional<Counters> counters{};            // of one call after the first, on a back end that counts
  std::map<std::string, double> errors{};        // the operation's, if the schedule asks for them
  std::string refusal{};                         // why it did not run to its end, if the schedule tolerates that

  Dim block() const { return candidate.peer ? setting.block : candidate.block(); }
  bool passed() const { return residual < residual_limit; }
  double gflops() const { return flops / seconds / 1e9; }
  double bandwidth() const { return bytes / seconds / 1e9; }
  double share_of_streaming() const { return bandwidth() / streaming; }
  double gflops_with_transfers() const { return flops / seconds_with_transfers / 1e9; }
};

// How long a benchmark runs. Round 0 is the warm-up.
struct Schedule {
  int rounds = 0;              // after the warm-up; with 0, as many as fit in `seconds`, within limits
  double seconds = 2;          // for all candidates together
  bool with_transfers = true;  // whether a GPU is also timed with its uploads and downloads
  // After round r, a peer's setting is dropped if it is margins[r] times slower than its best. The last one repeats.
  std::vector<double> margins{3, 1.6, 1.25};
  bool with_errors = false;  // whether a result gets Operation::errors
  bool tolerant = false;     // whether an Error in the warm-up of one of our candidates is only its `refusal`
  // Called before each turn. During the warm-up, the number of rounds may still be 0.
  std::function<void(const Candidate& next, int round, int rounds)> before_turn{};
};

// A candidate at one of its settings.
struct Timed {
  Result result;
  // Takes a turn and gives its best time. It may fill in the rest of the result, and is not called again once `info`
  // or `refusal` is set.
  std::function<double(Result& result, int round)> turn;
};

// Runs the rounds. A group holds the settings of one candidate, and gives one result: its fastest, unless one failed.
std::vector<Result> run_rounds(std::vector<std::vector<Timed>> groups, const Schedule& schedule);

// The best time of each sample, which is taken once in the warm-up and once in each of that many rounds, at least 1.
std::vector<double> best_in_rounds(const std::vector<Sample>& samples, int rounds);

}  // namespace flag::compare
