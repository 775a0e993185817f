#include <flamegpu/platform/environment.hpp>
#include <flamegpu/tasks/gpu/streams.hpp>

#include <algorithm>

namespace flag::tasks {
namespace {

int priority_of(StreamClass stream_class) {
  if (stream_class == StreamClass::panel || stream_class == StreamClass::fetch) return 2;
  return stream_class == StreamClass::look_ahead ? 1 : 0;
}

bool peer_access_is_allowed() { return platform::variable("FLAG_PEER_ACCESS") != "0"; }

}  // namespace

FLAG_Event* Stream::record_event(const Site& site) {
  const core::Backend& backend = queue_.backend();
  if (spare_events_.empty()) {
    events_.reserve(events_.size() + 1);
    spare_events_.reserve(events_.size() + 1);
    FLAG_Event* created = nullptr;
    backend.require(backend.runtime.event_create(queue_.handle(), &created), "creating an event", site);
    events_.emplace_back(created, backend.runtime.event_destroy);
    spare_events_.push_back(created);
  }
  FLAG_Event* event = spare_events_.back();
  backend.require(backend.runtime.event_record(queue_.handle(), event), "recording an event", site);
  spare_events_.pop_back();
  return event;
}

// If the runtime cannot make one queue wait for another, the host waits instead.
void Stream::wait_for(FLAG_Event* event, const Site& site) {
  const FLAG_Runtime& runtime = queue_.backend().runtime;
  queue_.backend().require(
      runtime.queue_follow ? runtime.queue_follow(queue_.handle(), event) : runtime.event_wait(event),
      "ordering two queues", site);
}

bool Stream::has_peer_access(int device) {
  if (device == device_.index()) return true;
  const auto enable = queue_.backend().runtime.reach_peer;
  const auto [known, is_new] = peer_access_.try_emplace(device, false);
  if (is_new) known->second = enable && peer_access_is_allowed() && enable(queue_.handle(), device);
  return known->second;
}

std::byte* Stream::bounce_buffer(std::size_t which, const Site& site) {
  std::shared_ptr<void>& memory = bounce_buffers_.at(which);
  const core::Backend& backend = queue_.backend();
  if (void* fresh = nullptr; !memory) {
    backend.require(backend.runtime.allocate_pinned(bounce_buffer_bytes, &fresh), "allocating pinned memory", site);
    memory.reset(fresh, backend.runtime.release_pinned);
  }
  return static_cast<std::byte*>(memory.get());
}

// All queues finish before any event is destroyed, because one may still be waiting for another's event.
StreamPool::~StreamPool() {
  for (const Stream& stream : streams) stream.queue().flush();
}

Stream& stream_of(Device device, StreamClass stream_class, const Site& site) {
  std::shared_ptr<StreamPool>& pool = core::resources().streams;
  if (!pool) pool = std::make_shared<StreamPool>();
  for (Stream& stream : pool->streams) {
    if (stream.stream_class() == stream_class && stream.queue().serves(device)) return stream;
  }
  // The thread's own queue is the first that serves the device.
  core::Queue& own = core::queue_of(device, site);
  return pool->streams.emplace_back(
      device, stream_class,
      stream_class == StreamClass::own ? own : core::add_queue(device, site, priority_of(stream_class)));
}

}  // namespace flag::tasks
