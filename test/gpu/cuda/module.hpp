// The cublas module's own tables, for the parts of the plug-in contract that the public API cannot steer.
#pragma once

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <flamegpu/backends/backend.h>

#include "../gpu.hpp"

namespace test {

inline const FLAG_Backend& module_or_skip() {
  gpu_or_skip();
  void* module = dlopen(built("lib/flamegpu/cublas.so").c_str(), RTLD_NOW);
  cr_assert_not_null(module, "%s", dlerror());
  return *reinterpret_cast<decltype(&flag_backend_v1)>(dlsym(module, "flag_backend_v1"))();
}

class Queue {
 public:
  explicit Queue(int priority = 0) : backend(module_or_skip()), runtime(*backend.runtime) {
    must(runtime.queue_create(0, priority, &queue));
  }
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue() {
    for (void* memory : allocations_) runtime.release(queue, memory);
    runtime.queue_destroy(queue);
  }

  void must(FLAG_Error result) const { cr_assert_eq(result, FLAG_SUCCESS, "%s", backend.error_text()); }

  template <class T>
  T* upload(const std::vector<T>& values) {
    void* memory = nullptr;
    must(runtime.allocate(queue, values.size() * sizeof(T), &memory));
    allocations_.push_back(memory);
    move(memory, values.data(), values.size() * sizeof(T));
    return static_cast<T*>(memory);
  }

  template <class T>
  std::vector<T> download(const T* memory, std::size_t size) const {
    std::vector<T> values(size);
    move(values.data(), memory, size * sizeof(T));
    return values;
  }

  cudaStream_t stream() const { return static_cast<cudaStream_t>(queue->stream); }

  const FLAG_Backend& backend;
  const FLAG_Runtime& runtime;
  FLAG_Queue* queue = nullptr;

 private:
  void move(void* to, const void* from, std::size_t bytes) const {
    cr_assert_eq(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()), cudaSuccess);
    must(runtime.queue_wait(queue));
  }

  std::vector<void*> allocations_;
};

}  // namespace test
