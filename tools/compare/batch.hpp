// Times short calls in batches, so that neither the clock nor a wait for the device is most of what is measured.
#pragma once

#include <flamegpu/flag.hpp>

#include <functional>

namespace flag::compare {

inline constexpr std::size_t largest_gpu_batch = 16;

// How many calls of that length fill a batch on a GPU, up to `largest`.
std::size_t batch_size(double seconds, std::size_t largest);

class BatchTimer {
 public:
  // On the host every batch has `largest` calls. On a GPU, the first call that is found short settles their number.
  BatchTimer(const Device& device, std::size_t largest);
  // For calls that need nothing prepared.
  explicit BatchTimer(const Device& device) : BatchTimer(device, device.on_host() ? 1 : largest_gpu_batch) {}

  // The mean time of call(0), call(1) and so on. `prepare` is told their number first, and is not timed.
  // On a GPU they are issued between two events, in one scope, so that none of FLAG's waits for its `info`.
  double seconds_each(const std::function<void(std::size_t)>& call,
                      const std::function<void(std::size_t)>& prepare = {});

 private:
  Device device_;
  std::size_t largest_, size_;
};

}  // namespace flag::compare
