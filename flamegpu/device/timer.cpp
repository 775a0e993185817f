#include <flamegpu/device/timer.hpp>

#include <flamegpu/device/queue.hpp>

#include <chrono>

namespace flag::core {

double seconds_between_events(Device device, const std::function<void()>& calls, Site site) {
  Queue& queue = queue_of(device, site);
  const Backend& backend = queue.backend();
  const FLAG_Runtime& runtime = backend.runtime;
  queue.wait(site);
  if (!runtime.timer_create) {
    const auto start = std::chrono::steady_clock::now();
    calls();
    queue.wait(site);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  const auto create = [&] {
    FLAG_Event* event = nullptr;
    backend.require(runtime.timer_create(queue.handle(), &event), "creating a timer", site);
    return std::unique_ptr<FLAG_Event, void (*)(FLAG_Event*)>(event, runtime.event_destroy);
  };
  const auto start = create(), end = create();
  backend.require(runtime.event_record(queue.handle(), start.get()), "starting a timer", site);
  calls();
  backend.require(runtime.event_record(queue.handle(), end.get()), "stopping a timer", site);
  queue.wait(site);
  double seconds = 0;
  backend.require(runtime.seconds_between(start.get(), end.get(), &seconds), "reading a timer", site);
  return seconds;
}

}  // namespace flag::core
