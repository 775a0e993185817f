#pragma once

#include <flamegpu/device/backends.hpp>

#include <boost/core/noncopyable.hpp>

#include <array>
#include <cstddef>
#include <vector>

namespace flag::core {

// Carries copies between pageable memory and a device through a ring of pinned chunks, so that the host fills or
// empties one while the device moves another. The host waits only when the ring is full.
class Staging : boost::noncopyable {
 public:
  Staging(const Backend& backend, FLAG_Queue* queue) : backend_(backend), queue_(queue) {}
  ~Staging();

  void copy(const FLAG_Copy_args& args, const Site& site);
  // Call it once the queue is idle.
  void deliver_all();
  // For when the device has failed, and the callers' memory may not outlast the error.
  void drop_deliveries();

 private:
  static constexpr std::size_t chunk_bytes = std::size_t{8} << 20U;

  struct Chunk {
    std::byte* memory = nullptr;
    std::size_t used = 0;
    FLAG_Event* done = nullptr;
    std::vector<FLAG_Copy_args> deliveries;  // downloads that still have to reach the caller's memory
  };

  void copy_piece(const FLAG_Copy_args& piece, const Site& site);
  Chunk& chunk_with_room(std::size_t bytes, const Site& site);
  bool awaits_delivery(const void* host, std::size_t bytes) const;
  static void deliver(Chunk& chunk);

  const Backend& backend_;
  FLAG_Queue* queue_;
  std::array<Chunk, 4> chunks_;
  std::size_t current_ = 0;
};

}  // namespace flag::core
