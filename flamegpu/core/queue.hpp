#pragma once

#include <flamegpu/api/view.hpp>
#include <flamegpu/core/backends.hpp>
#include <flamegpu/core/context.hpp>
#include <flamegpu/core/staging.hpp>

#include <exception>
#include <memory>
#include <vector>

namespace flag::core {

// One thread's queue on one device, with the staging area and status words that go with it.
class Queue {
 public:
  Queue(Device device, const Site& site);
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue();

  bool serves(Device device) const { return &backend_ == device.backend()->root && handle_->device == device.index(); }
  const Backend& backend() const { return backend_; }
  FLAG_Queue* handle() const { return handle_; }

  // The host side may be pageable. A download is complete only after wait().
  void copy(const FLAG_Copy_args& args, const Site& site);
  void wait(const Site& site);
  // Finishes its downloads if the device still answers, and drops them if not.
  void settle() noexcept;

  // A word on the device, holding `no_failure`.
  std::int64_t* take_status_word(const Site& site);
  void return_status_word(std::int64_t* word) { spare_words_.push_back(word); }
  static constexpr std::int64_t no_failure = INT64_MAX;

 private:
  const Backend& backend_;
  FLAG_Queue* handle_ = nullptr;
  std::unique_ptr<Staging> staging_;
  std::vector<std::int64_t*> spare_words_;
  std::int64_t* pinned_no_failure_ = nullptr;
};

// A storage that the open scope has factored.
struct Watch {
  std::uint32_t slot, generation;
  Queue* queue;
  std::int64_t* word;
  Dim origin;  // the lowest storage column of any pivot met
  std::int64_t failure = Queue::no_failure;
};

// What a thread holds, until it ends or calls release_resources().
struct Resources {
  std::vector<std::unique_ptr<Queue>> queues;
  std::vector<Watch> watches;
};

Resources& resources();
void release_resources();
Queue& add_queue(Device device, const Site& site);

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

}  // namespace flag::core
