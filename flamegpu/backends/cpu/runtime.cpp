// The runtime of the cpu back end, whose one device is the host.
#include <flamegpu/backends/cpu/cpu.hpp>

#include <flamegpu/backends/common/arguments.hpp>

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>
#include <new>
#include <optional>

namespace flag::cpu {
namespace {

// What follows `key` on the first line that starts with it.
std::optional<std::string> field(const std::filesystem::path& path, std::string_view key) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(key)) return line.substr(std::min(line.find_first_not_of(" \t:", key.size()), line.size()));
  }
  return std::nullopt;
}

std::uint64_t number(const std::filesystem::path& path, std::string_view key = "") {
  return std::strtoull(field(path, key).value_or("").c_str(), nullptr, 10);
}

// What the two versions of Linux's control groups call things.
struct GroupFiles {
  const char *controller, *root, *limit, *used;
};

// What is left under the limits of a container or a batch job: those of this process's group, and of each above it.
std::uint64_t left_in_groups(const GroupFiles& names, std::uint64_t bytes) {
  std::filesystem::path group;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::size_t at = line.find(names.controller);
    if (at != std::string::npos) group = line.substr(at + std::strlen(names.controller));
  }
  for (;; group = group.parent_path()) {
    const std::filesystem::path folder = names.root / group.relative_path();
    if (const std::uint64_t limit = number(folder / names.limit); limit > 0) {
      bytes = std::min(bytes, limit - std::min(limit, number(folder / "memory.stat", names.used)));
    }
    if (!group.has_relative_path()) return bytes;
  }
}

// Linux grants memory that it does not have, and kills the process when that is touched. So large allocations check
// first.
std::uint64_t available_bytes() {
  std::uint64_t bytes = number("/proc/meminfo", "MemAvailable") * 1024;
  if (bytes == 0) bytes = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  bytes = left_in_groups({":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss "}, bytes);
  return left_in_groups({"0::", "/sys/fs/cgroup", "memory.max", "anon "}, bytes);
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
  // Without huge pages, a row of a large matrix would touch a different page for each element.
  if (large) madvise(*memory, bytes, MADV_HUGEPAGE);
  return FLAG_SUCCESS;
}

FLAG_Error copy(FLAG_Queue* /*queue*/, const FLAG_Copy_args* args) {
  in_parallel(threads_for(static_cast<double>(args->runs * args->run_bytes), 1e6), [&](const TeamMember& member) {
    const auto [first, last] = member.part_of(static_cast<Dim>(args->runs));
    copy_runs(*args, first, last);
  });
  return FLAG_SUCCESS;
}

struct Queue : FLAG_Queue {
  std::unique_ptr<void, void (*)(void*)> room{nullptr, std::free};
  std::size_t room_bytes = 0;
};

FLAG_Error queue_create(int /*device*/, int /*priority*/, FLAG_Queue** queue) {
  *queue = new (std::nothrow) Queue();
  return *queue ? FLAG_SUCCESS : FLAG_ERROR_MEMORY;
}

}  // namespace

std::byte* workspace(FLAG_Queue* queue, std::size_t bytes) {
  Queue& own = *static_cast<Queue*>(queue);
  if (bytes > own.room_bytes) {
    own.room.reset();
    // Doubling, so that a run of growing problems allocates a few times only.
    const std::size_t wanted = std::bit_ceil(bytes);
    void* memory = nullptr;
    own.room_bytes = allocate(queue, wanted, &memory) == FLAG_SUCCESS ? wanted : 0;
    own.room.reset(memory);
  }
  return static_cast<std::byte*>(own.room.get());
}

constinit const FLAG_Runtime runtime = [] {
  FLAG_Runtime host{};
  host.size = sizeof host;
  host.on_host = true;
  host.device_count = [] { return 1; };
  host.device_info = device_info;
  host.queue_create = queue_create;
  host.queue_destroy = [](FLAG_Queue* queue) { delete static_cast<Queue*>(queue); };
  host.queue_wait = [](FLAG_Queue*) -> FLAG_Error { return FLAG_SUCCESS; };
  host.allocate = allocate;
  host.release = [](FLAG_Queue*, void* memory) { std::free(memory); };
  host.copy = copy;
  return host;
}();

}  // namespace flag::cpu
