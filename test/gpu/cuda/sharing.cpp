// Leaving devices and memory to other processes.
#include <cuda_runtime_api.h>
#include <flamegpu/FLAG.h>

#include <latch>
#include <thread>

#include "../counters.hpp"

using namespace flag;

namespace {

std::size_t free_bytes() {
  std::size_t unused = 0, total = 0;
  cr_assert_eq(cudaMemGetInfo(&unused, &total), cudaSuccess);
  return unused;
}

}  // namespace

Test(sharing, finalize_gives_the_pool_back_though_another_thread_has_a_queue) {
  const Device gpu = test::gpu_or_skip();
  std::latch ready(1), done(1);
  std::thread other([&] {
    gpu.stream();
    ready.count_down();
    done.wait();
  });
  ready.wait();
  const std::size_t before = free_bytes();
  constexpr std::size_t bytes = std::size_t{1} << 30U;
  set_default_device(gpu);
  FLAG_Init();
  {
    const Matrix A(Type::float64, bytes / sizeof(double), 1);
  }
  flag::sync();
  cr_expect_leq(free_bytes(), before - bytes / 2);
  FLAG_Finalize();
  cr_expect_gt(free_bytes(), before - bytes / 8);
  done.count_down();
  other.join();
}

Test(sharing, new_threads_work_on_device_1_while_device_0_is_busy) {
  test::emulate_busy_device_0();
  for (const Device& gpu : test::nvidia_or_skip()) {
    cr_expect_eq(test::count(test::profile_of({"device-1", "d", "40"}, gpu), "devices_with_context"), 1);
  }
}

Test(sharing, a_busy_device_is_listed_and_refused_and_the_next_one_works) {
  test::emulate_busy_device_0();
  const Device first = test::gpu_or_skip();
  test::require_emulator(first);
  cr_expect_eq(first.available_memory(), 0);
  const Error error = test::error_from([&] { test::can_factor_on(first); });
  cr_expect(test::contains(error.what(), "starting device 0"), "%s", error.what());
  cr_expect(test::can_factor_on(test::second_or_skip(first)));
}

Test(sharing, a_thread_that_has_chosen_no_device_stays_on_device_0) {
  cr_expect(test::can_factor_on(test::second_or_skip(test::gpu_or_skip())));
  int current = -1;
  cudaGetDevice(&current);
  cr_expect_eq(current, 0);
}
