// The program's own cudaDeviceReset. The emulator catches the use of freed memory, and these cases that of dead
// handles.
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <flamegpu/FLAG.h>

#include <atomic>
#include <latch>
#include <thread>

#include "../gpu.hpp"

using namespace flag;

namespace {

std::atomic<int> handle_calls = 0;

template <class Handle>
cudaError_t counted(const char* name, Handle handle) {
  ++handle_calls;
  return reinterpret_cast<cudaError_t (*)(Handle)>(dlsym(RTLD_NEXT, name))(handle);
}

void reset() {
  cr_assert_eq(cudaDeviceReset(), cudaSuccess);
  handle_calls = 0;
}

// Leaves the thread with several queues, events, pinned memory, a graph and a row swap that nothing has waited for.
struct Holdings {
  explicit Holdings(const Device& gpu)
      : A(Type::float64, 40, 40, gpu), pinned(64, gpu), replay(gpu, [&] {
          const Scope scope({.tile = 16});
          shift_diagonal(1, A);
        }) {
    upload(test::staircase(40, 1).data(), 40, A);
    replay();
    const Matrix pivots(Type::int32, 40, 1, gpu);
    set(0, pivots);
    apply_pivots(pivots, A);
  }

  Matrix A;
  PinnedBuffer pinned;
  Replay replay;
};

}  // namespace

// These stand in front of the CUDA runtime's.
extern "C" {
FLAG_API cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return counted(__func__, stream); }
FLAG_API cudaError_t cudaStreamDestroy(cudaStream_t stream) { return counted(__func__, stream); }
FLAG_API cudaError_t cudaEventDestroy(cudaEvent_t event) { return counted(__func__, event); }
FLAG_API cudaError_t cudaGraphExecDestroy(cudaGraphExec_t graphExec) { return counted(__func__, graphExec); }
}

Test(reset, a_thread_may_free_its_objects_and_end_afterwards) {
  for (const Device& gpu : test::nvidia_or_skip()) {
    std::latch ready(1), done(1);
    std::thread worker([&] {
      const Holdings held(gpu);
      ready.count_down();
      done.wait();
    });
    ready.wait();
    reset();
    done.count_down();
    worker.join();
    cr_expect_eq(handle_calls, 0);
    std::thread([&] { const Holdings held(gpu); }).join();
    cr_expect_gt(handle_calls, 0);
  }
}

Test(reset, finalize_may_follow_it_and_init_may_follow_that) {
  for (const Device& gpu : test::nvidia_or_skip()) {
    set_default_device(gpu);
    FLAG_Init();
    {
      const Holdings held(gpu);
      reset();
    }
    cr_expect_eq(FLAG_Finalize(), FLAG_SUCCESS);
    cr_expect_eq(handle_calls, 0);
    FLAG_Init();
    cr_expect(test::can_factor_on(gpu));
    FLAG_Finalize();
  }
}

Test(reset, new_work_is_refused_until_a_sync) {
  for (const Device& gpu : test::nvidia_or_skip()) {
    const Holdings old(gpu);
    reset();
    const Error error = test::error_from([&] { test::can_factor_on(gpu); });
    cr_expect(error.code() == FLAG_ERROR_STATE && test::contains(error.what(), "has reset the device"), "%s",
              error.what());
    flag::sync();
    cr_expect(test::can_factor_on(gpu));
    cr_expect_eq(test::error_from([&] { old.replay(); }).code(), FLAG_ERROR_STATE);
  }
}

Test(reset, of_the_programs_own_device_leaves_ours_alone) {
  const Device gpu = test::second_or_skip(test::gpu_or_skip());
  cr_assert(test::gpu_or_skip().available_memory() > 0 && test::can_factor_on(gpu));
  cr_assert_eq(cudaSetDevice(0), cudaSuccess);
  reset();
  cr_expect(test::can_factor_on(gpu));
}
