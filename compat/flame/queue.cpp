// FLASH's queue, which is a tiled scope.
#include <compat/flame/flame.hpp>

using namespace flag;
using namespace flag::c;

namespace {

std::atomic<bool> queue_enabled = true;
std::atomic<int> queue_threads = 0;
constinit thread_local int queue_depth = 0;
constinit thread_local int operations_begun = 0;  // those of the begins that were enqueues
constinit thread_local bool queue_is_open = false;
constinit thread_local Dim queue_info = 0;

void run_queue(const Site& site) {
  core::context.scope.end_pending = nullptr;
  queue_is_open = false;
  // An error leaves no `info` behind for the next queue.
  const Dim earlier = std::exchange(queue_info, 0), info = core::close_scope(site);
  queue_info = earlier != 0 ? earlier : info;
}

}  // namespace

void FLAG_Hier_begin() { ++queue_depth; }

FLAG_Obj FLAG_Hier_enqueue(FLAG_Obj H) {
  ++queue_depth;
  ++operations_begun;
  core::context.scope.end_pending = nullptr;
  enter("FLASH_Queue_begin", [&](const Site& site) {
    if (queue_is_open || !queue_enabled) return;
    core::open_scope({.tile = tile_of(H), .threads = queue_threads}, site);
    queue_is_open = true;
  });
  return with_depth(H, 0);
}

FLAG_Error FLAG_Hier_end(FLAG_Error result) {
  const FLAG_Error ending = enter("FLASH_Queue_end", [](const Site& site) {
    if (queue_depth == 0) core::fail(FLAG_ERROR_STATE, site, "there was no FLASH_Queue_begin");
    if (operations_begun > 0) --operations_begun;
    --queue_depth;
    scatter_written(site);
    if (queue_depth > 0) {
      if (queue_is_open && operations_begun == 0) core::context.scope.end_pending = run_queue;
      return Dim{0};
    }
    if (queue_is_open) run_queue(site);
    return std::exchange(queue_info, 0);
  });
  return result != 0 ? result : ending;
}

FLAG_Bool FLAG_Hier_enable(FLAG_Bool on) {
  if (queue_depth == 0) queue_enabled = on != 0;
  return queue_depth == 0;
}

FLAG_Bool FLAG_Hier_enabled() { return queue_enabled; }

FLAG_Error FLAG_Hier_set_threads(unsigned count) {
  return enter<FLAG_Error, false>("FLASH_Queue_set_num_threads", [&](const Site& site) {
    if (constexpr unsigned most = most_threads; count < 1 || count > most) {
      core::fail(FLAG_ERROR_ARGUMENT, site, "the number of threads is {}, and must lie between 1 and {}", count, most);
    }
    queue_threads = static_cast<int>(count);
  });
}

unsigned FLAG_Hier_threads() { return queue_threads > 0 ? queue_threads.load() : threads(); }

FLAG_Bool FLAG_Hier_on_gpu() {
  return enter("FLASH_Queue_get_enabled_gpu", [](const Site& site) { return !default_device(site).on_host(); }) > 0;
}
