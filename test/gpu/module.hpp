// A module's own tables, for the parts of the plug-in contract that the public API cannot steer.
#pragma once

#include <dlfcn.h>
#include <flamegpu/backends/backend.h>

#include <cstring>
#include <functional>

#include "gpu.hpp"

namespace test {

inline const FLAG_Backend& module_of(const flag::Device& device) {
  void* module = dlopen(built("lib/flamegpu/" + device.backend_name() + ".so").c_str(), RTLD_NOW);
  cr_assert_not_null(module, "%s", dlerror());
  return *reinterpret_cast<decltype(&flag_backend_v1)>(dlsym(module, "flag_backend_v1"))();
}

class Queue {
 public:
  explicit Queue(const flag::Device& device, int priority = 0) : backend(module_of(device)), runtime(*backend.runtime) {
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
    move(FLAG_HOST_TO_DEVICE, memory, values.data(), values.size() * sizeof(T));
    return static_cast<T*>(memory);
  }

  template <class T>
  std::vector<T> download(const T* memory, std::size_t size) const {
    std::vector<T> values(size);
    move(FLAG_DEVICE_TO_HOST, values.data(), memory, size * sizeof(T));
    return values;
  }

  const FLAG_Backend& backend;
  const FLAG_Runtime& runtime;
  FLAG_Queue* queue = nullptr;

 private:
  void move(FLAG_Copy_kind kind, void* to, const void* from, std::size_t bytes) const {
    const bool uploading = kind == FLAG_HOST_TO_DEVICE;
    void* pinned = nullptr;
    must(runtime.allocate_pinned(bytes, &pinned));
    if (uploading) std::memcpy(pinned, from, bytes);
    const FLAG_Copy_args args{kind, uploading ? to : pinned, bytes, uploading ? pinned : from, bytes, bytes, 1};
    must(runtime.copy(queue, &args));
    must(runtime.queue_wait(queue));
    if (!uploading) std::memcpy(to, pinned, bytes);
    runtime.release_pinned(pinned);
  }

  std::vector<void*> allocations_;
};

// Runs the body with a new queue on each device.
inline void on_each(const std::vector<flag::Device>& devices, const std::function<void(Queue&)>& body) {
  for (const flag::Device& device : devices) {
    Queue on(device);
    body(on);
  }
}

}  // namespace test
