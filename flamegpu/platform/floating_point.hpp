// Each thread has its own floating-point modes (rounding, flush-to-zero, traps) and exception flags.
#pragma once

#include <atomic>
#include <cfenv>

namespace flag::platform {

inline femode_t floating_point_modes() {
  femode_t modes{};
  fegetmode(&modes);
  return modes;
}

// Collects the exception flags of work that a caller hands to other threads.
class ExceptionFlags {
 public:
  // Runs `work` in the given modes. The thread's own modes and flags are then as they were.
  void collect(const femode_t& modes, const auto& work) noexcept {
    std::fenv_t own{};
    std::feholdexcept(&own);
    fesetmode(&modes);
    work();
    raised_ |= std::fetestexcept(FE_ALL_EXCEPT);
    std::fesetenv(&own);
  }

  // For the caller, once the work is done.
  void deliver() { fesetexcept(raised_.exchange(0)); }

 private:
  std::atomic<int> raised_ = 0;
};

}  // namespace flag::platform
