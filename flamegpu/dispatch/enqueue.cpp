// The fourth stage of a call, in a tiled scope: it is split at a tile boundary, or joins the graph as a task or as part
// of one.
#include <flamegpu/dispatch/stages.hpp>

#include <flamegpu/device/queue.hpp>
#include <flamegpu/dispatch/scalars.hpp>
#include <flamegpu/dispatch/stop.hpp>
#include <flamegpu/memory/tasks.hpp>

namespace flag::core {
namespace {

// Whether the call is a piece of one that a PME splits. Pieces are meant to run side by side, and so join no panel.
bool is_under_pme(const Frame* frame) {
  return frame && ((names_leaf(frame->plan) && !frame->call.operation->pmes.empty()) || is_under_pme(frame->outer));
}

// Whether a variant runs as a loop whose calls are split. With no PME, the operation's own inner calls are its panels.
bool runs_as_loop(const Frame& frame, const Split& cut, const Tasks& tasks) {
  const Operation& operation = *frame.call.operation;
  if (!operation.pmes.empty()) return cut.pme && !names_leaf(frame.plan);
  if (operation.by_blocks) return !names_leaf(frame.plan);
  if (operation.variants.empty() || (names_leaf(frame.plan) && operation.leaf)) return false;
  for (const Frame* outer = frame.outer; outer; outer = outer->outer) {
    if (outer->call.operation == &operation) return false;
  }
  return tasks.spans_tiles(frame.call);
}

// Makes the smaller calls that compute the call, or adds it to a task.
void split_or_add(Frame& frame, const Call& call, Tasks& tasks) {
  const Operation& operation = *call.operation;
  const Call plain = reduced(call);
  const bool is_piece = frame.outer && frame.outer->splits_update;
  const Split cut = tasks.split(plain, !is_piece);
  if (runs_as_loop(frame, cut, tasks)) return expand_by_plan(call, frame.plan);
  if (operation.by_blocks && operation.by_blocks(call, tasks.tile())) return;
  const bool splittable = cut.pme && !operation.by_blocks;
  const Site site = behalf_of(outermost_frame()->call);
  const auto joins_panel = [&] {
    return !is_under_pme(frame.outer) && tasks.add_to_panel(call, frame.plan, site, splittable);
  };
  if (joins_panel()) return;
  // Only the calls in the panel of a Stop's test have a guard. For any other, the host must know the outcome.
  if (pending_guard() && (has_stopped(call.site) || !tasks.admit(call) || joins_panel())) return;
  if (!splittable) return tasks.add(call, frame.plan, site);
  if (operation.spread_leaf && checked_storage(plain.operands[0]).tiles && operation.spread_leaf(plain)) return;
  frame.splits_update = cut.of_update;
  expand_at(call, *cut.pme, std::span(cut.sizes).first(cut.pme->dimensions.size()));
}

}  // namespace

[[gnu::noinline]] void enqueue(const Call& given, const Plan& plan) {
  Frame frame(given, plan, nullptr);
  Tasks& tasks = *context.scope.tasks;
  unless_trivial(given, [&](const Call& call) {
    if (!tasks.admit(call)) [[unlikely]] {
      Context untiled = untiled_context();
      untiled.frame = frame.outer;  // execute() makes the call's frame anew
      const ContextGuard guard(untiled);
      execute(call, plan, queue_of(checked_storage(call.operands[0]).device, call.site));
    } else {
      split_or_add(frame, call, tasks);
    }
  });
}

}  // namespace flag::core
