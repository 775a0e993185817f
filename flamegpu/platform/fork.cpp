#include <flamegpu/platform/fork.hpp>

#include <dlfcn.h>
#include <link.h>
#include <omp.h>
#include <oneapi/tbb/version.h>
#include <pthread.h>

#include <fstream>
#include <memory>
#include <sstream>
#include <string>

namespace flag::platform {
namespace {

// All the mutexes, as a list. They join it as their libraries load, which the loader does one at a time.
constinit std::atomic<Mutex*> first_mutex = nullptr;
constinit std::atomic<Mutex*>* end_of_list = &first_mutex;

constinit bool threads_are_lost = false;

// Whether Linux marks this process as one that was forked and has not called exec since.
bool was_forked() {
  constexpr unsigned long fork_without_exec = 0x40;  // PF_FORKNOEXEC
  std::string line;
  std::getline(std::ifstream("/proc/self/stat"), line, '\0');
  // The flags are the seventh field after the program's name, which may hold any character.
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  for (int i = 0; i < 6; ++i) fields >> line;
  unsigned long flags = 0;
  fields >> flags;
  return (flags & fork_without_exec) != 0;
}

const link_map* library_with(auto* function) {
  Dl_info info{};
  void* library = nullptr;
  dladdr1(reinterpret_cast<void*>(function), &info, &library, RTLD_DL_LINKMAP);
  return static_cast<const link_map*>(library);
}

// If a pool was loaded together with this library, it had no threads before the fork, and so is still usable.
bool was_loaded_earlier(const link_map* pool) {
  const link_map* library = library_with(&was_forked);
  while (library && library != pool) library = library->l_prev;
  return library != nullptr;
}

}  // namespace

struct ForkHandlers {
  static void unlock_until(const Mutex* end) {
    for (Mutex* each = first_mutex; each != end; each = each->next_) each->unlock();
  }

  // Threads nest the mutexes in their own order, so this never waits for one while it holds another.
  static void before() {
    for (Mutex* busy = first_mutex; busy;) {
      const std::scoped_lock awaited(*busy);
      busy = first_mutex;
      while (busy && busy->mutex_.try_lock()) busy = busy->next_;
      if (busy) unlock_until(busy);
    }
  }

  static void in_parent() { unlock_until(nullptr); }

  // The child's thread has a new identity, so it cannot unlock what it holds.
  static void in_child() {
    for (Mutex* each = first_mutex; each; each = each->next_) std::construct_at(&each->mutex_);
    threads_are_lost = true;
  }
};

namespace {

[[gnu::constructor]] void watch_for_forks() {
  // The BLAS that the blas back end calls may run on OpenMP's threads.
  const bool had_pool =
      was_loaded_earlier(library_with(&TBB_runtime_version)) || was_loaded_earlier(library_with(&omp_get_level));
  threads_are_lost = had_pool && was_forked();
  pthread_atfork(ForkHandlers::before, ForkHandlers::in_parent, ForkHandlers::in_child);
}

}  // namespace

Mutex::Mutex() noexcept {
  *end_of_list = this;
  end_of_list = &next_;
}

bool may_use_threads() { return !threads_are_lost; }

}  // namespace flag::platform
