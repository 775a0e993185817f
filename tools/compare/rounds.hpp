// The rounds of a race, whatever its entrants run on.
#pragma once

#include <cmath>
#include <list>
#include <memory>

#include "tools/compare/benchmark.hpp"

namespace flag::compare {

double shortest_turn(const Device& device);
// Repeats a call for one turn, and gives its best time.
double best_in_turn(const Device& device, const std::function<double()>& time_call);

// An entrant with its calls made ready, so that only they are timed.
class Contestant {
 public:
  explicit Contestant(Row row) : row_(std::move(row)) {}
  Contestant(const Contestant&) = delete;
  Contestant& operator=(const Contestant&) = delete;
  virtual ~Contestant() = default;

  const Row& row() const { return row_; }

  // Finds the residual, and returns about how long a turn will take.
  virtual double warm_up() = 0;
  virtual void take_turn(bool with_transfers) = 0;

 protected:
  void improve(double& best, const auto& time_call) const {
    best = std::fmin(best, best_in_turn(row_.entrant.device, time_call));
  }

  Row row_;
};

// Each entrant at each of its settings.
using Field = std::vector<std::list<std::unique_ptr<Contestant>>>;

// One row for each entrant. Unless `bytes` is NaN, each device also reads that many in every round.
std::vector<Row> run_rounds(Field field, double bytes, const Schedule& schedule);

// The device whose memory it runs in.
inline Device home_of(const Entrant& entrant) { return entrant.device.on_host() ? Device("cpu") : entrant.device; }

}  // namespace flag::compare
