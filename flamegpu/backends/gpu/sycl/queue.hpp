// A SYCL queue, and SYCL's exceptions as error codes.
#pragma once

#include <flamegpu/backends/gpu/kernels/kernels.hpp>

#include <sycl/sycl.hpp>

namespace flag::oneapi {

inline sycl::queue& stream_of(const FLAG_Queue* queue) { return *static_cast<sycl::queue*>(queue->stream); }

template <class Work>
FLAG_Error attempt(const char* doing, Work&& work) noexcept {
  try {
    work();
    return FLAG_SUCCESS;
  } catch (const std::bad_alloc&) {
    return kernels::fail(FLAG_ERROR_MEMORY, doing, "out of memory");
  } catch (const std::exception& error) {
    return kernels::fail(FLAG_ERROR_BACKEND, doing, error.what());
  }
}

}  // namespace flag::oneapi
