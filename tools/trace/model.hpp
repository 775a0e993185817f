// The task graph of a call that runs by blocks, and a model of its run on any number of workers.
#pragma once

#include <chrono>

#include "tools/derive/partitioning.hpp"

namespace flag::tools::loops {

// Whole numbers, so that the trace page's copy of the model breaks every tie as this one does.
using Duration = std::chrono::nanoseconds;

inline double seconds(Duration time) { return std::chrono::duration<double>(time).count(); }

struct TaskGraph {
  std::vector<TaskRecord> tasks{};  // in program order
  std::vector<Duration> costs{};    // of each, when it runs alone
  Duration serial{};                // what a run spends outside its tasks

  Duration work() const;
  // The chain of dependent tasks that takes longest, through all the windows.
  std::vector<std::size_t> critical_path() const;
  Duration cost_of(std::span<const std::size_t> chain) const;
  // A free worker takes the ready task with the longest chain after it. Tasks keep their costs, and data moves for
  // free.
  Duration predict(int workers) const;
};

struct Profile {
  TaskGraph graph;  // its tasks have the places and times of the fastest run on all the workers
  Duration measured{};
  double residual = 0;
  Partitioning operands{};  // that the tasks' outputs may be parts of; their storage is gone
};

// Runs the call, with its plan, on copies of its operands on `device`: in each round on one worker, and as `blocks`
// says. Every time is the best of the rounds.
Profile profile_of(const Call& call, const Device& device, const Blocks& blocks, int rounds);

}  // namespace flag::tools::loops
