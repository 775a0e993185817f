// Events, and timing on a device's own clock. The library exports this for the tools, and the header is not installed.
#pragma once

#include <flamegpu/api/device.hpp>

#include <chrono>
#include <functional>
#include <memory>

struct FLAG_Event;

namespace flag::core {

class Queue;

// Owns an event of a runtime.
using Event = std::unique_ptr<FLAG_Event, void (*)(FLAG_Event*)>;

// Host time in seconds, from a steady clock.
inline double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// The moment at which a queue reaches a point in its work. If the back end has no timers, record() waits for the queue
// and reads the host's clock. Each function throws if the device fails.
class Timer {
 public:
  Timer(Queue& queue, const Site& site);

  // Marks the end of the work that the queue has been given so far.
  void record();
  // Waits until the queue reaches this timer. Both timers must have been recorded on the same device.
  double seconds_since(const Timer& earlier) const;

 private:
  Queue& queue_;
  Site site_;
  Event event_;
  double host_seconds_ = 0;
};

// The time that the calling thread's queue on the device takes for the work of `calls`. It waits for that work.
FLAG_API double seconds_between_events(Device device, const std::function<void()>& calls, Site site = {});

}  // namespace flag::core
