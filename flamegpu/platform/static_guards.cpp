// The functions that the compiler calls around the initialization of a function's static variable (Itanium C++ ABI).
// With the standard library's versions, a child that is forked during an initialization waits for ever for a thread
// that it does not have. With these, the child starts the initialization again. They are hidden symbols, so each of
// FLAG's libraries links its own copy.
#include <unistd.h>

#include <atomic>
#include <cstdint>

namespace {

struct Guard {
  std::atomic<std::uint8_t> done;  // the compiler tests this byte itself
  std::atomic<pid_t> initializer;  // the process that has begun, or 0
};
static_assert(sizeof(Guard) == sizeof(std::int64_t));

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

// 1 if the caller is to initialize the variable.
int __cxa_guard_acquire(void* word) {
  Guard& guard = *static_cast<Guard*>(word);
  const pid_t self = getpid();
  while (!guard.done) {
    if (pid_t seen = guard.initializer; seen != self && guard.initializer.compare_exchange_strong(seen, self)) return 1;
    usleep(50);
  }
  return 0;
}

void __cxa_guard_release(void* word) noexcept { static_cast<Guard*>(word)->done = 1; }

// The initialization has thrown.
void __cxa_guard_abort(void* word) noexcept { static_cast<Guard*>(word)->initializer = 0; }
}
// NOLINTEND(bugprone-reserved-identifier)
