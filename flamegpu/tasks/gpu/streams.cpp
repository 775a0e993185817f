#include <flamegpu/tasks/gpu/streams.hpp>

#include <algorithm>
#include <cstdlib>

namespace flag::blocks {
namespace {

int priority_of(Role role) {
  if (role == Role::panel || role == Role::fetch) return 2;
  return role == Role::ahead ? 1 : 0;
}

bool peer_access_is_allowed() {
  const char* setting = std::getenv("FLAG_PEER_ACCESS");
  return !setting || std::string_view(setting) != "0";
}

}  // namespace

Lane::~Lane() {
  const FLAG_Runtime& runtime = queue_.backend().runtime;
  for (FLAG_Event* event : events_) runtime.event_destroy(event);
  for (void* memory : relays_) {
    if (memory) runtime.release_pinned(memory);
  }
}

FLAG_Event* Lane::mark(const Site& site) {
  const core::Backend& backend = queue_.backend();
  if (spare_events_.empty()) {
    events_.reserve(events_.size() + 1);
    spare_events_.reserve(events_.size() + 1);
    FLAG_Event* created = nullptr;
    backend.require(backend.runtime.event_create(queue_.handle(), &created), "creating an event", site);
    events_.push_back(created);
    spare_events_.push_back(created);
  }
  FLAG_Event* event = spare_events_.back();
  backend.require(backend.runtime.event_record(queue_.handle(), event), "recording an event", site);
  spare_events_.pop_back();
  return event;
}

// Where queues cannot wait for each other, the host waits in their place.
void Lane::follow(FLAG_Event* event, const Site& site) {
  const FLAG_Runtime& runtime = queue_.backend().runtime;
  queue_.backend().require(
      runtime.queue_follow ? runtime.queue_follow(queue_.handle(), event) : runtime.event_wait(event),
      "ordering two queues", site);
}

bool Lane::reaches(int device) {
  if (device == device_.index()) return true;
  if (const auto known = std::ranges::find(peers_, device, &std::pair<int, bool>::first); known != peers_.end()) {
    return known->second;
  }
  const auto reach = queue_.backend().runtime.reach_peer;
  return peers_.emplace_back(device, reach && peer_access_is_allowed() && reach(queue_.handle(), device)).second;
}

std::byte* Lane::relay(std::size_t which, const Site& site) {
  void*& memory = relays_.at(which);
  const core::Backend& backend = queue_.backend();
  if (void* fresh = nullptr; !memory) {
    backend.require(backend.runtime.allocate_pinned(relay_bytes, &fresh), "allocating pinned memory", site);
    memory = fresh;
  }
  return static_cast<std::byte*>(memory);
}

// A queue may still have to follow another's event.
Lanes::~Lanes() {
  for (const Lane& lane : all_) lane.queue().flush();
}

Lane& Lanes::find_or_open(Device device, Role role, const Site& site) {
  for (Lane& lane : all_) {
    if (lane.role() == role && lane.queue().serves(device)) return lane;
  }
  // The thread's own queue is the first that serves the device.
  core::Queue& own = core::queue_of(device, site);
  return all_.emplace_back(device, role, role == Role::own ? own : core::add_queue(device, site, priority_of(role)));
}

Lane& lane_of(Device device, Role role, const Site& site) {
  std::shared_ptr<Lanes>& lanes = core::resources().lanes;
  if (!lanes) lanes = std::make_shared<Lanes>();
  return lanes->find_or_open(device, role, site);
}

}  // namespace flag::blocks
