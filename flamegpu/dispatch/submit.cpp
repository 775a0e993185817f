// The path of every call. stages.hpp describes each stage.
#include <flamegpu/device/queue.hpp>
#include <flamegpu/dispatch/early_exit.hpp>
#include <flamegpu/dispatch/scope.hpp>
#include <flamegpu/dispatch/stages.hpp>
#include <flamegpu/dispatch/stop.hpp>
#include <flamegpu/memory/storage.hpp>

#include <boost/core/noncopyable.hpp>

namespace flag {
namespace core {
namespace {

// A Scope that costs a call only a counter, unless it is tiled, something was factored or steps are waiting.
class CallScope : boost::noncopyable {
 public:
  CallScope(Context& thread, const std::optional<Blocks>& blocks, const Call& call)
      : thread_(&thread), tiled_(blocks.has_value()) {
    blocks ? open_scope(*blocks, site_of(call)) : void(++thread.scope.depth);
  }
  ~CallScope() {
    if (thread_) abandon_scope();
  }

  Dim end(const Site& site) {
    Context& thread = *std::exchange(thread_, nullptr);
    const Resources* own = thread.resources;
    const bool has_info = thread.scope.depth == 1 && own && (!own->status.empty() || own->exposed);
    if (tiled_ || has_info || (own && own->has_steps && !thread.frame)) return close_scope(site);
    --thread.scope.depth;
    return 0;
  }

 private:
  Context* thread_;
  bool tiled_;
};

bool has_work(const Context& thread, const Call& call) {
  if (thread.scope.stop && thread.scope.stop->stopped) [[unlikely]]
    return false;
  bool writes = false;
  for (std::size_t i = 0; const Parameter& parameter : call.operation->parameters) {
    const View& operand = call.operands[i++];
    if (parameter.access == Access::read) continue;
    if (is_skipped(thread, operand)) return false;
    writes |= !operand.empty();
  }
  return writes;
}

}  // namespace

// Inlining the stages saves a small call a tenth of its overhead. What such a call does not reach is marked noinline.
[[gnu::flatten]] Dim submit(const Call& given, const tuning::Runner* forced) {
  Context& thread = this_thread();
  std::unique_ptr<Rewritten> rewritten;
  const Validated valid = validate(given, rewritten);
  if (!valid.call) return 0;

  const Strategy strategy(valid, forced);
  const Call& call = strategy.call();

  CallScope scope(thread, strategy.blocks(), call);
  if (has_work(thread, call)) {
    if (thread.scope.tasks) {
      enqueue(call, strategy.plan());
    } else {
      execute(call, strategy.plan(), queue_of(checked_storage(call.operands[0]).device, call.site));
    }
  }
  if (thread.observer) thread.observer->finished(*valid.call, depth_of(thread.frame));
  return scope.end(call.site);
}

}  // namespace core

Dim submit(const Call& call) { return core::submit(call, nullptr); }

}  // namespace flag
