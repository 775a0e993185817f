// The OpenMP region in which all of the host's parallel work runs.
#include <flamegpu/backends/cpu/cpu.hpp>

#include <flamegpu/platform/floating_point.hpp>

namespace flag::cpu {
namespace {

// ThreadSanitizer does not see OpenMP's own ordering. Here `started` shows it the region's start, and `flags` its end.
struct Region {
  TeamWork work;
  const void* data;
  femode_t modes = platform::floating_point_modes();
  platform::ExceptionFlags flags{};
  std::atomic<bool> started = false;

  void join() {
    (void)started.load(std::memory_order_acquire);
    flags.collect(modes, [&] { work(data, {omp_get_thread_num(), omp_get_num_threads()}); });
  }
};

[[gnu::no_sanitize("thread")]] void run_region(Region* region, int threads) {
#pragma omp parallel num_threads(threads) firstprivate(region)
  region->join();
}

}  // namespace

void run_team(int threads, TeamWork work, const void* data) {
  Region region{work, data};
  region.started.store(true, std::memory_order_release);
  run_region(&region, threads);
  region.flags.deliver();
}

}  // namespace flag::cpu
