// Counts of what a program asks of a GPU. The `sim` back end keeps them, so they need no card.
#pragma once

#include <flamegpu/api/device.hpp>

#include <cstdint>
#include <optional>

namespace flag {

// Work is counted when it is queued. Subtract two readings to get the cost of the code between them.
struct Counters {
  std::int64_t launches = 0;     // of kernels; a replay counts as one
  std::int64_t host_waits = 0;   // times that the host waited for a device
  std::int64_t allocations = 0;  // of device memory
  std::int64_t bytes_moved = 0;  // the sum of the next three; a copy within one device is not counted
  std::int64_t bytes_to_device = 0;
  std::int64_t bytes_to_host = 0;
  std::int64_t bytes_between_devices = 0;
  std::int64_t releases = 0;  // of device memory

  bool operator==(const Counters&) const = default;
};

// What was counted between two readings.
FLAG_API Counters operator-(const Counters& later, const Counters& earlier);

// The totals since the process began, over all threads and all devices of the device's back end. It does not wait for
// the device. The result is empty if the back end does not count.
FLAG_API std::optional<Counters> counters_of(Device device);

}  // namespace flag
