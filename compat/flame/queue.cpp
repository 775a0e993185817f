// FLASH's queue, which is a tiled scope. The first queued operation opens the scope. The outermost FLASH_Queue_end
// closes it, and so does any C call in between that is not queued, since such a call must run at once.
#include "compat/flame/flame.hpp"

using namespace flag;
using namespace flag::flame;

namespace {

std::atomic<bool> queue_enabled = true;
std::atomic<int> queue_threads = 0;

struct FlashQueue {
  int depth;        // the number of begins that have not ended
  int operations;   // how many of those began a queued operation
  int scope_depth;  // the thread's depth of scopes inside the queue's own, or 0 while that is closed
  Dim info;         // of the first factorization that failed
};
constinit thread_local FlashQueue queue{};

void run_queue(const Site& site) {
  queue.scope_depth = 0;
  // If closing the scope throws, no `info` is left behind for the next queue.
  const Dim earlier = std::exchange(queue.info, 0), info = core::close_scope(site);
  queue.info = earlier != 0 ? earlier : info;
}

}  // namespace

void flame::run_idle_queue(const Site& site) {
  const core::ScopeState& scope = core::context.scope;
  if (scope.tasks && scope.depth == queue.scope_depth && queue.operations == 0) run_queue(site);
}

FLAG_DEFINE(void, FLAG_Hier_begin, .needs_init = false) { ++queue.depth; }

FLAG_DEFINE(FLAG_Obj, FLAG_Hier_enqueue, .routine = "FLASH_Queue_begin") {
  ++queue.depth;
  ++queue.operations;
  if (queue.scope_depth == 0 && queue_enabled) {
    install_interceptor();
    core::open_scope({.tile = tile_of(H), .threads = queue_threads}, site);
    queue.scope_depth = core::context.scope.depth;
  }
  return with_depth(H, 0);
}

FLAG_DEFINE(Dim, FLAG_Hier_end, .routine = "FLASH_Queue_end") {
  if (queue.depth == 0) core::fail(FLAG_ERROR_STATE, site, "there was no FLASH_Queue_begin");
  if (queue.operations > 0) --queue.operations;
  --queue.depth;
  scatter_written(site);
  if (queue.depth > 0) return result;
  if (queue.scope_depth > 0) run_queue(site);
  const Dim info = std::exchange(queue.info, 0);
  return result != 0 ? result : info;
}

FLAG_DEFINE(bool, FLAG_Hier_enable, .needs_init = false) {
  if (queue.depth == 0) queue_enabled = on != 0;
  return queue.depth == 0;
}

FLAG_DEFINE(bool, FLAG_Hier_enabled, .needs_init = false) { return queue_enabled; }

FLAG_DEFINE(void, FLAG_Hier_set_threads, .routine = "FLASH_Queue_set_num_threads", .needs_init = false) {
  if (constexpr unsigned limit = most_threads; count < 1 || count > limit) {
    core::fail(FLAG_ERROR_ARGUMENT, site, "the number of threads is {}, and must lie between 1 and {}", count, limit);
  }
  queue_threads = static_cast<int>(count);
}

FLAG_DEFINE(int, FLAG_Hier_threads, .needs_init = false) {
  return queue_threads > 0 ? queue_threads.load() : threads();
}
FLAG_DEFINE(bool, FLAG_Hier_on_gpu, .routine = "FLASH_Queue_get_enabled_gpu") {
  return !default_device(site).on_host();
}
