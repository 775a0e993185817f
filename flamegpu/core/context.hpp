// What the calling thread is in the middle of, and errors that say so.
#pragma once

#include <flamegpu/api/call.hpp>

#include <fmt/format.h>

namespace flag {
struct Blocks;
}  // namespace flag

namespace flag::core {

struct Frame;
struct Resources;
class Tasks;

// Trivial, so that reaching it costs no check for construction.
struct Context {
  const Frame* frame;  // the innermost running call
  Observer* observer;
  int scopes;
  bool factored;  // in the open scopes
  bool in_task;
  Resources* resources;
  Tasks* pending;  // the open tiled scope's
  // Set while that scope is only for calls that ask to join it, as FLASH's do. Any other call ends it with this.
  void (*end_pending)(const Site& site);
};

extern constinit thread_local Context context;

// Marks a call as running.
struct Frame {
  Frame(Context& thread, const Call& call) : thread(thread), call(call), outer(thread.frame) { thread.frame = this; }
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame() { thread.frame = outer; }

  Context& thread;
  const Call& call;
  const Frame* outer;
  const Plan* plan = nullptr;  // the level that is making calls, if any
  bool splits_update = false;  // so the calls that it makes are pieces of one update
  // For early_exit.hpp: the storage that its calls no longer write, and the number that its tile tasks carry.
  mutable std::uint32_t stopped_slot = 0;
  mutable std::uint64_t number = 0;
};

void open_scope();
void open_scope(const Blocks& blocks, const Site& site);
Dim close_scope(const Site& site);
void abandon_scope() noexcept;

// Runs the tasks that are pending, before elements are reached by other means than a call.
void run_pending_tasks();
inline void drain_tasks() {
  if (context.pending) [[unlikely]]
    run_pending_tasks();
}

inline void leave_reserved_scope(Context& thread, const Site& site) {
  if (thread.pending && thread.end_pending) [[unlikely]]
    thread.end_pending(site);
}

inline const Frame* outermost_frame() {
  const Frame* frame = context.frame;
  while (frame && frame->outer) frame = frame->outer;
  return frame;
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
