#pragma once

#include <flamegpu/api/view.hpp>
#include <flamegpu/device/backends.hpp>
#include <flamegpu/core/context.hpp>
#include <flamegpu/device/staging.hpp>
#include <flamegpu/platform/stack.hpp>

#include <exception>
#include <map>
#include <memory>
#include <vector>

namespace flag::blocks {
class Capture;
class Lanes;
}  // namespace flag::blocks

namespace flag::core {

class CapturedMemory;

// One thread's queue on one device, with the staging area and status words that go with it.
class Queue {
 public:
  Queue(Device device, int priority, const Site& site);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  bool serves(Device device) const { return &backend_ == device.backend()->root && handle_->device == device.index(); }
  const Backend& backend() const { return backend_; }
  FLAG_Queue* handle() const { return handle_; }

  FLAG_Error allocate(std::size_t bytes, void** memory);
  void release(void* memory);

  // The host side may be pageable. A download is complete only after wait().
  void copy(const FLAG_Copy_args& args, const Site& site);
  void wait(const Site& site);
  // Finishes its downloads if the device still answers, and drops them if not.
  void settle() noexcept;

  // A word on the device, holding `no_failure` or a copy of another there.
  std::int64_t* take_status_word(const Site& site, const std::int64_t* original = nullptr);
  void return_status_word(std::int64_t* word) { spare_words_.push_back(word); }
  static constexpr std::int64_t no_failure = INT64_MAX;
  // The word in which row swaps record a pivot that they skip. The next wait reads it, and throws if there was one.
  std::int64_t* watch_swaps(const Site& site);
  // The next wait also reads what that word holds now.
  void watch_swaps_in(const std::int64_t* word, const Site& site);
  std::vector<std::int64_t*> give_up_swaps() { return std::exchange(swaps_words_, {}); }

  // Unless it is null, the queue's work is being captured, and its memory comes from there.
  void capture_with(CapturedMemory* memory) { captured_ = memory; }
  void require_uncaptured(const Site& site) const;

 private:
  const Backend& backend_;
  FLAG_Queue* handle_ = nullptr;
  std::unique_ptr<Staging> staging_;
  std::vector<std::int64_t*> spare_words_;
  std::int64_t* pinned_no_failure_ = nullptr;
  std::vector<std::int64_t*> swaps_words_;
  CapturedMemory* captured_ = nullptr;
};

// A storage that the open scope has factored. It has one for each queue that did so.
struct Watch {
  std::uint32_t slot, generation;
  Queue* queue;  // null once the word has been read
  std::int64_t* word;
  Dim origin;  // the lowest storage column of any pivot met
  std::int64_t failure = Queue::no_failure;
  std::uint64_t order = 0;  // in which the thread got its watches
};

// By their storages' slots and generations.
using Watches = std::multimap<std::pair<std::uint32_t, std::uint32_t>, Watch>;

// What a thread holds, until it ends or calls release_resources().
struct Resources {
  std::vector<std::unique_ptr<Queue>> queues;  // calls go to the first that serves their device
  Watches watches;
  Watches::node_type spare_watch;  // saves a small factorization an allocation
  std::uint64_t watches_made = 0;
  std::unique_ptr<platform::SpareStack> spare_stack;
  std::shared_ptr<blocks::Lanes> lanes;
  std::shared_ptr<blocks::Capture> capture;  // the one that C code has begun
};

Resources& resources();
void release_resources();
Queue& add_queue(Device device, const Site& site, int priority = 0);

inline Queue& queue_of(Device device, const Site& site) {
  if (const Resources* held = context.resources) {
    for (const auto& queue : held->queues) {
      if (queue->serves(device)) return *queue;
    }
  }
  return add_queue(device, site);
}

// Guards code that starts or awaits downloads. After an error, none is left to write to memory that may be gone.
class SettleOnError {
 public:
  SettleOnError() = default;
  SettleOnError(const SettleOnError&) = delete;
  SettleOnError& operator=(const SettleOnError&) = delete;
  ~SettleOnError();

 private:
  int exceptions_ = std::uncaught_exceptions();
};

// The word in which a factorization of A records its failure, and the position to record for A's first pivot.
std::pair<std::int64_t*, Dim> watch_pivots(const View& A, Queue& queue, const Site& site);
// Reads the thread's watches, waiting for their devices, and leaves it with none.
std::vector<Watch> take_watches(const Site& site);
std::vector<Watch> in_order(const Watches& watches);
// Gives the thread a watch that was made elsewhere.
void adopt_watch(const Watch& watch);
void forget_watches() noexcept;

}  // namespace flag::core
