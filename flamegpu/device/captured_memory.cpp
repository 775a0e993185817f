#include <flamegpu/device/captured_memory.hpp>

#include <flamegpu/device/queue.hpp>

namespace flag::core {

// A program's own matrix may be filled between replays, so only the workspace inside calls shares memory.
FLAG_Error CapturedMemory::allocate(const Queue& queue, std::size_t bytes, void** memory) {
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

void CapturedMemory::release(const Queue& queue, void* memory) {
  if (const auto own = sizes_.find(memory); own != sizes_.end()) {
    reusable_[&queue].emplace(own->second, memory);
  } else {
    kept_.push_back(memory);
  }
}

std::vector<void*> CapturedMemory::take_released() {
  for (const auto& [queue, spare] : std::exchange(reusable_, {})) {
    for (const auto& [bytes, memory] : spare) kept_.push_back(memory);
  }
  return std::exchange(kept_, {});
}

}  // namespace flag::core
