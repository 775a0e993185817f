#include <flamegpu/dispatch/scope.hpp>

#include <flamegpu/api/scope.hpp>
#include <flamegpu/device/queue.hpp>
#include <flamegpu/dispatch/early_exit.hpp>
#include <flamegpu/memory/tasks.hpp>

namespace flag {
namespace core {
namespace {

// Ends the tiled scope if it is the innermost one, and gives its tasks, which have all run.
std::unique_ptr<Tasks> end_tiles() noexcept {
  ScopeState& scope = context.scope;
  if (!scope.tasks || scope.tasks->depth() != scope.depth - 1) return nullptr;
  scope.tasks->flush();
  return std::unique_ptr<Tasks>(std::exchange(scope.tasks, nullptr));
}

// Steps wait for more only inside a scope. Nor do they wait for a program that may use the stream next.
void after_call(bool is_outermost) {
  Resources& own = *context.resources;
  if (is_outermost) own.exposed = false;
  if (!own.has_steps) return;
  if (is_outermost) return launch_steps();
  if (context.frame || context.scope.in_task) return;
  for (const auto& queue : own.queues) {
    if (queue->is_shared()) queue->launch_steps();
  }
}

}  // namespace

void open_scope() { ++context.scope.depth; }

[[gnu::noinline]] void open_scope(const Blocks& blocks, const Site& site) {
  resources();  // their release runs the tasks, should the thread end in this scope
  ScopeState& scope = context.scope;
  auto tasks = make_tasks(blocks, scope.depth, site);
  if (!scope.tasks && !scope.in_task) scope.tasks = tasks.release();
  open_scope();
}

[[gnu::noinline]] Dim close_scope(const Site& site) {
  ScopeState& scope = context.scope;
  if (scope.depth == 0) return 0;
  try {
    if (const auto ended = end_tiles()) ended->drain();
    if (context.resources) after_call(scope.depth == 1);
  } catch (...) {
    abandon_scope();
    throw;
  }
  return --scope.depth == 0 && context.resources ? status_slots().take_info(site) : 0;
}

[[gnu::noinline]] void abandon_scope() noexcept {
  if (context.scope.depth == 0) return;
  end_tiles();
  if (--context.scope.depth > 0 || !context.resources) return;
  launch_steps_quietly();
  context.resources->exposed = false;
  status_slots().clear();
}

void run_pending_tasks() { context.scope.tasks->drain(); }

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
  core::drain_tasks(site);
  core::resume_factorization(A);
  return core::status_slots().take_info(core::id_of(A), site);
}

}  // namespace flag
