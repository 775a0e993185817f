#include "tools/compare/batch.hpp"

#include <flamegpu/device/timer.hpp>

#include <algorithm>
#include <cmath>

#include "tools/compare/timing.hpp"

namespace flag::compare {
namespace {

double seconds_of(const Device& device, const std::function<void()>& calls) {
  if (device.on_host()) {
    const Stopwatch watch;
    calls();
    return watch.seconds();
  }
  Scope scope;
  const double seconds = core::seconds_between_events(device, calls);
  scope.end();
  return seconds;
}

}  // namespace

std::size_t batch_size(double seconds, std::size_t largest) {
  // Starting an idle GPU takes about 10 microseconds, which is then half a percent.
  constexpr double shortest_batch = 2e-3;
  return static_cast<std::size_t>(std::clamp(std::ceil(shortest_batch / seconds), 1.0, static_cast<double>(largest)));
}

BatchTimer::BatchTimer(const Device& device, std::size_t largest)
    : device_(device), largest_(largest), size_(device.on_host() ? largest : 1) {}

double BatchTimer::seconds_each(const std::function<void(std::size_t)>& call,
                                const std::function<void(std::size_t)>& prepare) {
  const auto time_batch = [&] {
    if (prepare) prepare(size_);
    const double seconds = seconds_of(device_, [&] {
      for (std::size_t i = 0; i < size_; ++i) call(i);
    });
    return seconds / static_cast<double>(size_);
  };
  const double seconds = time_batch();
  if (size_ > 1) return seconds;
  size_ = batch_size(seconds, largest_);
  return size_ > 1 ? time_batch() : seconds;
}

}  // namespace flag::compare
