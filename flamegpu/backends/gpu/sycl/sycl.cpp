// The `sycl` back end: our own kernels on the default SYCL device and the others like it.
#include <flamegpu/backends/gpu/sycl/queue.hpp>

#include <cstdio>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace flag::oneapi {
namespace {

struct Machine {
  std::vector<sycl::device> devices = suitable_devices();
  sycl::context context{devices};
  std::mutex mutex;
  std::map<void*, std::pair<int, std::size_t>> allocations;  // the device and the size

  static std::vector<sycl::device> suitable_devices() {
    const sycl::device first(
        sycl::aspect_selector(sycl::aspect::fp64, sycl::aspect::atomic64, sycl::aspect::usm_device_allocations));
    std::vector all{first};
    for (const sycl::device& other : first.get_platform().get_devices()) {
      const bool alike = other.get_info<sycl::info::device::name>() == first.get_info<sycl::info::device::name>();
      if (alike && other != first) all.push_back(other);
    }
    return all;
  }

  std::size_t available(int device) {
    const std::scoped_lock lock(mutex);
    std::size_t bytes = devices[device].get_info<sycl::info::device::global_mem_size>();
    for (const auto& [memory, owned] : allocations) bytes -= owned.first == device ? std::min(owned.second, bytes) : 0;
    return std::min<std::size_t>(bytes, devices[device].get_info<sycl::info::device::max_mem_alloc_size>());
  }
};

// Never destroyed, since queues may be closed while the program exits.
Machine& machine() {
  static Machine& found = *new Machine;
  return found;
}

sycl::event& event_of(FLAG_Event* event) { return *reinterpret_cast<sycl::event*>(event); }

void* checked(void* memory) { return memory ? memory : throw std::bad_alloc(); }

FLAG_Error allocate(FLAG_Queue* queue, size_t bytes, void** memory) {
  return attempt("allocating device memory", [&] {
    *memory = checked(sycl::aligned_alloc_device(256, bytes, stream_of(queue)));
    const std::scoped_lock lock(machine().mutex);
    machine().allocations[*memory] = {queue->device, bytes};
  });
}

// SYCL has no release in queue order, so the host waits.
void release(FLAG_Queue* queue, void* memory) {
  attempt("releasing device memory", [&] {
    stream_of(queue).wait();
    const std::scoped_lock lock(machine().mutex);
    machine().allocations.erase(memory);
    sycl::free(memory, machine().context);
  });
}

void queue_destroy(FLAG_Queue* destroyed) {
  const std::unique_ptr<kernels::Queue> queue(&kernels::queue_of(destroyed));
  if (queue->counter) release(destroyed, queue->counter);
  delete static_cast<sycl::queue*>(queue->stream);
}

FLAG_Error open(kernels::Queue& queue, int priority) {
  const FLAG_Error created = attempt("creating a queue", [&] {
    using namespace sycl::ext::oneapi::property::queue;
    const sycl::property::queue::in_order in_order;
    const sycl::device& device = machine().devices[queue.device];
    const auto rethrow = [](const sycl::exception_list& errors) {
      for (const std::exception_ptr& error : errors) std::rethrow_exception(error);
    };
    queue.stream = new sycl::queue(machine().context, device, rethrow,
                                   priority > 0 ? sycl::property_list{in_order, priority_high()} : in_order);
    queue.units = static_cast<int>(device.get_info<sycl::info::device::max_compute_units>());
    queue.shared_bytes = device.get_info<sycl::info::device::local_mem_size>();
  });
  if (created != FLAG_SUCCESS) return created;
  constexpr std::size_t bytes = std::size_t{32} << 20U;
  void* memory = nullptr;
  if (const FLAG_Error error = allocate(&queue, bytes, &memory)) return error;
  return kernels::finish_opening(queue, memory, bytes, [&](void* start, std::size_t size) {
    return attempt("clearing a queue's workspace", [&] { stream_of(&queue).memset(start, 0, size); });
  });
}

FLAG_Error queue_create(int device, int priority, FLAG_Queue** created) {
  auto* queue = new (std::nothrow) kernels::Queue();
  if (!queue) return kernels::fail(FLAG_ERROR_MEMORY, "creating a queue", "out of host memory");
  queue->device = device;
  const FLAG_Error error = open(*queue, priority);
  if (error == FLAG_SUCCESS) {
    *created = queue;
  } else {
    queue_destroy(queue);
  }
  return error;
}

FLAG_Error copy(FLAG_Queue* queue, const FLAG_Copy_args* args) {
  return attempt("copying", [&] {
    if (args->runs == 1 || std::max(args->to_pitch, args->from_pitch) == args->run_bytes) {
      stream_of(queue).memcpy(args->to, args->from, args->runs * args->run_bytes);
    } else {
      stream_of(queue).ext_oneapi_memcpy2d(args->to, args->to_pitch, args->from, args->from_pitch, args->run_bytes,
                                           args->runs);
    }
  });
}

FLAG_Runtime runtime() {
  FLAG_Runtime table{};
  table.size = sizeof table;
  table.device_count = [] { return static_cast<int>(machine().devices.size()); };
  table.device_info = [](int device, FLAG_Device_info* info) {
    return attempt("describing a device", [&] {
      const std::string name = machine().devices[device].get_info<sycl::info::device::name>();
      std::snprintf(info->name, sizeof info->name, "%s", name.c_str());
      info->available_bytes = machine().available(device);
    });
  };
  table.queue_create = queue_create;
  table.queue_destroy = queue_destroy;
  table.queue_wait = [](FLAG_Queue* queue) {
    return attempt("waiting for a queue", [&] { stream_of(queue).wait_and_throw(); });
  };
  table.event_create = [](FLAG_Queue* /*queue*/, FLAG_Event** event) {
    return attempt("creating an event", [&] { *event = reinterpret_cast<FLAG_Event*>(new sycl::event); });
  };
  table.event_destroy = [](FLAG_Event* event) { delete &event_of(event); };
  table.event_record = [](FLAG_Queue* queue, FLAG_Event* event) {
    return attempt("recording an event", [&] { event_of(event) = stream_of(queue).ext_oneapi_submit_barrier(); });
  };
  table.event_wait = [](FLAG_Event* event) {
    return attempt("waiting for an event", [&] { event_of(event).wait_and_throw(); });
  };
  table.queue_follow = [](FLAG_Queue* queue, FLAG_Event* event) {
    return attempt("ordering two queues", [&] { stream_of(queue).ext_oneapi_submit_barrier({event_of(event)}); });
  };
  table.allocate = allocate;
  table.release = release;
  table.allocate_pinned = [](size_t bytes, void** memory) {
    return attempt("allocating pinned memory", [&] { *memory = checked(sycl::malloc_host(bytes, machine().context)); });
  };
  table.release_pinned = [](void* memory) {
    attempt("releasing pinned memory", [&] { sycl::free(memory, machine().context); });
  };
  table.is_pinned = [](const void* memory) -> FLAG_Bool {
    bool pinned = false;
    attempt("examining an address",
            [&] { pinned = sycl::get_pointer_type(memory, machine().context) == sycl::usm::alloc::host; });
    return pinned;
  };
  table.copy = copy;
  return table;
}

FLAG_Backend table() {
  static const FLAG_Runtime own = runtime();
  FLAG_Backend backend = kernels::backend_with("sycl", &own);
  backend.start = []() -> const char* {
    const bool found = attempt("starting", machine) == FLAG_SUCCESS;
    return found ? nullptr
                 : "no SYCL device with FP64 is visible (see sycl-ls, and put DPC++'s libraries on LD_LIBRARY_PATH)";
  };
  backend.describe = [] {
    static const std::string text =
        "our own kernels, SYCL on " + machine().devices[0].get_platform().get_info<sycl::info::platform::name>();
    return text.c_str();
  };
  return backend;
}

}  // namespace
}  // namespace flag::oneapi

FLAG_GPU_MODULE(flag::oneapi::table())
