// The buffers in which a window's tasks find their operands when they run on a GPU that does not hold the storage.
#pragma once

#include <flamegpu/api/matrix.hpp>
#include <flamegpu/api/spread.hpp>
#include <flamegpu/tasks/graph.hpp>

#include <deque>
#include <map>

namespace flag::tasks {

// A rectangle of one storage, on one device. A home replica is the storage's own memory, and any other is a buffer.
struct Replica {
  Device device;
  core::Rectangle area;
  Type type;
  bool is_home = false;  // whether it is the storage's own memory
  View elements{};       // untransposed; for a buffer, empty until it is allocated
  Matrix buffer{};
};

// If an operand's storage is not on its task's device, the task uses a replica there. Operands that have a tile in
// common use the same replica, so a device receives each version of a tile only once.
class Replicas {
 public:
  Replicas(const Graph& graph, std::span<const Device> devices, Dim tile);

  Replica& holding(const Call& call, const View& A, Device device);
  Replica& home_of(std::uint32_t slot, Dim tile_column);
  // The elements of those tiles, clipped to the part of the storage that the window touches.
  core::Rectangle area_of(std::uint32_t slot, const TileRange& tiles) const;

 private:
  struct StorageReplicas {
    View any;
    core::Rectangle touched;
    const Spread* spread;
    std::map<Dim, Replica> homes{};  // by block column; an ordinary matrix has just one
    std::map<int, std::vector<TileRange>> wanted{};
    std::deque<Replica> copies{};
  };

  void add_operand(const View& A);
  Replica* at_home(const Call& call, const View& A, Device device);

  Dim tile_;
  std::map<std::uint32_t, StorageReplicas> storages_;
};

}  // namespace flag::tasks
