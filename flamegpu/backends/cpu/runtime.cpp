// Host memory as a runtime.
#include <flamegpu/backends/cpu/cpu.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <new>
#include <optional>

namespace flag::cpu {
namespace {

// What follows `key` on the first line that starts with it.
std::optional<std::string> field(const char* path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key)) return line.substr(std::min(line.find_first_not_of(" \t:", key.size()), line.size()));
  }
  return std::nullopt;
}

std::uint64_t number(const char* path, std::string_view key = "") {
  return std::strtoull(field(path, key).value_or("").c_str(), nullptr, 10);
}

// Linux grants memory that it does not have, and kills the process when it is touched. So ask first.
std::uint64_t available_bytes() {
  std::uint64_t bytes = number("/proc/meminfo", "MemAvailable") * 1024;
  if (bytes == 0) bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  if (const std::uint64_t limit = number("/sys/fs/cgroup/memory.max"); limit > 0) {
    bytes = std::min(bytes, limit - std::min(limit, number("/sys/fs/cgroup/memory.stat", "anon ")));
  }
  return bytes;
}

FLAG_Error device_info(int /*device*/, FLAG_Device_info* info) {
  std::string name = field("/proc/cpuinfo", "model name").value_or("host processor");
  // Virtual machines give several generations one name.
  const auto family = field("/proc/cpuinfo", "cpu family");
  const auto model = field("/proc/cpuinfo", "model\t");
  if (family && model) name += " (family " + *family + ", model " + *model + ")";
  std::snprintf(info->name, sizeof info->name, "%s", name.c_str());
  info->available_bytes = available_bytes();
  return FLAG_SUCCESS;
}

FLAG_Error allocate(FLAG_Queue* /*queue*/, std::size_t bytes, void** memory) {
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  constexpr std::size_t worth_asking = 32 * huge_page;
  if (bytes >= worth_asking && bytes > available_bytes()) return FLAG_ERROR_MEMORY;
  const bool large = bytes >= huge_page;
  if (posix_memalign(memory, large ? huge_page : 64, bytes) != 0) return FLAG_ERROR_MEMORY;
  // A row of a large matrix touches a small page for each element.
  if (large) madvise(*memory, bytes, MADV_HUGEPAGE);
  return FLAG_SUCCESS;
}

FLAG_Error copy(FLAG_Queue* /*queue*/, const FLAG_Copy_args* args) {
  const auto copy_run = [&](std::size_t run) {
    std::memmove(static_cast<std::byte*>(args->to) + run * args->to_pitch,
                 static_cast<const std::byte*>(args->from) + run * args->from_pitch, args->run_bytes);
  };
  in_parallel(threads_for(static_cast<double>(args->runs * args->run_bytes), 1e6), [&](const Team& team) {
    const auto [first, last] = team.share(static_cast<Dim>(args->runs));
    for (Dim run = first; run < last; ++run) copy_run(run);
  });
  return FLAG_SUCCESS;
}

FLAG_Error queue_create(int /*device*/, int /*priority*/, FLAG_Queue** queue) {
  *queue = new (std::nothrow) Queue();
  return *queue ? FLAG_SUCCESS : FLAG_ERROR_MEMORY;
}

}  // namespace

Queue::~Queue() { std::free(workspace_); }

std::byte* Queue::workspace(std::size_t bytes) {
  if (bytes > workspace_bytes_) {
    std::free(std::exchange(workspace_, nullptr));
    // Doubling, so that a run of growing problems allocates a few times only.
    const std::size_t wanted = std::bit_ceil(bytes);
    workspace_bytes_ = allocate(this, wanted, &workspace_) == FLAG_SUCCESS ? wanted : 0;
  }
  return static_cast<std::byte*>(workspace_);
}

constinit const FLAG_Runtime runtime{.size = sizeof(FLAG_Runtime),
                                     .on_host = true,
                                     .device_count = [] { return 1; },
                                     .device_info = device_info,
                                     .queue_create = queue_create,
                                     .queue_destroy = [](FLAG_Queue* queue) { delete static_cast<Queue*>(queue); },
                                     .queue_wait = [](FLAG_Queue*) -> FLAG_Error { return FLAG_SUCCESS; },
                                     .event_create = nullptr,
                                     .event_destroy = nullptr,
                                     .event_record = nullptr,
                                     .event_wait = nullptr,
                                     .queue_follow = nullptr,
                                     .allocate = allocate,
                                     .release = [](FLAG_Queue*, void* memory) { std::free(memory); },
                                     .allocate_pinned = nullptr,
                                     .release_pinned = nullptr,
                                     .is_pinned = nullptr,
                                     .copy = copy};

}  // namespace flag::cpu
