// The kernels' context in SYCL. See kernels/context.hpp.
#pragma once

#include <flamegpu/backends/gpu/sycl/queue.hpp>

#define FLAG_DEVICE inline __attribute__((always_inline))
#define FLAG_UNROLL _Pragma("unroll")
#define FLAG_ROLLED _Pragma("unroll 1")

namespace flag::kernels {

// SYCL's last dimension is the one that varies fastest.
class Context {
 public:
  explicit Context(const sycl::nd_item<2>& item) : item_(item) {}

  int thread() const { return static_cast<int>(item_.get_local_id(1)); }
  unsigned block_x() const { return item_.get_group(1); }
  unsigned block_y() const { return item_.get_group(0); }
  unsigned grid_x() const { return item_.get_group_range(1); }
  unsigned grid_y() const { return item_.get_group_range(0); }
  int width() const { return static_cast<int>(item_.get_sub_group().get_max_local_range()[0]); }
  FLAG_DEVICE void barrier() const { sycl::group_barrier(item_.get_group()); }
  void fence() const { sycl::atomic_fence(sycl::memory_order::acq_rel, sycl::memory_scope::device); }

  template <class T>
  T shuffle(T value, int lane) const {
    return sycl::select_from_group(item_.get_sub_group(), value, lane);
  }

  template <class T>
  T atomic_load(T* word) const {
    return Atomic<T>(*word).load();
  }
  template <class T>
  void atomic_store(T* word, std::type_identity_t<T> value) const {
    Atomic<T>(*word).store(value);
  }
  template <class T>
  T atomic_add(T* word, std::type_identity_t<T> value) const {
    return Atomic<T>(*word).fetch_add(value);
  }
  template <class T>
  void atomic_min(T* word, std::type_identity_t<T> value) const {
    Atomic<T>(*word).fetch_min(value);
  }
  template <class T>
  void atomic_max(T* word, std::type_identity_t<T> value) const {
    Atomic<T>(*word).fetch_max(value);
  }

 private:
  template <class T>
  using Atomic = sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device,
                                  sycl::access::address_space::global_space>;

  sycl::nd_item<2> item_;
};

template <class T>
T* follow(const void* address) {
  return static_cast<T*>(const_cast<void*>(address));
}

template <class Real>
Real reciprocal_root(Real x) {
  return 1 / sycl::sqrt(x);
}

template <class Kernel>
FLAG_Error launch(Queue& queue, Grid grid, const Kernel& kernel) {
  using Shared = typename Kernel::Shared;
  const std::size_t threads = grid.threads > 0 ? grid.threads : Kernel::threads;
  return oneapi::attempt("launching a kernel", [&] {
    oneapi::stream_of(&queue).submit([&](sycl::handler& handler) {
      const sycl::local_accessor<sycl::float4> memory((sizeof(Shared) + 15) / 16, handler);
      handler.parallel_for(sycl::nd_range<2>({grid.y, grid.x * threads}, {1, threads}),
                           [=](sycl::nd_item<2> item) [[sycl::reqd_sub_group_size(32)]] {
                             kernel(Context(item), *reinterpret_cast<Shared*>(&memory[0]));
                           });
    });
  });
}

}  // namespace flag::kernels
