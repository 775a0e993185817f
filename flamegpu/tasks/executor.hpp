// The interface of the executors, which run task graphs on cores, GPUs or MPI ranks, and the helpers that they share.
#pragma once

#include <flamegpu/api/blocks.hpp>
#include <flamegpu/device/backends.hpp>
#include <flamegpu/memory/tiles.hpp>
#include <flamegpu/tasks/graph.hpp>
#include <flamegpu/tasks/split.hpp>

#include <boost/core/noncopyable.hpp>

#include <algorithm>
#include <climits>
#include <memory>

namespace flag::tasks {

class Executor : boost::noncopyable {
 public:
  explicit Executor(Dim tile) : tile_(tile) {}
  virtual ~Executor() = default;

  // Whether the call may join a graph for this executor.
  virtual bool takes(const Call& call) const = 0;
  // The order of the tiles.
  Dim tile() const { return tile_; }
  // How many tiles one task of a reduced call takes. The last bits of the results depend on it, so it must not depend
  // on timing or on the number of workers.
  virtual Grain grain(const Call& call) const = 0;

  // Runs or starts a window of tasks, after those of all earlier windows. Later work on the thread's own queue sees the
  // results, and bad pivots go to the scope's status slots. If a task fails, its error is thrown.
  virtual void run(Graph& graph) = 0;

 private:
  Dim tile_;
};

// The tile size that the options ask for, or else the device's default.
inline Dim tile_for(Device device, const Blocks& options) {
  return options.tile > 0 ? options.tile : device.backend()->table.block_size;
}

// Throws unless a size or count that the user gave lies between min and max.
inline void require_in_range(const char* name, Dim value, Dim min, const Site& site, Dim max = INT_MAX) {
  if (value >= min && value <= max) return;
  core::fail(FLAG_ERROR_ARGUMENT, site, "the {} is {}, and must lie between {} and {}", name, value, min, max);
}

// How many of `size` indices belong to one of `owners` in a block-cyclic distribution. ScaLAPACK calls it NUMROC.
constexpr Dim local_size(Dim size, Dim block, Dim owner, Dim owners) {
  const Dim period = block * owners;
  return size / period * block + std::clamp<Dim>(size % period - owner * block, 0, block);
}

std::unique_ptr<Executor> make_cpu_executor(Device device, const Blocks& options);
// With `for_spread`, it takes matrices that are spread in block columns of `options.tile`, and ordinary ones on `home`.
std::unique_ptr<Executor> make_gpu_executor(Device home, const Blocks& options, bool for_spread = false);

// Says where the tiles of a spread or distributed matrix lie, and so which executor runs its tasks.
class TileMap : public core::Tiles {
 public:
  virtual std::unique_ptr<Executor> executor(const Blocks& options) const = 0;
};

inline const TileMap* tile_map_of(const Call& call) { return dynamic_cast<const TileMap*>(core::tiles_of(call)); }

}  // namespace flag::tasks
