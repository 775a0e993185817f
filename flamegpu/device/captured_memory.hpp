// The memory of calls that are being captured. Each replay uses the same addresses, so none goes back to the device.
#pragma once

#include <flamegpu/backends/backend.h>

#include <map>
#include <vector>

namespace flag::core {

class Queue;

class CapturedMemory {
 public:
  // New memory comes through a queue that is outside the capture.
  explicit CapturedMemory(Queue& outside) : outside_(outside) {}

  FLAG_Error allocate(const Queue& queue, std::size_t bytes, void** memory);
  void release(const Queue& queue, void* memory);

  // What was released, for the capture to free at its own end.
  std::vector<void*> take_released();

 private:
  Queue& outside_;
  std::map<void*, std::size_t> sizes_;  // of the calls' own workspace
  std::map<const Queue*, std::multimap<std::size_t, void*>> reusable_;
  std::vector<void*> kept_;
};

}  // namespace flag::core
