#include <flamegpu/platform/stack.hpp>

#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <cfenv>
#include <cstdint>
#include <exception>
#include <new>
#include <optional>

namespace flag::platform {
namespace {

constexpr std::size_t leaf_bytes = std::size_t{64} << 10U;
constexpr std::size_t spare_bytes = std::size_t{4} << 20U;
constexpr std::size_t guard_bytes = std::size_t{64} << 10U;

// 0 if it is unknown.
std::uintptr_t lowest_stack_address() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return 0;
  void* lowest = nullptr;
  std::size_t bytes = 0;
  pthread_attr_getstack(&attributes, &lowest, &bytes);
  pthread_attr_destroy(&attributes);
  return reinterpret_cast<std::uintptr_t>(lowest);
}

struct Job {
  const std::function<void()>& work;
  std::exception_ptr error{};
  std::fenv_t environment{};  // switching back would undo the work's exception flags
};

// A context's function cannot take a pointer.
constinit thread_local Job* starting_job = nullptr;

void run_job() {
  Job& job = *starting_job;
  try {
    job.work();
  } catch (...) {
    job.error = std::current_exception();
  }
  std::fegetenv(&job.environment);
}

}  // namespace

bool stack_is_low() {
  static constinit thread_local std::optional<std::uintptr_t> lowest;
  if (!lowest) lowest = lowest_stack_address();
  return reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - *lowest < leaf_bytes;
}

SpareStack::SpareStack()
    : memory_(mmap(nullptr, spare_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0)) {
  if (memory_ == MAP_FAILED) throw std::bad_alloc();
  mprotect(memory_, guard_bytes, PROT_NONE);
}

SpareStack::~SpareStack() { munmap(memory_, spare_bytes); }

void SpareStack::run(const std::function<void()>& work) {
  Job job{work};
  ucontext_t caller{}, callee{};
  getcontext(&callee);
  callee.uc_stack.ss_sp = memory_;
  callee.uc_stack.ss_size = spare_bytes;
  callee.uc_link = &caller;
  makecontext(&callee, run_job, 0);
  starting_job = &job;
  swapcontext(&caller, &callee);
  starting_job = nullptr;
  std::fesetenv(&job.environment);
  if (job.error) std::rethrow_exception(job.error);
}

}  // namespace flag::platform
