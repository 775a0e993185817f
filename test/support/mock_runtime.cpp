#include "support/mock.hpp"

#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>

namespace test::mock {
namespace {

struct Queue : FLAG_Queue {
  std::deque<std::function<void()>> pending;
  std::size_t done = 0;

  void run_until(std::size_t count) {
    for (; done < count; ++done, pending.pop_front()) pending.front()();
  }
};

Queue& own(FLAG_Queue* queue) { return *static_cast<Queue*>(queue); }

// The sizes of the allocations of one kind, by address.
struct Blocks {
  std::mutex mutex;
  std::map<const char*, std::size_t> sizes;

  char* add(std::size_t bytes) {
    auto* memory = static_cast<char*>(std::aligned_alloc(64, (bytes + 63) / 64 * 64));
    std::memset(memory, 0xFF, bytes);  // NaN in every floating-point type
    const std::scoped_lock lock(mutex);
    sizes[memory] = bytes;
    return memory;
  }

  std::size_t remove(const void* memory) {
    const std::scoped_lock lock(mutex);
    return sizes.extract(static_cast<const char*>(memory)).mapped();
  }

  bool holds(const void* memory) {
    const std::scoped_lock lock(mutex);
    auto block = sizes.upper_bound(static_cast<const char*>(memory));
    if (block == sizes.begin()) return false;
    --block;
    return memory < block->first + block->second;
  }
};

// Never destroyed, since the library's queues outlive this file's statics.
Blocks& on_device = *new Blocks;
Blocks& pinned = *new Blocks;
thread_local const char* latest_error = nullptr;

// No processor maps an address with this bit flipped.
void* flipped(const void* address) {
  return std::bit_cast<void*>(std::bit_cast<std::uintptr_t>(address) ^ (std::uintptr_t{1} << 55U));
}

bool fails_now(int& countdown) {
  if (countdown < 0) return false;
  return countdown-- == 0;
}

FLAG_Error wait(Queue& queue, std::size_t count) {
  ++state.waits;
  if (state.lost || fails_now(state.waits_before_failure)) return refuse("the wait was made to fail");
  queue.run_until(count);
  return FLAG_SUCCESS;
}

FLAG_Error allocate(FLAG_Queue* /*queue*/, std::size_t bytes, void** memory) {
  latest_error = nullptr;
  if (fails_now(state.allocations_before_failure) || state.bytes_in_use + bytes > state.capacity) {
    return FLAG_ERROR_MEMORY;
  }
  *memory = flipped(on_device.add(bytes));
  state.bytes_in_use += bytes;
  ++state.blocks_in_use;
  return FLAG_SUCCESS;
}

void release(FLAG_Queue* queue, void* memory) {
  state.bytes_in_use -= on_device.remove(flipped(memory));
  --state.blocks_in_use;
  enqueue(queue, [memory] { std::free(flipped(memory)); });
}

FLAG_Error copy(FLAG_Queue* queue, const FLAG_Copy_args* given) {
  if (fails_now(state.copies_before_failure)) return refuse("the copy was made to fail");
  FLAG_Copy_args args = *given;
  if (args.to_pitch < args.run_bytes || args.from_pitch < args.run_bytes) return refuse("a pitch is too small");
  if (args.kind != FLAG_HOST_TO_DEVICE) args.from = flipped(args.from);
  if (args.kind != FLAG_DEVICE_TO_HOST) args.to = flipped(args.to);
  if (!(args.kind == FLAG_HOST_TO_DEVICE ? pinned : on_device).holds(args.from) ||
      !(args.kind == FLAG_DEVICE_TO_HOST ? pinned : on_device).holds(args.to)) {
    return refuse("a copy's memory is neither pinned nor the device's");
  }
  enqueue(queue, [args] {
    for (std::size_t run = 0; run < args.runs; ++run) {
      std::memcpy(static_cast<char*>(args.to) + run * args.to_pitch,
                  static_cast<const char*>(args.from) + run * args.from_pitch, args.run_bytes);
    }
  });
  return FLAG_SUCCESS;
}

struct Event {
  Queue* queue;
  std::size_t count;
};

Event& own(FLAG_Event* event) { return *reinterpret_cast<Event*>(event); }

const FLAG_Runtime runtime{
    .size = sizeof(FLAG_Runtime),
    .on_host = false,
    .device_count = [] { return 2; },
    .device_info = [](int device, FLAG_Device_info* info) -> FLAG_Error {
      std::snprintf(info->name, sizeof info->name, "mock device %d", device);
      info->available_bytes = state.capacity - state.bytes_in_use;
      return FLAG_SUCCESS;
    },
    .queue_create = [](int device, int, FLAG_Queue** queue) -> FLAG_Error {
      *queue = new Queue{{device, nullptr}, {}};
      (*queue)->stream = *queue;
      return FLAG_SUCCESS;
    },
    .queue_destroy = [](FLAG_Queue* queue) { delete &own(queue); },
    .queue_wait = [](FLAG_Queue* queue) { return wait(own(queue), own(queue).done + own(queue).pending.size()); },
    .event_create = [](FLAG_Queue* queue, FLAG_Event** event) -> FLAG_Error {
      *event = reinterpret_cast<FLAG_Event*>(new Event{&own(queue), 0});
      return FLAG_SUCCESS;
    },
    .event_destroy = [](FLAG_Event* event) { delete &own(event); },
    .event_record = [](FLAG_Queue* queue, FLAG_Event* event) -> FLAG_Error {
      own(event) = {&own(queue), own(queue).done + own(queue).pending.size()};
      return FLAG_SUCCESS;
    },
    .event_wait = [](FLAG_Event* event) { return wait(*own(event).queue, own(event).count); },
    .queue_follow = [](FLAG_Queue* queue, FLAG_Event* event) -> FLAG_Error {
      enqueue(queue, [recorded = own(event)] { recorded.queue->run_until(recorded.count); });
      return FLAG_SUCCESS;
    },
    .allocate = allocate,
    .release = release,
    .allocate_pinned = [](std::size_t bytes, void** memory) -> FLAG_Error {
      if (fails_now(state.allocations_before_failure) || bytes > std::size_t{1} << 30U) return FLAG_ERROR_MEMORY;
      *memory = pinned.add(bytes);
      return FLAG_SUCCESS;
    },
    .release_pinned =
        [](void* memory) {
          pinned.remove(memory);
          std::free(memory);
        },
    .is_pinned = [](const void* memory) -> FLAG_Bool { return pinned.holds(memory); },
    .copy = copy,
    .reach_peer = nullptr,
    .timer_create = nullptr,
    .seconds_between = nullptr,
    .capture_begin = nullptr,
    .capture_end = nullptr,
    .graph_launch = nullptr,
    .graph_destroy = nullptr,
    .read_counters = nullptr,
    .device_wait = nullptr};

}  // namespace

void enqueue(FLAG_Queue* queue, std::function<void()> work) { own(queue).pending.push_back(std::move(work)); }

void* host_address(const void* device_address) { return flipped(device_address); }

FLAG_Error refuse(const char* reason) {
  latest_error = reason;
  return FLAG_ERROR_BACKEND;
}

FLAG_Backend table() {
  FLAG_Backend result{};
  result.size = sizeof result;
  result.name = "mock";
  result.runtime = &runtime;
  result.error_text = [] { return latest_error; };
  add_routines(result);
  return result;
}

flag::Device device(int index) {
  static std::once_flag registered;
  std::call_once(registered, [] { flag::register_backend(table()); });
  return flag::Device("mock", index);
}

}  // namespace test::mock
