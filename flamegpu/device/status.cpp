// Scopes, and the status words through which a factorization's failure reaches the host.
#include <flamegpu/api/scope.hpp>

#include <flamegpu/core/context.hpp>
#include <flamegpu/dispatch/early_exit.hpp>
#include <flamegpu/device/queue.hpp>
#include <flamegpu/memory/tasks.hpp>

namespace flag {
namespace core {
namespace {

// Some of the thread's watches.
struct Range {
  Watches::iterator first, last;

  Watches::iterator begin() const { return first; }
  Watches::iterator end() const { return last; }
};

Range all_watches() { return {context.resources->watches.begin(), context.resources->watches.end()}; }

Range watches_on(const Watches::key_type& storage) {
  const auto [first, last] = resources().watches.equal_range(storage);
  return {first, last};
}

// Folds `other`, a later watch on the same storage, into `watch`.
void merge(Watch& watch, const Watch& other) {
  watch.origin = std::min(watch.origin, other.origin);
  watch.failure = std::min(watch.failure, other.failure);
}

Watch& add(Watch watch) {
  Resources& held = resources();
  const Watches::key_type storage(watch.slot, watch.generation);
  watch.order = held.watches_made++;
  context.factored = true;
  if (!held.spare_watch) return held.watches.emplace(storage, watch)->second;
  held.spare_watch.key() = storage;
  held.spare_watch.mapped() = watch;
  return held.watches.insert(std::move(held.spare_watch))->second;
}

// The storage's watch for that queue, or null.
Watch* find(const Watches::key_type& storage, const Queue* queue) {
  for (auto [first, at] = watches_on(storage); at != first;) {
    if (Watch& watch = (--at)->second; watch.queue == queue) return &watch;
  }
  return nullptr;
}

void forget(Range watches) noexcept {
  Resources& held = *context.resources;
  while (watches.first != watches.last) {
    held.spare_watch = held.watches.extract(watches.first++);
    if (const Watch& watch = held.spare_watch.mapped(); watch.queue) watch.queue->return_status_word(watch.word);
  }
}

void read_words(const Range& watches, const Site& site) {
  constexpr std::size_t bytes = sizeof(std::int64_t);
  std::optional<SettleOnError> guard;
  std::vector<Queue*> busy;
  for (auto& [storage, watch] : watches) {
    if (!watch.queue) continue;
    if (watch.queue->backend().runtime.on_host) {
      watch.failure = *watch.word;
    } else {
      if (!guard) guard.emplace();
      watch.queue->copy({FLAG_DEVICE_TO_HOST, &watch.failure, bytes, watch.word, bytes, bytes, 1}, site);
      if (std::find(busy.begin(), busy.end(), watch.queue) == busy.end()) busy.push_back(watch.queue);
    }
  }
  for (Queue* queue : busy) queue->wait(site);
}

// The info of the first storage to be factored, among those that have failed.
Dim first_failure(const Range& watches) {
  std::optional<Watch> first;
  for (auto at = watches.first; at != watches.last;) {
    auto [storage, merged] = *at;
    for (++at; at != watches.last && at->first == storage; ++at) merge(merged, at->second);
    if (merged.failure != Queue::no_failure && (!first || merged.order < first->order)) first = merged;
  }
  return first ? first->failure - first->origin + 1 : 0;
}

struct ForgetWatches {
  ~ForgetWatches() { forget_watches(); }
};

// Ends the tiled scope if it is the innermost one, and gives its tasks, which have all run.
std::unique_ptr<Tasks> end_tiles() noexcept {
  if (!context.pending || context.pending->depth() != context.scopes - 1) return nullptr;
  context.pending->settle();
  return std::unique_ptr<Tasks>(std::exchange(context.pending, nullptr));
}

}  // namespace

void forget_watches() noexcept {
  if (std::exchange(context.factored, false)) forget(all_watches());
}

std::vector<Watch> in_order(const Watches& watches) {
  std::vector<Watch> list;
  list.reserve(watches.size());
  for (const auto& [storage, watch] : watches) list.push_back(watch);
  std::ranges::sort(list, {}, &Watch::order);
  return list;
}

std::vector<Watch> take_watches(const Site& site) {
  if (!context.factored) return {};
  const ForgetWatches forget;
  read_words(all_watches(), site);
  std::vector<Watch> taken = in_order(context.resources->watches);
  for (Watch& watch : taken) watch.queue = nullptr;
  return taken;
}

void adopt_watch(const Watch& watch) {
  Watch* earlier = watch.queue ? nullptr : find({watch.slot, watch.generation}, nullptr);
  earlier ? merge(*earlier, watch) : void(add(watch));
}

std::pair<std::int64_t*, Dim> watch_pivots(const View& A, Queue& queue, const Site& site) {
  Storage::Original object = checked_storage(A).stands_for;
  if (object.slot == 0) object = {A.object().slot, A.object().generation, 0};
  const Dim position = object.col + rectangle_of(A).col;
  Watch* watch = context.factored ? find({object.slot, object.generation}, &queue) : nullptr;
  if (!watch) watch = &add({object.slot, object.generation, &queue, queue.take_status_word(site), position});
  watch->origin = std::min(watch->origin, position);
  return {watch->word, position};
}

void open_scope() {
  leave_reserved_scope(context, {nullptr, 0, nullptr});
  ++context.scopes;
}

void open_scope(const Blocks& blocks, const Site& site) {
  leave_reserved_scope(context, site);
  resources();  // their release runs the tasks, should the thread end in this scope
  auto pending = make_tasks(blocks, context.scopes, site);
  if (!context.pending && !context.in_task) context.pending = pending.release();
  open_scope();
}

Dim close_scope(const Site& site) {
  Context& thread = context;
  leave_reserved_scope(thread, site);
  if (thread.scopes == 0) return 0;
  if (thread.pending) [[unlikely]] {
    try {
      if (const auto ended = end_tiles()) ended->drain();
    } catch (...) {
      abandon_scope();
      throw;
    }
  }
  --thread.scopes;
  if (thread.scopes > 0 || !thread.factored) return 0;
  const ForgetWatches forget;
  const Range watches = all_watches();
  read_words(watches, site);
  return first_failure(watches);
}

void abandon_scope() noexcept {
  if (context.scopes == 0) return;
  end_tiles();
  --context.scopes;
  if (context.scopes == 0) forget_watches();
}

void run_pending_tasks() { context.pending->drain(); }

}  // namespace core

Scope::Scope() { core::open_scope(); }

Scope::Scope(const Blocks& blocks, Site site) { core::open_scope(blocks, site.in("Scope")); }

Scope::~Scope() {
  if (open_) core::abandon_scope();
}

Dim Scope::end(Site site) {
  if (!open_) core::fail(FLAG_ERROR_STATE, site.in("Scope::end"), "the scope has ended already");
  open_ = false;
  return core::close_scope(site);
}

Dim take_info(const View& A, Site site) {
  site = site.in("take_info");
  A.require_alive("A", site);
  core::drain_tasks();
  core::resume_factorization(A);
  const core::Range watches = core::watches_on({A.object().slot, A.object().generation});
  core::read_words(watches, site);
  const Dim info = core::first_failure(watches);
  core::forget(watches);
  return info;
}

}  // namespace flag
