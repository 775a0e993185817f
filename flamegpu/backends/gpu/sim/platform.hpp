// The kernels' context on the simulated device, where each thread is a fiber. See kernels/context.hpp.
#pragma once

#include <flamegpu/backends/gpu/sim/device.hpp>

#include <cstring>

#define FLAG_DEVICE inline
#define FLAG_UNROLL
#define FLAG_ROLLED
#define FLAG_TENSOR_KERNELS

namespace flag::kernels {

// One thread runs at a time, so atomics and fences are plain accesses. A word may hold a floating-point number's bits,
// which is one reason why the module is compiled with -fno-strict-aliasing.
class Context {
 public:
  explicit Context(const sim::Thread& thread) : thread_(thread) {}

  int thread() const { return thread_.index; }
  unsigned block_x() const { return thread_.block->x; }
  unsigned block_y() const { return thread_.block->y; }
  unsigned grid_x() const { return thread_.block->grid_x; }
  unsigned grid_y() const { return thread_.block->grid_y; }
  int width() const { return thread_.block->width; }
  void barrier() const { sim::barrier(thread_); }
  void fence() const {}

  template <class T>
  T shuffle(T value, int lane) const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof value);
    bits = sim::shuffle(thread_, bits, lane);
    std::memcpy(&value, &bits, sizeof value);
    return value;
  }

  template <class T>
  T atomic_load(T* word) const {
    return *word;
  }
  template <class T>
  void atomic_store(T* word, std::type_identity_t<T> value) const {
    *word = value;
  }
  template <class T>
  T atomic_add(T* word, std::type_identity_t<T> value) const {
    return std::exchange(*word, *word + value);
  }
  template <class T>
  void atomic_min(T* word, std::type_identity_t<T> value) const {
    *word = std::min(*word, value);
  }
  template <class T>
  void atomic_max(T* word, std::type_identity_t<T> value) const {
    *word = std::max(*word, value);
  }

 private:
  const sim::Thread& thread_;
};

template <class T>
T* follow(const void* address) {
  return static_cast<T*>(sim::follow(address));
}

template <class Real>
Real reciprocal_root(Real x) {
  return 1 / std::sqrt(x);
}

template <class Kernel>
FLAG_Error launch(Queue& queue, Grid grid, const Kernel& kernel) {
  using Shared = Kernel::Shared;
  const auto body = [](const void* arguments, const sim::Thread& thread, void* shared) {
    (*static_cast<const Kernel*>(arguments))(Context(thread), *static_cast<Shared*>(shared));
  };
  const int threads = grid.threads > 0 ? grid.threads : Kernel::threads;
  return sim::launch(queue, {grid.x, grid.y, threads, sizeof(Shared), body}, &kernel, sizeof kernel);
}

}  // namespace flag::kernels
