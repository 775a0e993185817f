#include "tools/compare/streaming.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "tools/compare/rounds.hpp"

namespace flag::compare {

Stream::Stream(const Device& device, double bytes)
    : memory_(Type::float32, std::lround(bytes / sizeof(float)), 1, device), timer_(device), seconds_(not_measured) {
  // Pages that were never written might all be one page of zeros.
  set(1, memory_);
  can_read_ = read_through(memory_);
  sync();
}

void Stream::take_turn() {
  if (!can_read_) return;
  const auto time_read = [&] { return timer_.seconds_each([&](std::size_t) { read_through(memory_); }); };
  seconds_ = std::fmin(seconds_, best_in_turn(device(), time_read));
}

double Stream::bandwidth() const { return static_cast<double>(memory_.length()) * sizeof(float) / seconds_ / 1e9; }

std::vector<Dim> sizes_beyond_cache(const Case& setting, std::span<const Device> devices) {
  constexpr Dim grain = 512;
  const bool on_gpu = !std::ranges::all_of(devices, &Device::on_host);
  // No GPU's last cache is much larger, and a virtual machine may not tell the processor's.
  const double cache = on_gpu ? 128e6 : std::max(32e6, static_cast<double>(sysconf(_SC_LEVEL3_CACHE_SIZE)));
  const double at_grain = Problem(setting, grain).bytes();
  // A virtual machine may also report the cache of its whole host.
  Dim largest = on_gpu ? 32768 : 20480;
  while (largest > grain && !fits_with_room(setting, largest, devices)) largest -= grain;
  std::vector<Dim> sizes;
  for (const double times : {4, 8}) {
    const Dim n = std::min(largest, grain * std::lround(std::ceil(std::sqrt(times * cache / at_grain))));
    if (sizes.empty() || n > sizes.back()) sizes.push_back(n);
  }
  return sizes;
}

}  // namespace flag::compare
