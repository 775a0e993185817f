// A thread's streams on each GPU, one for each class of work. Each is opened when it is first needed, and lasts as long
// as the thread's own queues.
#pragma once

#include <flamegpu/device/queue.hpp>
#include <flamegpu/device/timer.hpp>

#include <array>
#include <list>
#include <map>

namespace flag::tasks {

enum class StreamClass {
  own,  // the queue of the thread's ordinary calls, which takes large updates too
  bulk_1,
  bulk_2,
  bulk_3,
  independent,  // updates that no factorization needs, such as a solve's, which need not queue behind the others
  look_ahead,   // the narrow updates that the next panels wait for
  panel,        // factorizations, and the updates that lead straight to the next one
  fetch,        // copies that a task waits for
  write_back,   // copies of results to their storage, which no task waits for
};

inline constexpr std::array compute_classes{StreamClass::own,    StreamClass::bulk_1,      StreamClass::bulk_2,
                                            StreamClass::bulk_3, StreamClass::independent, StreamClass::look_ahead,
                                            StreamClass::panel};

// A queue, with the events and pinned memory that the executor needs for it.
class Stream {
 public:
  static constexpr std::size_t bounce_buffer_bytes = std::size_t{4} << 20U;
  static constexpr std::size_t bounce_buffers = 2;

  Stream(Device device, StreamClass stream_class, core::Queue& queue)
      : device_(device), class_(stream_class), queue_(queue) {}

  Device device() const { return device_; }
  StreamClass stream_class() const { return class_; }
  core::Queue& queue() const { return queue_; }

  // Records an event after the work so far. The event can be recycled once wait_for has been called on every stream
  // that needs it.
  FLAG_Event* record_event(const Site& site);
  void recycle(FLAG_Event* event) noexcept { spare_events_.push_back(event); }
  // Makes later work on this stream wait for the event.
  void wait_for(FLAG_Event* event, const Site& site);

  // Whether this stream's copies can read the memory of that device directly.
  bool has_peer_access(int device);
  // Pinned host memory, through which copies pass when there is no peer access.
  std::byte* bounce_buffer(std::size_t which, const Site& site);

 private:
  Device device_;
  StreamClass class_;
  core::Queue& queue_;
  std::vector<core::Event> events_;
  std::vector<FLAG_Event*> spare_events_;
  std::map<int, bool> peer_access_;
  std::array<std::shared_ptr<void>, bounce_buffers> bounce_buffers_;
};

// All the streams of one thread.
struct StreamPool {
  std::list<Stream> streams;

  ~StreamPool();
};

// The calling thread's stream of that class on the device. Throws if it cannot be opened.
Stream& stream_of(Device device, StreamClass stream_class, const Site& site);

}  // namespace flag::tasks
