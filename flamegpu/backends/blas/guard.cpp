#include <flamegpu/backends/blas/guard.hpp>

#include <cblas.h>
#include <pthread.h>
#include <flamegpu/platform/address_space.hpp>
#include <flamegpu/platform/fork.hpp>

#include <atomic>
#include <vector>

namespace flag::blas {
namespace {

// Calls hold this lock for reading, and a fork holds it for writing. A fork has priority, or overlapping calls could
// delay it for ever.
pthread_rwlock_t gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

const bool limited = platform::address_space_is_limited();
std::atomic<int> callers = 0;  // counted only under a limit

// A child cannot tell whether the library's threads and locks have survived the fork, so it leaves the library alone.
bool is_child() { return !platform::may_use_openmp(); }

void before_fork() {
  if (!is_child()) pthread_rwlock_wrlock(&gate);
}

void after_fork() {
  if (!is_child()) pthread_rwlock_unlock(&gate);
}

// Runs a product on all threads, so that the BLAS maps their buffers and one caller's while there is still room.
void take_buffers() {
  constexpr int n = 512;
  const std::vector<float> a(std::size_t{n} * n);
  std::vector<float> c(a.size());
  cblas_sgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, n, n, n, 1, a.data(), n, a.data(), n, 0, c.data(), n);
}

}  // namespace

Guard::Guard() {
  if (is_child()) return;
  pthread_rwlock_rdlock(&gate);
  // The first caller's buffer is there already.
  allows_call_ = !limited || platform::has_room_for_blas_threads(callers++);
}

Guard::~Guard() {
  if (is_child()) return;
  if (limited) --callers;
  pthread_rwlock_unlock(&gate);
}

const char* start() {
  // These are registered after the library's own handlers, so a fork comes here first.
  static const int failed = pthread_atfork(before_fork, after_fork, nullptr);
  if (failed != 0) return "out of host memory";
  if (limited && !is_child()) take_buffers();
  return nullptr;
}

void set_threads([[maybe_unused]] int threads) {
#ifdef FLAG_OPENBLAS
  if (is_child()) return;
  static const int default_threads = openblas_get_num_threads();
  static std::atomic<int> started = default_threads;
  int count = threads > 0 ? threads : default_threads;
  const bool grows = count > started;
  if (grows && !platform::has_room_for_blas_threads(count - started)) count = started;
  openblas_set_num_threads(count);
  if (!grows) return;
  started = count;
  if (limited) take_buffers();
#endif
}

}  // namespace flag::blas
