// How a factorization's failure reaches the host with no wait. Leaves lower a word on the device to the position of a
// bad pivot, and the end of the outermost scope reads the words.
#pragma once

#include <flamegpu/api/view.hpp>

#include <map>
#include <vector>

namespace flag::core {

class Queue;

inline constexpr std::int64_t no_failure = INT64_MAX;

// A storage's slot and generation.
using StorageId = std::pair<std::uint32_t, std::uint32_t>;
inline StorageId id_of(const FLAG_Obj& A) { return {A.slot, A.generation}; }

// The status of one storage's factorization on one queue.
struct StatusSlot {
  StorageId storage;
  Queue* queue;  // null once the word has been read
  std::int64_t* word;
  Dim origin;  // the lowest storage column of any pivot met
  std::int64_t failure = no_failure;
  std::uint64_t order = 0;  // in which the slots were added
};

// The slots of all that a scope or a task has factored.
class StatusSlots {
 public:
  bool empty() const { return slots_.empty(); }

  // The word for a factorization whose first pivot lies in that column of the storage.
  std::int64_t* word_for(StorageId storage, Dim column, Queue& queue, const Site& site);
  // Adds a slot that was made elsewhere.
  void adopt(StatusSlot slot);

  // The position of the first pivot in the storage that this word is for.
  Dim origin_of(const std::int64_t* word) const;

  // These wait for the devices, and remove the slots that they read.
  Dim take_info(const Site& site);
  Dim take_info(StorageId storage, const Site& site);
  std::vector<StatusSlot> take_all(const Site& site);

  // Removes the slots unread, and returns them in the order in which they were added. The caller then owns their words.
  std::vector<StatusSlot> release();
  void clear() noexcept { erase({slots_.begin(), slots_.end()}); }

 private:
  using Map = std::multimap<StorageId, StatusSlot>;
  using Range = std::pair<Map::iterator, Map::iterator>;

  StatusSlot& add(const StatusSlot& slot);
  StatusSlot* find(StorageId storage, const Queue* queue);
  void erase(Range range) noexcept;
  static void read(Range range, const Site& site);
  Dim take_info(Range range, const Site& site);

  Map slots_;
  Map::node_type spare_;  // saves a small factorization an allocation
  std::uint64_t added_ = 0;
};

}  // namespace flag::core
