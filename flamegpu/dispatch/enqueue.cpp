// The fourth stage of a call, in a tiled scope: it is split at a tile boundary, or joins the graph as a task.
#include <flamegpu/dispatch/stages.hpp>

#include <flamegpu/device/queue.hpp>
#include <flamegpu/dispatch/scalars.hpp>
#include <flamegpu/memory/tasks.hpp>

namespace flag::core {
namespace {

// Makes the smaller calls that compute the call, or returns false if it should be one task.
bool split(Frame& frame, const Call& call, Tasks& tasks) {
  const Operation& operation = *call.operation;
  const Call plain = reduced(call);
  const bool is_piece = frame.outer && frame.outer->splits_update;
  const Split cut = tasks.split(plain, !is_piece);
  if (!names_leaf(frame.plan) && (cut.pme || (operation.by_blocks && operation.pmes.empty()))) {
    expand_by_plan(call, frame.plan);
    return true;
  }
  if (operation.by_blocks) return operation.by_blocks(call, tasks.tile());
  if (!cut.pme) return false;
  if (operation.spread_leaf && checked_storage(plain.operands[0]).tiles && operation.spread_leaf(plain)) return true;
  frame.splits_update = cut.of_update;
  expand_at(call, *cut.pme, std::span(cut.sizes).first(cut.pme->dimensions.size()));
  return true;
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
    } else if (!split(frame, call, tasks)) {
      tasks.add(call, plan, behalf_of(outermost_frame()->call));
    }
  });
}

}  // namespace flag::core
