// A back end that is as awkward as a GPU may be, so that the engine's device paths are tested on any machine. The host
// cannot follow its addresses, it does no work until it is waited for, and it refuses calls that break backend.h.
#pragma once

#include <flamegpu/backends/backend.h>
#include <flamegpu/api/device.hpp>

#include <atomic>
#include <functional>

namespace test::mock {

// Registers the back end "mock" on first use. It has two devices.
flag::Device device(int index = 0);
FLAG_Backend table();

struct State {
  std::atomic<long> waits = 0, blocks_in_use = 0;
  std::atomic<std::size_t> bytes_in_use = 0;

  // Faults to inject.
  std::size_t capacity = std::size_t{1} << 30U;
  int allocations_before_failure = -1;  // device and pinned ones alike; negative for never
  int copies_before_failure = -1;
  int waits_before_failure = -1;
  bool lost = false;  // every wait fails
};
inline State state;

// Between the runtime and the routines.
void enqueue(FLAG_Queue* queue, std::function<void()> work);
void* host_address(const void* device_address);
FLAG_Error refuse(const char* reason);
void add_routines(FLAG_Backend& table);

}  // namespace test::mock
