// The buffers in which a window's tasks find their operands, when they run on other GPUs than those that hold them.
#pragma once

#include <flamegpu/api/matrix.hpp>
#include <flamegpu/api/spread.hpp>
#include <flamegpu/tasks/graph.hpp>

#include <deque>
#include <map>

namespace flag::blocks {

// A rectangle of one storage, on one device.
struct Box {
  Device device;
  core::Rectangle area;
  Type type;
  bool is_home = false;  // it is the storage's own memory
  View elements{};       // plain; unless it is at home, empty until the buffer is allocated
  Matrix buffer{};
};

// An operand that is not at home on its task's device lies in a copy there. Operands that share a tile share a copy,
// so a device needs each version of a tile only once.
class Boxes {
 public:
  Boxes(const Graph& graph, std::span<const Device> devices, Dim tile);

  Box& holding(const Call& call, const View& A, Device device);
  Box& home_of(std::uint32_t slot, Dim tile_column);
  // Those tiles, less what lies outside all that the window touches of the storage.
  core::Rectangle area_of(std::uint32_t slot, const TileRange& tiles) const;

 private:
  struct Family {
    View any;
    core::Rectangle touched;
    const Spread* spread;
    std::map<Dim, Box> homes{};  // by block column; an ordinary matrix has just one
    std::map<int, std::vector<TileRange>> wanted{};
    std::deque<Box> copies{};
  };

  void meet(const View& A);
  Box* at_home(const Call& call, const View& A, Device device);

  Dim tile_;
  std::map<std::uint32_t, Family> families_;
};

}  // namespace flag::blocks
