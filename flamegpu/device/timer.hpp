// Timing on a device's own clock. The library exports this for the command, and the header is not installed.
#pragma once

#include <flamegpu/api/device.hpp>

#include <functional>

namespace flag::core {

// The time between two events on the calling thread's queue, with the work of `calls` between them. It waits for that
// work. Where the back end has no timers, the host's clock stands in.
FLAG_API double seconds_between_events(Device device, const std::function<void()>& calls, Site site = {});

}  // namespace flag::core
