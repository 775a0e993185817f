// Plans the copies that bring each task's tiles to its GPU, and all results back to their storage.
#pragma once

#include <flamegpu/memory/proxy_call.hpp>
#include <flamegpu/tasks/gpu/peer_copy.hpp>
#include <flamegpu/tasks/gpu/replicas.hpp>

namespace flag::tasks {

class TransferPlanner {
 public:
  TransferPlanner(const Graph& graph, std::span<const Device> devices, Dim tile, Steps& steps);

  // Call these for each task, in the order of issue. fetch_for plans the copies of its operands, and adds their steps
  // to `after`. record_step notes which replicas the task's own step uses and writes.
  void fetch_for(Index task, std::vector<Index>& after);
  void record_step(Index task, Index step);
  // Call it after the last task. It plans the release of the remaining buffers.
  void release_all();

  // The task's call on proxy views of its replicas. It is valid only once the task's step is being issued.
  core::ProxyCall proxy_for(Index task);

 private:
  // A replica that has a tile's current version, and the step that put it there.
  struct Holder {
    Replica* replica;
    Index since;
  };
  struct Lifetime {
    int uses_left = 0;
    std::optional<Index> allocation{};
    std::vector<Index> users{};
  };

  Replica& replica_of(Index task, const View& A) {
    return replicas_.holding(graph_.tasks[task].call, A, devices_[task]);
  }
  std::vector<Holder>& holders_of(std::uint32_t slot, Dim row, Dim col);
  void copy(StreamClass stream_class, std::uint32_t slot, const TileRange& tiles, const auto& route_of);
  void allocate(Replica& replica);
  void retire(std::uint32_t slot, Replica& replica);
  void release(Replica& replica);

  const Graph& graph_;
  std::span<const Device> devices_;
  Dim tile_;
  Steps& steps_;
  PeerCopies peer_copies_;
  Replicas replicas_;
  std::map<std::tuple<std::uint32_t, Dim, Dim>, std::vector<Holder>> holders_;
  std::map<const Replica*, Lifetime> lifetimes_;
  std::map<int, std::deque<Replica*>> retired_;  // by device
};

}  // namespace flag::tasks
