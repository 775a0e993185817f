// The memory of calls that are being captured. Each replay uses the same addresses, so none goes back to the device.
#pragma once

#include <flamegpu/device/queue.hpp>

#include <map>
#include <vector>

namespace flag::core {

class CapturedMemory {
 public:
  // New memory comes through a queue that is outside the capture.
  explicit CapturedMemory(Queue& outside) : outside_(outside) {}

  // A program's own matrix may be filled between replays, so only the workspace inside calls shares memory.
  FLAG_Error allocate(const Queue& queue, std::size_t bytes, void** memory) {
    if (!context.frame) return outside_.allocate(bytes, memory);
    auto& spare = reusable_[&queue];
    if (const auto fit = spare.lower_bound(bytes); fit != spare.end()) {
      *memory = spare.extract(fit).mapped();
      return FLAG_SUCCESS;
    }
    const FLAG_Error code = outside_.allocate(bytes, memory);
    if (code == FLAG_SUCCESS) sizes_[*memory] = bytes;
    return code;
  }

  void release(const Queue& queue, void* memory) {
    if (const auto own = sizes_.find(memory); own != sizes_.end()) {
      reusable_[&queue].emplace(own->second, memory);
    } else {
      kept_.push_back(memory);
    }
  }

  // What was released, for the capture to free at its own end.
  std::vector<void*> take_released() {
    for (const auto& [queue, spare] : std::exchange(reusable_, {})) {
      for (const auto& [bytes, memory] : spare) kept_.push_back(memory);
    }
    return std::exchange(kept_, {});
  }

 private:
  Queue& outside_;
  std::map<void*, std::size_t> sizes_;  // of the calls' own workspace
  std::map<const Queue*, std::multimap<std::size_t, void*>> reusable_;
  std::vector<void*> kept_;
};

}  // namespace flag::core
