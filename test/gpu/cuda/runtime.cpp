// CUDA's streams, pools and errors.
#include <cuda_runtime_api.h>

#include <flamegpu/backends/gpu/cuda/runtime.hpp>

#include <map>

#include "../module.hpp"

namespace {
std::map<cudaDeviceAttr, int> played_attributes;
std::function<bool(int to)> loses_peer_copy;
int copies_lost = 0;
}  // namespace

// Stands in front of the CUDA runtime's, so that a case can play another card.
extern "C" FLAG_API cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attr, int device) {
  const auto real = reinterpret_cast<decltype(&cudaDeviceGetAttribute)>(dlsym(RTLD_NEXT, "cudaDeviceGetAttribute"));
  const cudaError_t result = real(value, attr, device);
  if (const auto played = played_attributes.find(attr); played != played_attributes.end()) *value = played->second;
  return result;
}

// Likewise, for cards that grant peer access and then deliver nothing.
extern "C" FLAG_API cudaError_t cudaMemcpyAsync(void* dst, const void* src, size_t count, cudaMemcpyKind kind,
                                                cudaStream_t stream) {
  cudaPointerAttributes to{}, from{};
  if (loses_peer_copy && cudaPointerGetAttributes(&to, dst) == cudaSuccess &&
      cudaPointerGetAttributes(&from, src) == cudaSuccess && to.type == cudaMemoryTypeDevice &&
      from.type == cudaMemoryTypeDevice && to.device != from.device && loses_peer_copy(to.device)) {
    ++copies_lost;
    return cudaSuccess;
  }
  return reinterpret_cast<decltype(&cudaMemcpyAsync)>(dlsym(RTLD_NEXT, "cudaMemcpyAsync"))(dst, src, count, kind,
                                                                                           stream);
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

void expect_only_the_trial_to_be_lost() {
  const flag::Device first = test::gpu_or_skip(), second = test::second_or_skip(first);
  int possible = 0;
  if (cudaDeviceCanAccessPeer(&possible, 1, 0) != cudaSuccess || !possible) test::skip("needs peer access");
  const std::vector<double> values{1, 2, 3};
  const flag::Matrix from(flag::Type::float64, 3, 1, first), to(flag::Type::float64, 3, 1, second);
  const flag::Matrix back(flag::Type::float64, 3, 1, first);
  flag::upload(values.data(), 3, from);
  flag::transfer_async(from, to);
  flag::transfer_async(to, back);
  cr_expect(test::downloaded(back) == values);
  cr_expect_eq(copies_lost, 1);
  cr_expect_eq(cudaPeekAtLastError(), cudaSuccess);
}

}  // namespace

Test(runtime, a_failed_allocation_leaves_no_error_behind) { expect_recovery_from_no_memory(); }

Test(runtime, works_without_pools) {
  played_attributes = {{cudaDevAttrMemoryPoolsSupported, 0}};
  expect_recovery_from_no_memory();
  cr_expect(test::can_factor_on(test::gpu_or_skip()));
}

// The V100, T4, A100, RTX 3060, RTX 4090, H100, B200 and RTX 5090, and a later card. The peaks are in TFLOP/s.
Test(runtime, knows_the_peaks_of_each_card_and_whether_its_fp64_is_weak) {
  struct Card {
    int capability, units, megahertz, ratio;
    double singles, doubles;
  };
  const flag::Device gpu = test::gpu_or_skip();
  for (const Card card : {Card{70, 80, 1530, 2, 15.7, 7.8},
                          {75, 40, 1590, 32, 8.1, 0.254},
                          {80, 108, 1410, 2, 19.5, 19.5},
                          {86, 28, 1777, 64, 12.7, 0.199},
                          {89, 128, 2520, 64, 82.6, 1.29},
                          {90, 132, 1980, 2, 66.9, 66.9},
                          {100, 148, 1965, 2, 75, 37},
                          {120, 170, 2407, 64, 104.8, 1.64},
                          {150, 100, 1000, 16, 25.6, 1.6}}) {
    played_attributes = {{cudaDevAttrComputeCapabilityMajor, card.capability / 10},
                         {cudaDevAttrComputeCapabilityMinor, card.capability % 10},
                         {cudaDevAttrMultiProcessorCount, card.units},
                         {cudaDevAttrClockRate, 1000 * card.megahertz},
                         {cudaDevAttrSingleToDoublePrecisionPerfRatio, card.ratio}};
    cr_expect_float_eq(gpu.peak_flops(flag::Type::float32) / card.singles, 1e12, 1e10, "sm_%d", card.capability);
    cr_expect_float_eq(gpu.peak_flops(flag::Type::float64) / card.doubles, 1e12, 1e10, "sm_%d", card.capability);
    cr_expect_eq(flag::kernels::queue_of(test::Queue(gpu).queue).weak_fp64, card.doubles < 2, "sm_%d", card.capability);
  }
}

Test(runtime, without_pools_a_matrix_that_a_reset_has_freed_is_not_freed_again) {
  played_attributes = {{cudaDevAttrMemoryPoolsSupported, 0}};
  const flag::Device gpu = test::gpu_or_skip();
  {
    const flag::Matrix freed_on_a_new_queue(flag::Type::float64, 8, 8, gpu);
    {
      const flag::Matrix freed_on_the_old(flag::Type::float64, 8, 8, gpu);
      cr_assert_eq(cudaDeviceReset(), cudaSuccess);
    }
    flag::sync();
  }
  cr_expect(test::can_factor_on(gpu));
}

Test(runtime, peer_access_that_loses_data_is_not_used) {
  loses_peer_copy = [](int) { return true; };
  expect_only_the_trial_to_be_lost();
}

Test(runtime, peer_access_that_works_one_way_is_not_used) {
  loses_peer_copy = [](int to) { return to == 0; };
  expect_only_the_trial_to_be_lost();
}

Test(runtime, peer_access_is_tried_after_the_pools_are_shared) {
  const test::Queue on(test::gpu_or_skip());
  cudaMemPool_t pool = static_cast<flag::nvidia::Queue*>(on.queue)->pool;
  if (!pool) test::skip("needs memory pools");
  loses_peer_copy = [pool](int) {
    cudaMemLocation second{cudaMemLocationTypeDevice, 1};
    cudaMemAccessFlags access = cudaMemAccessFlagsProtNone;
    return cudaMemPoolGetAccess(&access, pool, &second) == cudaSuccess && access != cudaMemAccessFlagsProtNone;
  };
  expect_only_the_trial_to_be_lost();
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
