// What runs a graph.
#pragma once

#include <flamegpu/api/blocks.hpp>
#include <flamegpu/memory/tiles.hpp>
#include <flamegpu/tasks/graph.hpp>
#include <flamegpu/tasks/split.hpp>

#include <memory>

namespace flag::blocks {

class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  // Whether the call may join a graph for this executor.
  virtual bool takes(const Call& call) const = 0;
  virtual Dim tile() const = 0;
  // For a reduced call. It must not depend on timing or on the number of workers, since the results' last bits do.
  virtual Grain grain(const Call& call) const = 0;

  // Runs or starts a window of tasks, after those of all earlier windows. It throws the error of one that fails.
  virtual void run(Graph& graph) = 0;
  // Leaves each result in its storage, for the thread's own queue, and each bad pivot among the scope's status slots.
  // It is also called after run() has thrown.
  virtual void finish() {}
};

std::unique_ptr<Executor> on_cores(Device device, const Blocks& options);
std::unique_ptr<Executor> on_streams(Device device, const Blocks& options);

// Where the tiles of a spread matrix lie, which decides who runs its tasks.
class TileMap : public core::Tiles {
 public:
  virtual std::unique_ptr<Executor> executor(const Blocks& options) const = 0;
};

inline const TileMap* tile_map_of(const Call& call) { return dynamic_cast<const TileMap*>(core::tiles_of(call)); }

}  // namespace flag::blocks
