// The second stage of a call: choosing how it runs.
#include <flamegpu/dispatch/stages.hpp>

#include <flamegpu/dispatch/tuned.hpp>
#include <flamegpu/memory/storage.hpp>

namespace flag::core {
namespace {

// What the enclosing call's plan says about this call's operation, or the call's own default plan if nothing.
const Plan& inherited_plan(const Call& call, const Frame& outer) {
  if (outer.plan.is_default()) return call.plan;
  const bool continues = outer.plan.variant() == "recursive" || !outer.plan.settings().empty();
  if (call.operation == outer.call.operation && continues) return outer.plan;
  // An element-wise routine has no loops, though a registered operation of its name may.
  if (call.operation->kind == Operation::Kind::elementwise && call.operation->variants.empty()) return call.plan;
  for (const auto& [name, plan] : outer.plan.overrides()) {
    if (name == call.operation->name) return plan;
  }
  return call.plan;
}

// The operation's own default, except inside its own variants, where that would never end.
[[gnu::noinline]] Plan default_plan_for(const Call& call, const Frame* frame) {
  for (; frame; frame = frame->outer) {
    if (frame->call.operation == call.operation) return call.plan;
  }
  Plan plan = call.operation->default_plan(call);
  check_plan(*call.operation, plan, site_of(call));
  return plan;
}

}  // namespace

Strategy::Strategy(const Validated& valid, const tuning::Runner* forced) : call_(valid.call), plan_(&call_->plan) {
  const Context& thread = this_thread();
  const bool may_tile = !thread.scope.tasks && !thread.scope.in_task;
  if (forced) {
    follow(*forced);
  } else if (plan_->is_default() && thread.frame) {
    plan_ = &inherited_plan(*call_, *thread.frame);
  } else if (plan_->is_default() && may_tile && !thread.observer && !valid.is_spread) {
    // Only a program's own call gets here, so that a plan runs as it was named or measured.
    if (const tuning::Runner* runner = tuning::runner_for(*call_)) {
      follow(*runner);
    } else if (call_->operation->default_blocks) {
      blocks_ = call_->operation->default_blocks(*call_);
    }
  }
  if (valid.is_spread && may_tile && !blocks_) blocks_.emplace();
  if (call_->operation->default_plan && plan_->is_default()) [[unlikely]] {
    plan_ = &*(inner_ = default_plan_for(*call_, thread.frame));
  }
  while (!plan_->is_default() && plan_->variant() == "recursive" && !recursive_step(*call_, *plan_)) {
    plan_ = &*(inner_ = plan_->inner());
  }
}

[[gnu::noinline]] void Strategy::follow(const tuning::Runner& runner) {
  plan_ = &runner.plan_;
  if (runner.vendor_) {
    // The host's back ends share their memory, so each proxy lies where its operand does.
    proxy_ = std::make_unique<ProxyCall>(*call_, *runner.vendor_, [](const View& A, Access) {
      const Storage& storage = checked_storage(A);
      return Place{corner_of(A, storage), storage.ld};
    });
    call_ = &proxy_->call();
  } else if (runner.tile_ > 0) {
    blocks_ = Blocks{.tile = runner.tile_, .merge = runner.merge_};
  }
}

}  // namespace flag::core
