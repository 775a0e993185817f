#pragma once

#include <flamegpu/flag.hpp>

#include <chrono>

namespace flag::compare {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// Until the devices have done what the call gave them.
double seconds_to_finish(const auto& call) {
  const Stopwatch watch;
  call();
  sync();
  return watch.seconds();
}

}  // namespace flag::compare
