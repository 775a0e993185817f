// The loops of derived invariants, as variants that run with no compiler.
#include <flamegpu/platform/fork.hpp>

#include <set>

#include "tools/derive/cases.hpp"
#include "tools/derive/derivation.hpp"

namespace flag::tools::loops {
namespace {

platform::Mutex registered_mutex;
std::set<std::pair<const Operation*, std::string>> registered;

// Runs the iteration of a derived loop that starts after so many rows or columns. An observer sees it as a sweep's.
void iterate_once(const Invariant& invariant, const Call& call, Dim done, Dim block) {
  constexpr const char* file = "derived loop";
  const auto expose = [&](const auto& swept) { return swept.expose(forward, done, block); };
  Partitioning blocks{call};
  std::vector<Exposure> exposed;
  for (std::size_t k = 0; k < operands_of(call).size(); ++k) {
    const Parameter& parameter = call.operation->parameters[k];
    const View& A = call.operands[k];
    const auto [down, across] = directions_of(parameter, invariant.axes);
    if (down && across) exposed.push_back(expose(grid(A, *down, *across)));
    if (down && !across) exposed.push_back(expose(rows(A, *down)));
    if (across && !down) exposed.push_back(expose(columns(A, *across)));
    if (down) blocks.cuts[parameter.rows] = row_edges_of(exposed.back());
    if (across) blocks.cuts[parameter.cols] = col_edges_of(exposed.back());
  }
  for (const Exposure& step : exposed) core::note_repartition(step, {file, 0, nullptr});
  const Operation* own = &usual_operation(*call.operation);
  for (int line = 0; Call& update : invariant.updates_on(blocks)) {
    update.site = {file, ++line, nullptr};
    if (update.operation == own) update.plan = call.plan.inner();
    submit(update);
  }
  for (const Exposure& step : exposed) core::note_continue(step, {file, 0, nullptr});
}

}  // namespace

Variant loop_of(const Operation& operation, const Invariant& invariant, bool blocked) {
  if (!invariant.has_loop()) reject("the invariant has no loop");
  const auto loop = [kept = std::make_shared<const Invariant>(invariant), blocked](const Call& call, const Cuts&) {
    const Dim block = blocked ? call.plan.block() : 1;
    Dim longest = 0;
    for (const Axis& axis : kept->axes) longest = std::max(longest, extent(call, axis.dimension));
    for (Dim done = 0; done < longest; done += block) iterate_once(*kept, call, done, block);
  };
  return {(blocked ? "" : "unb_") + invariant.name,
          {loop, operation.parameters.size(), takes_alpha(operation), blocked},
          invariant.text};
}

std::vector<Variant> derived_loops(const Operation& operation) {
  std::vector<Variant> loops;
  for (const bool blocked : {true, false}) {
    for (const Invariant& invariant : derivation_of(operation).invariants) {
      if (!invariant.has_loop()) continue;
      Variant loop = loop_of(operation, invariant, blocked);
      const auto has_it = [&](const Variant& own) {
        return own.name == loop.name || (own.invariant == loop.invariant && own.body.takes_block() == blocked);
      };
      if (std::ranges::none_of(operation.variants, has_it)) loops.push_back(std::move(loop));
    }
  }
  return loops;
}

void register_derived_loops(const Operation& operation) {
  // A case has its loops already, and an operation that another hides can no longer be reached by its name.
  if (std::ranges::count(operations(), &operation) == 0) return;
  for (const Variant& loop : derived_loops(operation)) {
    register_variant(operation.name, loop);
    const std::scoped_lock lock(registered_mutex);
    registered.emplace(&operation, loop.name);
  }
}

bool is_derived(const Operation& operation, const Variant& variant) {
  const std::scoped_lock lock(registered_mutex);
  return registered.contains({&operation, variant.name});
}

std::string how_to_use_derived_loops(std::string_view source) {
  return fmt::format(
      "Only the tools have the derived loops. For a program, `flag derive {} --emit DIR` writes them as source files.",
      source);
}

}  // namespace flag::tools::loops
