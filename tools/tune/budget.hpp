#pragma once

#include <algorithm>
#include <cmath>
#include <functional>

namespace flag::tune {

// A deadline.
class Budget {
 public:
  // Gives seconds from any start.
  using Clock = std::function<double()>;

  Budget(Clock clock, double seconds) : clock_(std::move(clock)), end_(clock_() + seconds) {}

  static Budget unlimited() {
    return {[] { return 0.0; }, HUGE_VAL};
  }

  double left() const { return end_ - clock_(); }
  bool allows(double seconds) const { return seconds <= left(); }
  // So much of it, from now.
  Budget part(double seconds) const { return {clock_, std::min(seconds, left())}; }

 private:
  Clock clock_;
  double end_;
};

}  // namespace flag::tune
