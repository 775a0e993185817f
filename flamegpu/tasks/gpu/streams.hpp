// A thread's queues on each GPU, by what they are for. They are opened when first needed, and last as its own queues
// do.
#pragma once

#include <flamegpu/device/queue.hpp>

#include <array>
#include <deque>

namespace flag::blocks {

enum class Role {
  own,  // the queue of the thread's ordinary calls, which takes large updates too
  bulk_1,
  bulk_2,
  bulk_3,
  aside,      // updates that no factorization needs, such as a solve's, which need not queue behind the others
  ahead,      // the narrow updates that the next panels wait for
  panel,      // factorizations, and what leads straight to the next
  fetch,      // copies that a task waits for
  send_home,  // copies that none does
};

inline constexpr std::array computing_roles{Role::own,   Role::bulk_1, Role::bulk_2, Role::bulk_3,
                                            Role::aside, Role::ahead,  Role::panel};

class Lane {
 public:
  static constexpr std::size_t relay_bytes = std::size_t{4} << 20U;
  static constexpr std::size_t relays = 2;

  Lane(Device device, Role role, core::Queue& queue) : device_(device), role_(role), queue_(queue) {}
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane();

  Device device() const { return device_; }
  Role role() const { return role_; }
  core::Queue& queue() const { return queue_; }

  // An event after all its work so far. It can be given back as soon as its followers have been told.
  FLAG_Event* mark(const Site& site);
  void give_back(FLAG_Event* event) noexcept { spare_events_.push_back(event); }
  void follow(FLAG_Event* event, const Site& site);

  // Whether its copies can read that device's memory.
  bool reaches(int device);
  // Pinned memory, for copies that cannot.
  std::byte* relay(std::size_t which, const Site& site);

 private:
  Device device_;
  Role role_;
  core::Queue& queue_;
  std::vector<FLAG_Event*> events_, spare_events_;
  std::vector<std::pair<int, bool>> peers_;
  std::array<void*, relays> relays_{};
};

class Lanes {
 public:
  Lanes() = default;
  Lanes(const Lanes&) = delete;
  Lanes& operator=(const Lanes&) = delete;
  ~Lanes();

  Lane& find_or_open(Device device, Role role, const Site& site);

 private:
  std::deque<Lane> all_;
};

Lane& lane_of(Device device, Role role, const Site& site);

}  // namespace flag::blocks
