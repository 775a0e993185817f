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
struct Context {
  const sim::Block& block;
  int index;

  int thread() const { return index; }
  unsigned block_x() const { return block.x; }
  unsigned block_y() const { return block.y; }
  unsigned grid_x() const { return block.kernel.grid_x; }
  unsigned grid_y() const { return block.kernel.grid_y; }
  int width() const { return block.width; }
  void barrier() const { block.barrier(index); }
  void fence() const {}

  template <class T>
  T shuffle(T value, int lane) const {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof value);
    bits = block.shuffle(index, bits, lane);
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
void run_thread(const sim::Block& block, int thread) {
  using Shared = Kernel::Shared;
  (*static_cast<const Kernel*>(block.arguments))(Context{block, thread}, *static_cast<Shared*>(block.shared));
  if (const char* fault = std::exchange(sim::fault, nullptr); fault && !block.kernel.on_host) block.fault = fault;
}

template <class Kernel>
FLAG_Error launch(Queue& queue, Grid grid, const Kernel& kernel) {
  const int threads = grid.threads > 0 ? grid.threads : Kernel::threads;
  return sim::launch(queue, {grid.x, grid.y, threads, sizeof(typename Kernel::Shared), run_thread<Kernel>}, &kernel,
                     sizeof kernel);
}

}  // namespace flag::kernels
