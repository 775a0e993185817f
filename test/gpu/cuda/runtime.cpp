// CUDA's streams, pools and errors.
#include <cuda_runtime_api.h>

#include "../module.hpp"

namespace {
bool hide_pools = false;
}

// Stands in front of the CUDA runtime's, so that a case can play a card without memory pools.
extern "C" FLAG_API cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attr, int device) {
  const auto real = reinterpret_cast<decltype(&cudaDeviceGetAttribute)>(dlsym(RTLD_NEXT, "cudaDeviceGetAttribute"));
  const cudaError_t result = real(value, attr, device);
  if (hide_pools && attr == cudaDevAttrMemoryPoolsSupported) *value = 0;
  return result;
}

namespace {

void expect_recovery_from_no_memory() {
  test::Queue on(test::gpu_or_skip());
  void* memory = nullptr;
  FLAG_Device_info info{};
  on.must(on.runtime.device_info(0, &info));
  cr_expect_eq(on.runtime.allocate(on.queue, 2 * info.available_bytes, &memory), FLAG_ERROR_MEMORY);
  cr_expect(test::contains(on.backend.error_text(), "allocating device memory"), "%s", on.backend.error_text());
  cr_expect_eq(cudaPeekAtLastError(), cudaSuccess);
  const std::vector values{1, 2, 3};
  cr_expect(on.download(on.upload(values), values.size()) == values);
}

}  // namespace

Test(runtime, a_failed_allocation_leaves_no_error_behind) { expect_recovery_from_no_memory(); }

Test(runtime, works_without_pools) {
  hide_pools = true;
  expect_recovery_from_no_memory();
  cr_expect(test::can_factor_on(test::gpu_or_skip()));
}

Test(runtime, streams_are_non_blocking_and_have_priorities) {
  const auto level_of = [](int priority) {
    const test::Queue on(test::gpu_or_skip(), priority);
    auto* stream = static_cast<cudaStream_t>(on.queue->stream);
    unsigned flags = 0;
    int level = 0;
    cr_assert_eq(cudaStreamGetFlags(stream, &flags), cudaSuccess);
    cr_assert_eq(cudaStreamGetPriority(stream, &level), cudaSuccess);
    cr_expect_eq(flags, cudaStreamNonBlocking);
    return level;
  };
  cr_expect_lt(level_of(1), level_of(0));
  cr_expect_leq(level_of(1000), level_of(1));
}
