// The last stage of a call: its leaf runs on a queue.
#include <flamegpu/dispatch/stages.hpp>

#include <flamegpu/core/embedding.hpp>
#include <flamegpu/dispatch/scalars.hpp>

namespace flag::core {

void execute(const Call& given, const Plan& plan, Queue& queue) {
  check_interrupt();
  const Frame frame(given, plan, &queue);
  unless_trivial(given, [&](const Call& call) {
    const auto& leaf = call.operation->leaf;
    if (!names_leaf(plan) || !leaf || !leaf(call)) expand_by_plan(call, plan);
  });
}

}  // namespace flag::core
