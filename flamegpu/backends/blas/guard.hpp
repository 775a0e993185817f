// Keeps calls away from the system's BLAS whenever it would hang.
#pragma once

#include <flamegpu/backends/backend.h>

namespace flag::blas {

// Lives for one call. A fork waits for it to end, since OpenBLAS stops its threads then, even under a running call.
class Guard {
 public:
  Guard();
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard();

  bool allows_call() const { return allows_call_; }

 private:
  bool allows_call_ = false;
};

// Runs the routine if that is safe, and otherwise declines, which leaves the call to `cpu`.
template <auto Routine, class Args>
FLAG_Error guarded(FLAG_Queue* queue, const Args* args) {
  const Guard guard;
  return guard.allows_call() ? Routine(queue, args) : FLAG_DECLINED;
}

const char* start();
void set_threads(int threads);

}  // namespace flag::blas
