// The executor on MPI ranks. Every rank has the whole graph, and cuts it into the same batches for StarPU.
#include <flamegpu/device/queue.hpp>
#include <flamegpu/device/timer.hpp>
#include <flamegpu/platform/threads.hpp>
#include <flamegpu/tasks/mpi/block_cyclic.hpp>

#include <cstring>
#include <map>
#include <mutex>
#include <numeric>
#include <set>

namespace flag::distributed {
namespace {

using tasks::Graph, tasks::Index;

// What a rank tells the others of a task that it ran.
struct Outcome {
  Dim task;
  Dim operand = -1;  // the operand that it factored, if any
  Dim origin = 0, failure = 0;
  Dim worker = 0;
  double start = 0, end = 0;
};

// Each storage is identified by the order of its first use, since its slot may differ between ranks.
Signature signature_of(const Graph& graph) {
  Signature signature("tasks", graph.timed);
  std::map<std::uint32_t, std::size_t> storages;
  for (const tasks::Task& task : graph.tasks) {
    signature.add(task.call.operation->name, task.call.side);
    tasks::for_each_access(task.call, [&](const View& A, Access access) {
      const FLAG_Obj& a = A.object();
      const auto [found, is_new] = storages.try_emplace(a.slot, storages.size());
      if (is_new && block_cyclic_of(A)) block_cyclic_of(A)->describe(signature);
      signature.add(found->second, access, A.type(), a.flags & ~View::owner, a.row, a.col, a.m, a.n);
    });
  }
  return signature;
}

// Orders the tasks by the length of the chain before each. Any stretch of this order has work for all ranks, and needs
// few remote tiles.
std::vector<Index> breadth_first(const Graph& graph) {
  std::vector<Index> order(graph.tasks.size());
  std::vector<Index> depth(graph.tasks.size());
  std::iota(order.begin(), order.end(), 0);
  for (const Index task : order) {
    for (const Index earlier : graph.predecessors(task)) depth[task] = std::max(depth[task], depth[earlier] + 1);
  }
  std::ranges::stable_sort(order, {}, [&](Index task) { return depth[task]; });
  return order;
}

// The bytes that a rank may use for copies of remote tiles: half of its local part of the largest operand.
std::size_t room_for_copies(const Graph& graph, int ranks) {
  constexpr Dim min_bytes = Dim{1} << 22U;
  Dim largest = 0;
  for (const tasks::Task& task : graph.tasks) {
    tasks::for_each_access(task.call, [&](const View& A, Access) {
      const core::Storage& storage = core::checked_storage(A);
      largest = std::max(largest, storage.length * storage.width * storage.element_bytes);
    });
  }
  return std::max(min_bytes, largest / ranks / 2);
}

std::size_t in_whole_lines(std::size_t bytes) { return (bytes + 63) / 64 * 64; }

// Whether the task writes within one distributed tile and nothing else, and reads within one tile of each operand.
bool fits_a_batch(const Call& call) {
  int written = 0, distributed = 0;
  bool fits = true;
  tasks::for_each_access(call, [&](const View& A, Access access) {
    written += access == Access::read ? 0 : 1;
    const BlockCyclic* tiles = block_cyclic_of(A);
    distributed += tiles ? 1 : 0;
    fits = fits && (tiles ? tasks::tiles_of(A, tiles->layout().tile).count() == 1 : access == Access::read);
  });
  return fits && written == 1 && distributed <= max_operands;
}

// The tasks that StarPU runs between two collective checks, and the tiles that they use.
struct Batch {
  using Key = std::tuple<std::uint32_t, Dim, Dim>;

  std::vector<Tile> tiles;
  std::vector<Job> jobs;
  std::vector<Index> task_of_job;
  std::map<Key, std::uint32_t> numbers;
  std::set<std::pair<int, std::uint32_t>> copies;  // a rank and a tile
  std::map<int, std::size_t> received;             // the bytes of each rank's copies
  std::size_t max_received = 0;

  static Key key_of(const View& A) {
    const tasks::TileRange range = tasks::tiles_of(A, block_cyclic_of(A)->layout().tile);
    return {A.object().slot, range.first_row, range.first_col};
  }

  std::uint32_t number(const View& A) {
    const Key key = key_of(A);
    const auto [found, is_new] = numbers.try_emplace(key, tiles.size());
    if (is_new) tiles.push_back(block_cyclic_of(A)->tile(std::get<1>(key), std::get<2>(key)));
    return found->second;
  }

