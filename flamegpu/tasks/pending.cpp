#include <flamegpu/tasks/pending.hpp>

#include <flamegpu/core/context.hpp>
#include <flamegpu/device/backends.hpp>
#include <flamegpu/dispatch/early_exit.hpp>

namespace flag::blocks {
namespace {

// The number of the running factorization that writes A, or 0.
std::uint64_t factorization_number(const View& A) {
  static constinit std::atomic<std::uint64_t> latest = 0;
  const core::Frame* frame = core::factorization_of(A);
  if (frame && frame->number == 0) frame->number = ++latest;
  return frame ? frame->number : 0;
}

std::size_t bytes_spanned(const View& A) {
  const core::Storage& storage = core::checked_storage(A);
  const core::Rectangle whole = core::rectangle_of(core::base_of(A));
  return ((whole.n - 1) * storage.ld + whole.m) * storage.element_bytes;
}

}  // namespace

Pending::Pending(Blocks options, int depth, const Site& site)
    : options_(std::move(options)), depth_(depth), site_(site) {
  constexpr Dim any_int = std::numeric_limits<int>::max();
  for (const auto& [name, value, largest] : {std::tuple("tile size", options_.tile, any_int),
                                             {"thread count", options_.threads, most_threads},
                                             {"merge", options_.merge, any_int},
                                             {"uncut order", options_.uncut, any_int}}) {
    if (value < 0 || value > largest) {
      core::fail(FLAG_ERROR_ARGUMENT, site, "the {} is {}, and must lie between 0 and {}", name, value, largest);
    }
  }
  graph_.timed = options_.record != nullptr;
}

void Pending::attempt(const auto& step) noexcept {
  try {
    try {
      step();
    } catch (const std::bad_alloc&) {
      core::fail(FLAG_ERROR_MEMORY, site_, "memory ran out among the tasks of this scope");
    }
  } catch (...) {
    if (!failure_) failure_ = std::current_exception();
  }
}

// False if its memory overlaps that of another storage in the graph.
bool Pending::meet(const View& A) {
  if (slots_.contains(A.object().slot)) return true;
  if (const core::Storage& storage = core::checked_storage(A); storage.data) {
    const core::Backend* space = storage.device.on_host() ? nullptr : storage.device.backend()->root;
    const auto start = reinterpret_cast<std::uintptr_t>(storage.data);
    const std::uintptr_t end = start + bytes_spanned(A);
    if (const auto next = memory_.lower_bound({space, end}); next != memory_.begin()) {
      if (const auto& [from, to] = *std::prev(next); from.first == space && to > start) return false;
    }
    memory_.emplace(std::pair(space, start), end);
  }
  slots_.insert(A.object().slot);
  return true;
}

bool Pending::admit(const Call& call) {
  if (!executor_ || !executor_->takes(call)) {
    flush();
    const TileMap* tiles = tile_map_of(call);
    const Device device = core::checked_storage(call.operands[0]).device;
    executor_ = tiles ? tiles->executor(options_) : (device.on_host() ? on_cores : on_streams)(device, options_);
  }
  const auto meet_all = [&] {
    bool apart = true;
    for_each_access(call, [&](const View& A, Access) { apart = apart && meet(A); });
    return apart;
  };
  if (meet_all()) return true;
  flush();
  return meet_all();
}

Split Pending::split(const Call& call, bool look_ahead) const {
  const View& A = call.operands[0];
  const bool update = is_update(*call.operation);
  if (!update && !tile_map_of(call) && std::max(A.length(), A.width()) <= options_.uncut) return {};
  Split split = split_of(call, tile(), executor_->grain(call), look_ahead);
  split.of_update = update;
  return split;
}

void Pending::add(const Call& call) {
  if (failure_) return;
  attempt([&] {
    graph_.add(call, executor_->tile());
    Task& task = graph_.tasks.back();
    task.factorization = factorization_number(task.output());
  });
  if (!graph_.full()) return;
  if (retired_.empty()) {
    run_window();
  } else {
    flush();
  }
}

void Pending::record() {
  std::vector<TaskRecord>& records = *options_.record;
  const std::size_t first = records.size();
  const std::size_t window = records.empty() ? 0 : records.back().window + 1;
  for (Index index = 0; index < graph_.tasks.size(); ++index) {
    const Task& task = graph_.tasks[index];
    records.push_back({task.call.operation->name,
                       task.output(),
                       task.flops,
                       {},
                       window,
                       task.device,
                       task.worker,
                       task.start,
                       task.end});
    for (const Index earlier : graph_.predecessors(index)) records.back().after.push_back(first + earlier);
  }
}

void Pending::run_window() {
  if (!failure_ && !graph_.tasks.empty()) {
    const core::ContextGuard executing(core::task_context(core::context.scope.status));
    attempt([&] {
      graph_.close(options_.shuffle);
      executor_->run(graph_);
      if (options_.record) record();
    });
  }
  // A factorization may have failed before it has made all its tasks.
  for (const Task& task : graph_.tasks) {
    if (task.stopped && task.factorization == factorization_number(task.output())) {
      core::stop_factorization(task.output());
    }
  }
  graph_.clear();
}

void Pending::flush() noexcept {
  if (slots_.empty() && graph_.tasks.empty()) return;
  // The program must find a retired storage dead, and its tasks alive.
  for (const FLAG_Obj& owner : retired_) core::revive(owner);
  run_window();
  const core::ContextGuard executing(core::task_context(core::context.scope.status));
  attempt([&] { executor_->finish(); });
  for (const FLAG_Obj& owner : retired_) attempt([&] { core::free_storage(owner, site_); });
  retired_.clear();
  retired_bytes_ = 0;
  slots_.clear();
  memory_.clear();
}

void Pending::drain() {
  flush();
  if (failure_) std::rethrow_exception(failure_);
}

bool Pending::retire(const FLAG_Obj& owner) {
  constexpr double most_bytes = 0x1p26;
  if (!slots_.contains(owner.slot)) return false;
  core::Storage& storage = *core::find_storage(owner);
  // Each one counts for a page at least, which bounds their number too.
  retired_bytes_ += 4096 + static_cast<double>(storage.data ? bytes_spanned(owner) : 0);
  if (storage.kind != core::Storage::Kind::owned || storage.tiles || retired_bytes_ > most_bytes) {
    flush();
    return false;
  }
  retired_.push_back(owner);
  ++storage.generation;
  return true;
}

}  // namespace flag::blocks

namespace flag::core {

std::unique_ptr<Tasks> make_tasks(const Blocks& options, int depth, const Site& site) {
  return std::make_unique<blocks::Pending>(options, depth, site);
}

}  // namespace flag::core
