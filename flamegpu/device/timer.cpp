#include <flamegpu/device/timer.hpp>

#include <flamegpu/device/queue.hpp>

namespace flag::core {

Timer::Timer(Queue& queue, const Site& site)
    : queue_(queue), site_(site), event_(nullptr, queue.backend().runtime.event_destroy) {
  const auto create = queue.backend().runtime.timer_create;
  FLAG_Event* created = nullptr;
  if (create) queue.backend().require(create(queue.handle(), &created), "creating a timer", site);
  event_.reset(created);
}

void Timer::record() {
  const Backend& backend = queue_.backend();
  if (event_) return backend.require(backend.runtime.event_record(queue_.handle(), event_.get()), "timing", site_);
  queue_.wait(site_);
  host_seconds_ = seconds_now();
}

double Timer::seconds_since(const Timer& earlier) const {
  if (!event_) return host_seconds_ - earlier.host_seconds_;
  const Backend& backend = queue_.backend();
  double seconds = 0;
  backend.require(backend.runtime.event_wait(event_.get()), "waiting for a timer", site_);
  backend.require(backend.runtime.seconds_between(earlier.event_.get(), event_.get(), &seconds), "timing", site_);
  return seconds;
}

double seconds_between_events(Device device, const std::function<void()>& calls, Site site) {
  Queue& queue = queue_of(device, site);
  Timer start(queue, site), end(queue, site);
  queue.wait(site);
  start.record();
  calls();
  end.record();
  queue.wait(site);
  return end.seconds_since(start);
}

}  // namespace flag::core
