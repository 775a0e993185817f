#include <flamegpu/platform/address_space.hpp>

#include <omp.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>

namespace flag::platform {
namespace {

constexpr std::size_t mebibytes_per_thread = 128 + 16;  // with its stack

bool is_limited(auto resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

// The number of threads that OpenBLAS starts when it is loaded.
int threads_at_loading() {
  for (const char* name : {"OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS", "OMP_NUM_THREADS"}) {
    const char* text = std::getenv(name);
    const long count = text ? std::strtol(text, nullptr, 10) : 0;
    if (count > 0) return static_cast<int>(std::min<long>(count, omp_get_num_procs()));
  }
  return omp_get_num_procs();
}

}  // namespace

bool address_space_is_limited() { return is_limited(RLIMIT_AS) || is_limited(RLIMIT_DATA); }

bool has_room_for_blas_threads(int threads) {
  if (threads < 1 || !address_space_is_limited()) return true;
  const std::size_t bytes = (threads * mebibytes_per_thread) << 20U;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return memory != MAP_FAILED && munmap(memory, bytes) == 0;
}

std::string why_blas_cannot_load(int threads, int callers) {
  // A caller counts among OpenBLAS's threads, but the library needs about as much again for itself.
  const int parts = std::max(threads, threads_at_loading()) + callers;
  if (has_room_for_blas_threads(parts)) return {};
  return "the BLAS needs " + std::to_string(parts * mebibytes_per_thread) +
         " MiB more address space than is in use; raise ulimit -v or -d, or lower OMP_NUM_THREADS";
}

}  // namespace flag::platform
