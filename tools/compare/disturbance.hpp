// Noticing that other programs have taken the cores from a timing. It needs Linux's /proc, and otherwise notices
// nothing.
#pragma once

#include <map>
#include <string>

namespace flag::compare {

// The scheduler's counts so far, in seconds.
struct Usage {
  double clock = 0;
  double own = 0;                          // that this process has run
  double busy = 0;                         // that any process has run, on the cores that this one may use
  double stolen = 0;                       // that the host of a virtual machine has withheld those cores
  std::map<std::string, double> waited{};  // that each of our threads has been ready to run, but had no core
};

Usage usage_now();

// Whether so much time was lost to other programs in between that the timings mean nothing.
bool is_disturbed(const Usage& before, const Usage& after);

}  // namespace flag::compare
