// The simulated device: addresses that the host cannot follow, and kernels run on fibers.
#pragma once

#include <flamegpu/backends/gpu/kernels/kernels.hpp>

#include <cstdint>
#include <utility>

namespace flag::sim {

// A device address is a host one with this bit set, so a host that follows it gets a segmentation fault.
inline constexpr std::uintptr_t device_bit = std::uintptr_t{1} << 54U;

// What went wrong in the work that is running, if anything. The device's lock guards it. A user's program has a copy
// of its own, from which its kernels pass a fault on.
inline const char* fault = nullptr;

inline void* follow(const void* address) {
  const auto bits = reinterpret_cast<std::uintptr_t>(address);
  if ((bits & device_bit) == 0) fault = "a host address was used as a device one; upload the data to a matrix first";
  return reinterpret_cast<void*>(bits & ~device_bit);  // NOLINT(performance-no-int-to-ptr)
}

struct Block;

struct Launch {
  unsigned grid_x, grid_y;
  int threads;
  std::size_t shared_bytes;
  void (*body)(const Block& block, int thread);
  bool on_host = false;  // its addresses are the host's, and it runs at once
};

// The thread block that is running. A user's kernel is not linked to this module, and reaches it only through here.
struct Block {
  const Launch& kernel;
  const void* arguments;
  void* shared;
  int width;  // of a sub-group
  void (*barrier)(int thread);
  std::uint64_t (*shuffle)(int thread, std::uint64_t value, int lane);
  const char*& fault;
  unsigned x = 0, y = 0;
};

// Queues a kernel, with a copy of its arguments.
FLAG_Error launch(kernels::Queue& queue, const Launch& kernel, const void* arguments, std::size_t bytes);
// Runs a kernel. The caller holds the device's lock.
void run(const Launch& kernel, const void* arguments, int width);

// A queue's stream, as Device::stream gives it.
struct Port {
  // Launches a user's kernel. Returns null, or what went wrong.
  const char* (*launch)(Port& port, const Launch& kernel, const void* arguments, std::size_t bytes);
};

}  // namespace flag::sim
