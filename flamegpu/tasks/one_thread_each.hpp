#pragma once

#include <flamegpu/backends/cpu/table.hpp>
#include <flamegpu/device/queue.hpp>

#include <boost/core/noncopyable.hpp>

namespace flag::tasks {

// While it lives, each task's routines use one thread. The cpu back end notices a parallel region by itself, but
// another library's threads must be turned off.
class OneThreadEach : boost::noncopyable {
 public:
  explicit OneThreadEach(const core::Backend& backend) : backend_(backend) { set(1); }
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

}  // namespace flag::tasks
