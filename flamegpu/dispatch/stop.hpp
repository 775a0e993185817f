// The state behind a Stop. A test that the device makes sets a word there, which guards the steps that follow. Only a
// call that is no step makes the host wait for that word.
#pragma once

#include <flamegpu/api/matrix.hpp>
#include <flamegpu/core/context.hpp>

namespace flag::core {

struct StopState {
  View count;
  StopState* outer;
  bool stopped = false;
  // These two are null unless there are tests, of this Stop or an outer one, whose outcome the host does not know.
  const int* guard = nullptr;
  Queue* queue = nullptr;
  Matrix word{};  // made by its first test on the device
};

// For code that cannot hold a Stop object. The last two throw unless one has begun.
void begin_stop(const View& count, const Site& site);
bool stop_unless_above(const View& alpha, const Scalar& bound, const Site& site);
void end_stop(const Site& site);

// The word of the tests whose outcome the host does not know, or null.
inline const int* pending_guard() { return context.scope.stop ? context.scope.stop->guard : nullptr; }
// Whether the thread's calls are being skipped. It waits for the device if it must.
bool has_stopped(const Site& site);

}  // namespace flag::core
