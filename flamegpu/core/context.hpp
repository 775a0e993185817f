// What the calling thread is in the middle of, and errors that say so.
#pragma once

#include <flamegpu/api/call.hpp>

#include <fmt/format.h>
#include <boost/core/noncopyable.hpp>

#include <utility>

namespace flag::core {

class Batch;
struct Frame;
class Queue;
struct Resources;
class StatusSlots;
struct StopState;
class Tasks;

// The scopes that are open on a thread. Each running call counts as one.
struct ScopeState {
  int depth;
  bool in_task;         // so calls run at once, even in a tiled scope of their own
  bool allows_mapped;   // whoever opened the scope has made the device's elements of mapped storages current
  Tasks* tasks;         // those of the open tiled scope, or null
  StatusSlots* status;  // where factorizations report; null means the thread's own
  StopState* stop;      // the innermost Stop, or null
  Batch* batch;         // the one whose loop is being recorded, or null
};

// The engine's only thread-local state. It is trivial, so that reaching it costs no check for construction.
struct Context {
  const Frame* frame;  // the innermost running call
  ScopeState scope;
  Observer* observer;
  Resources* resources;  // the thread's queues, which no ContextGuard replaces
};

extern constinit thread_local Context context;

// The same, for the path of a small call. Since it is const, like errno's function, a caller looks the address up once.
[[gnu::const, gnu::noinline]] inline Context& this_thread() { return context; }

// Restores the context as it was. Code that changes the context for a while makes one of these first.
class ContextGuard : boost::noncopyable {
 public:
  ContextGuard() = default;
  explicit ContextGuard(const Context& replacement) { install(replacement); }
  ~ContextGuard() { install(saved_); }

 private:
  static void install(const Context& other) { context = {other.frame, other.scope, other.observer, context.resources}; }

  Context saved_ = context;
};

// For the calls behind a transfer, a new copy or a value for the host. A Stop does not skip those.
class IgnoreStop : boost::noncopyable {
 public:
  ~IgnoreStop() { context.scope.stop = stop_; }

 private:
  StopState* stop_ = std::exchange(context.scope.stop, nullptr);
};

// The context of an executor and its tasks. Calls run at once and unobserved, and never wait for a status.
inline Context task_context(StatusSlots* status) {
  return {nullptr, {1, true, true, nullptr, status, nullptr, nullptr}, nullptr, nullptr};
}

// Marks a call as running. The calls that it makes take their plans and their queue from here.
struct Frame : boost::noncopyable {
  Frame(const Call& call, const Plan& plan, Queue* queue) : call(call), plan(plan), queue(queue), outer(thread.frame) {
    thread.frame = this;
  }
  ~Frame() { thread.frame = outer; }

  Context& thread = this_thread();
  const Call& call;
  const Plan& plan;
  Queue* queue;  // null while the call is being split into tasks
  const Frame* outer;
  bool splits_update = false;  // so the calls that it makes are pieces of one update
  // For early_exit.hpp: the storage that its calls no longer write, and the number that its tile tasks carry.
  mutable std::uint32_t stopped_slot = 0;
  mutable std::uint64_t number = 0;
};

inline int depth_of(const Frame* frame) { return frame ? 1 + depth_of(frame->outer) : 0; }

inline const Frame* outermost_frame() {
  const Frame* frame = context.frame;
  while (frame && frame->outer) frame = frame->outer;
  return frame;
}

// The call's site, under the name of its operation if the caller gave none.
Site site_of(const Call& call);
// The same for the calls that are made on its behalf, whose operands are not the user's.
inline Site behalf_of(const Call& call) { return {call.site.file, call.site.line, site_of(call).routine}; }

// Later layers define these. The first runs the pending tasks, and the second closes a scope and drops its result.
void run_pending_tasks();
void abandon_scope() noexcept;
void abandon_stops() noexcept;

[[noreturn]] void reject_in_batch(const Site& site);

// Runs the tasks that are pending, before elements are reached by other means than a call.
inline void drain_tasks(const Site& site = {nullptr, 0, nullptr}) {
  if (context.scope.tasks) [[unlikely]]
    run_pending_tasks();
  if (context.scope.batch) [[unlikely]]
    reject_in_batch(site);
}

// The context in which calls run at once, once all the tasks that were pending have run.
inline Context untiled_context() {
  drain_tasks();
  Context untiled = context;
  untiled.scope.tasks = nullptr;
  return untiled;
}

[[noreturn, gnu::cold]] void raise(FLAG_Error code, const Site& site, fmt::string_view format, fmt::format_args values);

template <class... Values>
[[noreturn, gnu::cold]] void fail(FLAG_Error code, const Site& site, fmt::format_string<Values...> format,
                                  Values&&... values) {
#if FMT_VERSION >= 100100
  raise(code, site, format.get(), fmt::make_format_args(values...));
#else
  raise(code, site, format, fmt::make_format_args(values...));
#endif
}

}  // namespace flag::core
