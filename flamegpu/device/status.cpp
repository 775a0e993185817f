#include <flamegpu/device/status.hpp>

#include <flamegpu/device/queue.hpp>

#include <optional>

namespace flag::core {
namespace {

// Folds `other`, a later slot of the same storage, into `slot`.
void merge(StatusSlot& slot, const StatusSlot& other) {
  slot.origin = std::min(slot.origin, other.origin);
  slot.failure = std::min(slot.failure, other.failure);
  slot.order = std::min(slot.order, other.order);
}

}  // namespace

StatusSlot& StatusSlots::add(const StatusSlot& slot) {
  if (!spare_) return slots_.emplace(slot.storage, slot)->second;
  spare_.key() = slot.storage;
  spare_.mapped() = slot;
  return slots_.insert(std::move(spare_))->second;
}

StatusSlot* StatusSlots::find(StorageId storage, const Queue* queue) {
  for (auto [first, at] = slots_.equal_range(storage); at != first;) {
    if (StatusSlot& slot = (--at)->second; slot.queue == queue) return &slot;
  }
  return nullptr;
}

void StatusSlots::erase(Range range) noexcept {
  while (range.first != range.second) {
    spare_ = slots_.extract(range.first++);
    if (const StatusSlot& slot = spare_.mapped(); slot.queue) slot.queue->return_status_word(slot.word);
  }
}

void StatusSlots::read(Range range, const Site& site) {
  constexpr std::size_t bytes = sizeof(std::int64_t);
  std::optional<FlushOnError> guard;
  std::vector<Queue*> busy;
  for (auto at = range.first; at != range.second; ++at) {
    StatusSlot& slot = at->second;
    if (!slot.queue) continue;
    if (slot.queue->backend().runtime.on_host) {
      slot.failure = *slot.word;
    } else {
      if (!guard) guard.emplace();
      slot.queue->copy({FLAG_DEVICE_TO_HOST, &slot.failure, bytes, slot.word, bytes, bytes, 1}, site);
      if (std::ranges::count(busy, slot.queue) == 0) busy.push_back(slot.queue);
    }
  }
  for (Queue* queue : busy) queue->wait(site);
}

std::int64_t* StatusSlots::word_for(StorageId storage, Dim column, Queue& queue, const Site& site) {
  StatusSlot* slot = find(storage, &queue);
  if (!slot) slot = &add({storage, &queue, queue.take_status_word(site), column, no_failure, added_++});
  slot->origin = std::min(slot->origin, column);
  return slot->word;
}

void StatusSlots::adopt(StatusSlot slot) {
  // One that gives only an origin may come before the tasks of earlier calls have run, so it takes no place in line.
  slot.order = slot.word || slot.failure != no_failure ? added_++ : UINT64_MAX;
  StatusSlot* earlier = slot.queue ? nullptr : find(slot.storage, nullptr);
  earlier ? merge(*earlier, slot) : void(add(slot));
}

Dim StatusSlots::origin_of(const std::int64_t* word) const {
  const auto own = std::ranges::find(slots_, word, [](const auto& entry) { return entry.second.word; });
  Dim origin = own->second.origin;
  for (auto [at, end] = slots_.equal_range(own->first); at != end; ++at) origin = std::min(origin, at->second.origin);
  return origin;
}

// The info is that of the first storage to be factored, among those that have failed.
Dim StatusSlots::take_info(Range range, const Site& site) {
  try {
    read(range, site);
  } catch (...) {
    erase(range);
    throw;
  }
  std::optional<StatusSlot> first;
  for (auto at = range.first; at != range.second;) {
    StatusSlot merged = at->second;
    for (++at; at != range.second && at->first == merged.storage; ++at) merge(merged, at->second);
    if (merged.failure != no_failure && (!first || merged.order < first->order)) first = merged;
  }
  erase(range);
  return first ? first->failure - first->origin + 1 : 0;
}

Dim StatusSlots::take_info(const Site& site) { return take_info(Range(slots_.begin(), slots_.end()), site); }

Dim StatusSlots::take_info(StorageId storage, const Site& site) { return take_info(slots_.equal_range(storage), site); }

std::vector<StatusSlot> StatusSlots::take_all(const Site& site) {
  read({slots_.begin(), slots_.end()}, site);
  std::vector<StatusSlot> taken = release();
  for (StatusSlot& slot : taken) {
    if (slot.queue) std::exchange(slot.queue, nullptr)->return_status_word(slot.word);
  }
  return taken;
}

std::vector<StatusSlot> StatusSlots::release() {
  std::vector<StatusSlot> released;
  released.reserve(slots_.size());
  for (const auto& [storage, slot] : slots_) released.push_back(slot);
  std::ranges::sort(released, {}, &StatusSlot::order);
  slots_.clear();
  return released;
}

}  // namespace flag::core
