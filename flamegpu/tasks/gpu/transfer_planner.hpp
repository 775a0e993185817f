// Plans the copies that bring each task's tiles to its GPU, and all results back to their storage.
#pragma once

#include <flamegpu/memory/proxy_call.hpp>
#include <flamegpu/tasks/gpu/peer_copy.hpp>
#include <flamegpu/tasks/gpu/replicas.hpp>

namespace flag::blocks {

class Traffic {
 public:
  Traffic(const Graph& graph, std::span<const Device> devices, Dim tile, Steps& steps);

  // For each task, in the order of issue: what to do before it, adding to the steps that it follows, and after it.
  void fetch_for(Index task, std::vector<Index>& after);
  void note(Index task, Index step);
  // After the last.
  void release_all();

  // When the task's step is issued.
  core::ProxyCall proxy_for(Index task);

 private:
  // A box that has a tile's current version, and the step that put it there.
  struct Holder {
    Box* box;
    Index since;
  };
  struct Life {
    int uses_left = 0;
    std::optional<Index> allocation{};
    std::vector<Index> users{};
  };

  Box& box_of(Index task, const View& A) { return boxes_.holding(graph_.tasks[task].call, A, devices_[task]); }
  std::vector<Holder>& holders_of(std::uint32_t slot, Dim row, Dim col);
  void copy(Role role, std::uint32_t slot, const TileRange& tiles, const auto& route_of);
  void allocate(Box& box);
  void retire(std::uint32_t slot, Box& box);
  void release(Box& box);

  const Graph& graph_;
  std::span<const Device> devices_;
  Dim tile_;
  Steps& steps_;
  Crossings crossings_;
  Boxes boxes_;
  std::map<std::tuple<std::uint32_t, Dim, Dim>, std::vector<Holder>> holders_;
  std::map<const Box*, Life> lives_;
  std::map<int, std::deque<Box*>> retired_;  // by device
};

}  // namespace flag::blocks
