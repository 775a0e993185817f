// What the calling thread is in the middle of, and errors that say so.
#pragma once

#include <flamegpu/api/call.hpp>

#include <fmt/core.h>

namespace flag::core {

struct Frame;
struct Resources;

// Trivial, so that reaching it costs no check for construction.
struct Context {
  const Frame* frame;  // the innermost running call
  Observer* observer;
  int scopes;
  bool factored;  // in the open scopes
  Resources* resources;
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
};

void open_scope();
Dim close_scope(const Site& site);
void abandon_scope() noexcept;

[[noreturn, gnu::cold]] void raise(FLAG_Error code, const Site& site, fmt::string_view format, fmt::format_args values);

template <class... Values>
[[noreturn, gnu::cold]] void fail(FLAG_Error code, const Site& site, fmt::format_string<Values...> format,
                                  Values&&... values) {
  raise(code, site, format, fmt::make_format_args(values...));
}

}  // namespace flag::core