  // The task must pass fits_a_batch.
  void add(const Graph& graph, Index task, double urgency) {
    const Call& call = graph.tasks[task].call;
    Job job{.count = 1, .urgency = urgency};
    tasks::for_each_access(call, [&](const View& A, Access access) {
      if (access != Access::read) job.tiles[0] = number(A);
    });
    const int rank = tiles[job.tiles[0]].owner;
    tasks::for_each_access(call, [&](const View& A, Access) {
      if (!block_cyclic_of(A)) return;
      const std::uint32_t tile = number(A);
      if (std::count(job.tiles.begin(), job.tiles.begin() + job.count, tile) == 0) job.tiles.at(job.count++) = tile;
      if (tiles[tile].owner != rank && copies.emplace(rank, tile).second) {
        received[rank] += in_whole_lines(tiles[tile].bytes);
      }
    });
    max_received = std::max(max_received, received[rank]);
    jobs.push_back(job);
    task_of_job.push_back(task);
  }

  // Assigns addresses in `memory` to this rank's copies of other ranks' tiles.
  void make_room(int rank, std::byte* memory) {
    for (const auto& [reader, tile] : copies) {
      if (reader == rank) tiles[tile].data = std::exchange(memory, memory + in_whole_lines(tiles[tile].bytes));
    }
  }

  // Where A lies in this rank's own tile or in its copy.
  core::Place place_of(const View& A) const {
    return block_cyclic_of(A)->place(core::rectangle_of(A), tiles[numbers.at(key_of(A))].data);
  }
};

class Window {
 public:
  Window(Graph& graph, Matrix& room)
      : graph_(graph), site_(graph.tasks.front().call.site), runtime_(runtime(site_)), room_(room) {}

  void run() {
    std::vector<Index> order;
    collective_check(signature_of(graph_), site_, [&] {
      order = breadth_first(graph_);
      // The workers have queues of their own.
      sync(site_);
    });
    const std::size_t limit = room_for_copies(graph_, ranks_);
    for (std::span<const Index> rest = order; !rest.empty();) {
      if (fits_a_batch(graph_.tasks[rest.front()].call)) {
        run_batch(rest, limit);
      } else {
        run_gathered(rest.front());
        rest = rest.subspan(1);
      }
    }
    flags_.deliver();
    finish();
  }

 private:
  double now() const { return core::seconds_now() - start_; }

  void throw_any_error() const {
    if (error_) std::rethrow_exception(error_);
  }

  // After an error the rank's jobs still pass their tiles on, so that the other ranks reach the next collective check.
  void run_task(Index task, int worker, const std::function<core::Place(const View&)>& on_host) noexcept {
    if (!failed_) flags_.collect(graph_.tasks[task].modes, [&] { attempt_task(task, worker, on_host); });
  }

  void attempt_task(Index task, int worker, const std::function<core::Place(const View&)>& on_host) noexcept {
    try {
      const Call& call = graph_.tasks[task].call;
      const double start = now();
      const std::vector<core::StatusSlot> slots = run_locally(call, on_host);
      const std::scoped_lock lock(mutex_);
      const Outcome outcome{.task = task, .worker = worker, .start = start, .end = now()};
      if (graph_.timed) outcomes_.push_back(outcome);
      for (const core::StatusSlot& status : slots) {
        const auto* found =
            std::ranges::find(call.operands, status.storage, [](const View& A) { return core::id_of(A); });
        Outcome& factored = outcomes_.emplace_back(outcome);
        factored.operand = found != call.operands.end() ? found - call.operands.begin() : Dim(call.operation->output());
        std::tie(factored.origin, factored.failure) = std::pair(status.origin, status.failure);
      }
    } catch (...) {
      if (!failed_.exchange(true)) error_ = std::current_exception();
    }
  }

  // Takes tasks off the front until a rank's copies fill its room.
  void run_batch(std::span<const Index>& rest, std::size_t limit) {
    const double highest = std::ranges::max_element(graph_.tasks, {}, &tasks::Task::priority)->priority;
    Batch batch;
    collective_check(Signature("batch", rest.size()), site_, [&] {
      throw_any_error();
      for (; !rest.empty() && batch.max_received < limit && fits_a_batch(graph_.tasks[rest.front()].call);
           rest = rest.subspan(1)) {
        batch.add(graph_, rest.front(), graph_.tasks[rest.front()].priority / highest);
      }
      if (const auto bytes = static_cast<Dim>(batch.received[rank_]); bytes > 4 * room_.length()) {
        room_ = {};
        room_ = reserve(static_cast<double>(bytes), "copies of the other ranks' tiles", site_);
      }
      batch.make_room(rank_, room_.empty() ? nullptr : static_cast<std::byte*>(room_.data()));
    });
    const std::function on_host = [&](const View& A) { return block_cyclic_of(A) ? batch.place_of(A) : core::Place{}; };
    runtime_.run(batch.tiles, batch.jobs, [&](std::size_t job, int worker) {
      platform::unbind_thread();
      run_task(batch.task_of_job[job], worker, on_host);
    });
  }

