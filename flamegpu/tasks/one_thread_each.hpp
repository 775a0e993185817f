#pragma once

#include <flamegpu/backends/cpu/table.hpp>
#include <flamegpu/device/queue.hpp>

namespace flag::blocks {

// The cpu back end sees that it is in a parallel region. Another library's threads must be turned off.
class OneThreadEach {
 public:
  explicit OneThreadEach(const core::Backend& backend) : backend_(backend) { set(1); }
  OneThreadEach(const OneThreadEach&) = delete;
  OneThreadEach& operator=(const OneThreadEach&) = delete;
  ~OneThreadEach() { set(core::threads_asked_for()); }

 private:
  void set(int threads) const {
    for (const core::Backend* backend = &backend_; backend; backend = backend->base) {
      if (backend->table.set_threads != cpu::table().set_threads && backend->table.set_threads) {
        backend->table.set_threads(threads);
      }
    }
  }

  const core::Backend& backend_;
};

}  // namespace flag::blocks
