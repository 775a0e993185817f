// Scopes, and the status words through which a factorization's failure reaches the host.
#include <flamegpu/api/scope.hpp>

#include <flamegpu/core/context.hpp>
#include <flamegpu/core/queue.hpp>

namespace flag {
namespace core {
namespace {

void forget_watches() noexcept {
  context.factored = false;
  for (const Watch& watch : context.resources->watches) watch.queue->return_status_word(watch.word);
  context.resources->watches.clear();
}

Dim first_failure(std::vector<Watch>& watches, const Site& site) {
  constexpr std::size_t bytes = sizeof(std::int64_t);
  const SettleOnError guard;
  std::vector<Queue*> busy;
  for (Watch& watch : watches) {
    if (watch.queue->backend().runtime.on_host) {
      watch.failure = *watch.word;
    } else {
      watch.queue->copy({FLAG_DEVICE_TO_HOST, &watch.failure, bytes, watch.word, bytes, bytes, 1}, site);
      if (std::find(busy.begin(), busy.end(), watch.queue) == busy.end()) busy.push_back(watch.queue);
    }
  }
  for (Queue* queue : busy) queue->wait(site);
  for (const Watch& watch : watches) {
    if (watch.failure != Queue::no_failure) return watch.failure - watch.origin + 1;
  }
  return 0;
}

}  // namespace

std::pair<std::int64_t*, Dim> watch_pivots(const View& A, Queue& queue, const Site& site) {
  const FLAG_Obj& object = A.object();
  const Dim position = A.is(View::transposed) ? object.row : object.col;
  auto& watches = resources().watches;
  auto watch = std::find_if(watches.rbegin(), watches.rend(), [&](const Watch& other) {
    return other.slot == object.slot && other.generation == object.generation;
  });
  if (watch == watches.rend()) {
    watches.push_back({object.slot, object.generation, &queue, queue.take_status_word(site), position});
    watch = watches.rbegin();
    context.factored = true;
  }
  watch->origin = std::min(watch->origin, position);
  return {watch->word, position};
}

void open_scope() { ++context.scopes; }

Dim close_scope(const Site& site) {
  Context& thread = context;
  if (thread.scopes == 0) return 0;
  --thread.scopes;
  if (thread.scopes > 0 || !thread.factored) return 0;
  struct Forget {
    ~Forget() { forget_watches(); }
  } const forget;
  return first_failure(thread.resources->watches, site);
}

void abandon_scope() noexcept {
  if (context.scopes == 0) return;
  --context.scopes;
  if (context.scopes == 0 && context.factored) forget_watches();
}

}  // namespace core

Scope::Scope() { core::open_scope(); }

Scope::~Scope() {
  if (open_) core::abandon_scope();
}

Dim Scope::end(Site site) {
  if (!open_) core::fail(FLAG_ERROR_STATE, site.in("Scope::end"), "the scope has ended already");
  open_ = false;
  return core::close_scope(site);
}

}  // namespace flag