  // Rank 0 gathers the operands of a task that is not within single tiles, and hands back what it writes.
  void run_gathered(Index task) {
    struct Part {
      View stored;  // in its storage's orientation
      Matrix copy;
      bool written;

      core::Place place() const {
        return copy.empty() ? core::Place{} : core::Place{static_cast<std::byte*>(copy.data()), copy.col_stride()};
      }
    };
    std::vector<Part> parts;
    collective_check(Signature("gather", task), site_, [&] {
      throw_any_error();
      tasks::for_each_access(graph_.tasks[task].call, [&](const View& A, Access access) {
        const View stored = (A.is(View::transposed) ? transpose(A) : A).with(0, ~0U);
        const bool written = access != Access::read;
        Part& part = parts.emplace_back(Part{stored, {}, written});
        if (block_cyclic_of(A) ? rank_ != 0 : !written) return;
        part.copy = Matrix(A.type(), stored.length(), stored.width(), core::cpu_device(), site_);
        if (!block_cyclic_of(A)) download(stored, part.place().corner, part.place().ld, site_);
      });
    });
    const auto move = [&](bool uploading, const Part& part) {
      block_cyclic_of(part.stored)
          ->move(uploading, core::rectangle_of(part.stored), part.place().corner, part.place().ld, 0);
    };
    for (const Part& part : parts) {
      if (block_cyclic_of(part.stored)) move(false, part);
    }
    std::size_t next = 0;
    if (rank_ == 0) run_task(task, 0, [&](const View&) { return parts[next++].place(); });
    for (const Part& part : parts) {
      if (part.written && block_cyclic_of(part.stored)) {
        move(true, part);
      } else if (part.written) {
        const std::size_t element = size_of(part.copy.type());
        const auto [corner, ld] = part.place();
        runtime_.move({corner, part.copy.length() * element, ld * element, std::size_t(part.copy.width())}, 0,
                      every_rank);
      }
    }
    // The upload may throw, so it comes after the last message.
    for (const Part& part : parts) {
      if (part.written && !block_cyclic_of(part.stored))
        upload(part.place().corner, part.place().ld, part.stored, site_);
    }
  }

  // Gives every rank all the tasks' bad pivots, in program order.
  void finish() {
    const std::vector<std::string> received = collective_exchange(Signature("outcomes"), site_, [&] {
      throw_any_error();
      return std::string(reinterpret_cast<const char*>(outcomes_.data()), outcomes_.size() * sizeof(Outcome));
    });
    std::vector<Outcome> all;
    for (int rank = 0; rank < ranks_; ++rank) {
      for (std::size_t at = 0; at < received[rank].size(); at += sizeof(Outcome)) {
        Outcome& outcome = all.emplace_back();
        std::memcpy(&outcome, &received[rank][at], sizeof outcome);
        tasks::Task& task = graph_.tasks[outcome.task];
        std::tie(task.device, task.worker, task.start, task.end) =
            std::tuple(rank, static_cast<int>(outcome.worker), outcome.start, outcome.end);
      }
    }
    std::ranges::stable_sort(all, {}, &Outcome::task);
    for (const Outcome& outcome : all) {
      if (outcome.operand < 0) continue;
      const FLAG_Obj& A = graph_.tasks[outcome.task].call.operands.at(outcome.operand);
      core::status_slots().adopt({core::id_of(A), nullptr, nullptr, outcome.origin, outcome.failure});
    }
  }

  Graph& graph_;
  Site site_;
  Runtime& runtime_;
  int rank_ = runtime_.facts().rank, ranks_ = runtime_.facts().ranks;
  Matrix& room_;
  double start_ = core::seconds_now();
  std::mutex mutex_;
  std::vector<Outcome> outcomes_;
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;
  platform::ExceptionFlags flags_;
};

class MpiExecutor final : public tasks::Executor {
 public:
  using Executor::Executor;

  bool takes(const Call& call) const override {
    const auto* tiles = dynamic_cast<const BlockCyclic*>(tasks::tile_map_of(call));
    return tiles && tiles->layout().tile == tile();
  }

  tasks::Grain grain(const Call& call) const override {
    tasks::for_each_access(call, [&](const View& A, Access) {
      const Site site = core::site_of(call);
      if (const BlockCyclic* tiles = block_cyclic_of(A); tiles && tiles->layout().tile != tile()) {
        core::fail(FLAG_ERROR_ARGUMENT, site, "distributed operands must have one tile size, and these have {} and {}",
                   tile(), tiles->layout().tile);
      } else if (!tiles && core::checked_storage(A).tiles) {
        core::fail(FLAG_ERROR_DEVICE, site, "one operand is spread over ranks, and another over GPUs");
      }
    });
    return {};
  }

  void run(Graph& graph) override {
    std::optional<tasks::OneThreadEach> serial;
    for (const tasks::Task& task : graph.tasks) {
      const Device device = task.call.operands[0].device();
      if (!serial && device.on_host()) serial.emplace(*device.backend());
    }
    Window(graph, room_).run();
  }

 private:
  Matrix room_;
};

}  // namespace

std::unique_ptr<tasks::Executor> BlockCyclic::executor(const Blocks& /*options*/) const {
  return std::make_unique<MpiExecutor>(layout_.tile);
}

}  // namespace flag::distributed
