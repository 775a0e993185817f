// The sum over a sub-group as each platform offers it. Every lane must take part, and gets the total.
// It has a header of its own because CUDA's is slow to compile.
#pragma once

#include <flamegpu/backends/gpu/kernels/context.hpp>

#if defined(__HIPCC__)
extern "C" __device__ float __ockl_wfred_add_f32(float value);  // from ROCm's device library
#elif defined(__CUDACC__)
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#endif

namespace flag::kernels {

FLAG_DEVICE float native_sum([[maybe_unused]] const Context& context, float value) {
#if defined(__HIPCC__)
  return __ockl_wfred_add_f32(value);
#elif defined(__CUDACC__)
  namespace groups = cooperative_groups;
  return groups::reduce(groups::tiled_partition<32>(groups::this_thread_block()), value, groups::plus<float>());
#elif defined(SYCL_LANGUAGE_VERSION)
  return sycl::reduce_over_group(sycl::ext::oneapi::this_work_item::get_sub_group(), value, sycl::plus<float>());
#else
  const int lane = context.thread() % context.width();
  for (int distance = 1; distance < context.width(); distance *= 2) value += context.shuffle(value, lane ^ distance);
  return value;
#endif
}

}  // namespace flag::kernels
