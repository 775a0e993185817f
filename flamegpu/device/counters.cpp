#include <flamegpu/api/counters.hpp>
#include <flamegpu/device/backends.hpp>

namespace flag {

Counters operator-(const Counters& later, const Counters& earlier) {
  Counters difference = later;
  for (const auto counter :
       {&Counters::launches, &Counters::host_waits, &Counters::allocations, &Counters::bytes_moved,
        &Counters::bytes_to_device, &Counters::bytes_to_host, &Counters::bytes_between_devices, &Counters::releases}) {
    difference.*counter -= earlier.*counter;
  }
  return difference;
}

std::optional<Counters> counters_of(Device device) {
  const auto read_counters = device.backend()->runtime.read_counters;
  if (!read_counters) return std::nullopt;
  FLAG_Counters read{};
  read_counters(&read);
  return Counters{.launches = read.launches,
                  .host_waits = read.host_waits,
                  .allocations = read.allocations,
                  .bytes_moved = read.bytes_to_device + read.bytes_to_host + read.bytes_between_devices,
                  .bytes_to_device = read.bytes_to_device,
                  .bytes_to_host = read.bytes_to_host,
                  .bytes_between_devices = read.bytes_between_devices,
                  .releases = read.releases};
}

}  // namespace flag
