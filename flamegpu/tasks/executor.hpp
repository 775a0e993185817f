// The interface of the executors, which run task graphs on cores, GPUs or MPI ranks, and the helpers that they share.
#pragma once

#include <flamegpu/api/blocks.hpp>
#include <flamegpu/api/spread.hpp>
#include <flamegpu/backends/cpu/table.hpp>
#include <flamegpu/device/backends.hpp>
#include <flamegpu/memory/tiles.hpp>
#include <flamegpu/tasks/graph.hpp>

#include <boost/core/noncopyable.hpp>

#include <algorithm>
#include <climits>
#include <memory>

namespace flag::tasks {

// The tiles in one task of an update: down and across its output, and along any other dimension.
struct Grain {
  static constexpr Dim uncut = 0;
  Dim rows = 1, columns = 1, depth = 1;
};

using core::Split;

// Whether the operation has scalars or read-only operands. One that has neither, such as a factorization, is split into
// single tiles whatever the grain.
bool is_update(const Operation& operation);

// Chooses the PME and the sizes with which to split the call. See core::Tasks::split.
Split split_of(const Call& call, Dim tile, const Grain& grain, bool look_ahead);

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

  // Whether it can run a task of several calls.
  virtual bool takes_panels() const { return false; }

  // Runs or starts a window of tasks, after those of all earlier windows. Later work on the thread's own queue sees the
  // results, and bad pivots go to the scope's status slots. If a task fails, its error is thrown.
  virtual void run(Graph& graph) = 0;

 private:
  Dim tile_;
};

// Runs one of a task's calls, unless it has a guard and that says that its loop has stopped.
void execute_guarded(const Call& call, const int* guard, core::Queue& queue);

// While it lives, each task's routines use one thread. The cpu back end notices a parallel region by itself, but
// another library's threads must be turned off.
class OneThreadEach : boost::noncopyable {
 public:
  explicit OneThreadEach(const core::Backend& backend) : backend_(backend) { set(1); }
  ~OneThreadEach() { set(core::threads_asked_for()); }

 private:
  void set(int threads) const {
    for (const core::Backend* backend = &backend_; backend; backend = backend->base) {
      if (backend->table.set_threads != cpu::table().set_threads && backend->table.set_threads) {
        backend->table.set_threads(threads);
      }
    }
  }

  const core::Backend& backend_;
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

// The layout of A's storage, or null if that is not spread over GPUs. A must be alive.
const Spread* layout_of(const View& A);

// The devices of `sibling`'s back end with those numbers. It throws if one is not there, or is named twice.
std::vector<Device> devices_beside(Device sibling, const std::vector<int>& numbers, const Site& site);

}  // namespace flag::tasks
