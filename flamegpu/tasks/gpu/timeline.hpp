// When each task of a window ran, by its GPU's own clock.
#pragma once

#include <flamegpu/tasks/gpu/streams.hpp>
#include <flamegpu/tasks/graph.hpp>

#include <chrono>
#include <functional>
#include <map>

namespace flag::blocks {

class Timeline {
 public:
  // Waits for the devices, and sets their clocks by the host's.
  Timeline(std::span<const Device> devices, const Site& site);

  // Issues the task between two timers. A runtime without timers is waited for instead, so its tasks never overlap.
  void time(Task& task, const Lane& lane, const std::function<void()>& issue);
  // Waits for the tasks, and gives them their times.
  void conclude();

 private:
  using Timer = std::unique_ptr<FLAG_Event, void (*)(FLAG_Event*)>;
  struct Origin {
    Timer timer;
    double seconds;
  };
  struct Span {
    Task* task;
    Timer start, end;
  };

  double now() const { return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count(); }
  Timer record(const core::Queue& queue) const;
  double seconds_at(const Timer& timer, int device) const;

  const core::Backend& backend_;
  Site site_;
  std::chrono::steady_clock::time_point start_;
  std::map<int, Origin> origins_;
  std::vector<Span> spans_;
};

}  // namespace flag::blocks
