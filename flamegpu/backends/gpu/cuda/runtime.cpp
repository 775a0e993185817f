// Errors, devices, streams, launches and events.
#include <algorithm>
#include <flamegpu/backends/gpu/cuda/context.hpp>

namespace flag::nvidia {
namespace {

int device_count() {
  int count = 0;
  return check(cudaGetDeviceCount(&count), "counting devices") == FLAG_SUCCESS ? count : 0;
}

// After a reset, only the host's part of a queue is left.
void destroy_queue(FLAG_Queue* destroyed) {
  const std::unique_ptr<Queue> queue(static_cast<Queue*>(destroyed));
  on_device(queue->device, [&]() -> FLAG_Error {
    if (!queue->context->was_reset()) queue->close();
    return queue->pool ? check(cudaMemPoolTrimTo(queue->pool, 0), "giving back unused memory") : FLAG_SUCCESS;
  });
}

}  // namespace

FLAG_Error check(cudaError_t result, const char* doing) {
  if (result == cudaSuccess) return FLAG_SUCCESS;
  static_cast<void>(cudaGetLastError());
  return fail(result == cudaErrorMemoryAllocation ? FLAG_ERROR_MEMORY : FLAG_ERROR_BACKEND, doing,
              cudaGetErrorString(result));
}

FLAG_Error open_queue(Queue* queue, int device, int priority, FLAG_Queue** opened) {
  std::unique_ptr<Queue> owned(queue);
  if (!queue) return fail(FLAG_ERROR_MEMORY, "creating a queue", "out of host memory");
  if (const FLAG_Error error = check(start_device(device), ("starting device " + std::to_string(device)).c_str())) {
    return error;
  }
  return on_device(device, [&] {
    queue->device = device;
    queue->context = Context::of(device);
    const FLAG_Error error = queue->open(priority);
    if (error == FLAG_SUCCESS) {
      *opened = owned.release();
      pinning_device = device;
    } else {
      queue->close();
    }
    return error;
  });
}

FLAG_Error Queue::open(int priority) {
  if (const FLAG_Error error = pool_of(device, &pool)) return error;
  // CUDA's more urgent priorities are the lower numbers.
  int ordinary = 0;
  int highest_priority = 0;
  cudaStream_t created = nullptr;
  cudaError_t result = cudaDeviceGetStreamPriorityRange(&ordinary, &highest_priority);
  if (result == cudaSuccess) {
    const int level = ordinary - std::clamp(priority, 0, ordinary - highest_priority);
    result = cudaStreamCreateWithPriority(&created, cudaStreamNonBlocking, level);
  }
  if (const FLAG_Error error = check(result, "creating a stream")) return error;
  stream = created;

  int shared = 0;
  result = cudaDeviceGetAttribute(&units, cudaDevAttrMultiProcessorCount, device);
  if (result == cudaSuccess) result = cudaDeviceGetAttribute(&shared, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
  if (const FLAG_Error error = check(result, "describing a device")) return error;
  shared_bytes = static_cast<size_t>(shared);
  if (const FLAG_Error error = describe_fp64(*this)) return error;

  // The workspace, which is most of this, serves cuBLAS too, whose manual asks for 32 MiB on recent cards.
  constexpr size_t bytes = size_t{41} << 20U;
  void* memory = nullptr;
  if (const FLAG_Error error = check(cudaMalloc(&memory, bytes), "allocating a queue's workspace")) return error;
  return finish_opening(*this, memory, bytes, [&](void* start, size_t size) {
    return check(cudaMemsetAsync(start, 0, size, created), "clearing a queue's workspace");
  });
}

void Queue::close() {
  if (!stream) return;
  check(cudaStreamSynchronize(stream_of(this)), "waiting for a queue");
  if (counter) check(cudaFree(counter), "releasing a queue's workspace");
  check(cudaStreamDestroy(stream_of(this)), "destroying a stream");
}

FLAG_Error launch(const kernels::Queue& queue, const void* kernel, dim3 grid, int threads, size_t shared_bytes,
                  void* argument) {
  return on_stream(&queue, "launching a kernel", [&](cudaStream_t stream) {
    const cudaError_t allowed = allow_shared_memory(kernel, shared_bytes);
    if (allowed != cudaSuccess) return allowed;
    return cudaLaunchKernel(kernel, grid, dim3(threads), &argument, shared_bytes, stream);
  });
}

FLAG_Error create_event(FLAG_Queue* queue, unsigned flags, FLAG_Event** event) {
  return on_live_stream(queue, "creating an event", [&](cudaStream_t) {
    cudaEvent_t created = nullptr;
    const cudaError_t result = cudaEventCreateWithFlags(&created, flags);
    if (result == cudaSuccess) adopt(created, context_of(queue));
    *event = reinterpret_cast<FLAG_Event*>(created);
    return result;
  });
}

FLAG_Runtime runtime_with(decltype(FLAG_Runtime::queue_create) queue_create) {
  FLAG_Runtime runtime{};
  runtime.size = sizeof runtime;
  add_memory(runtime);
  add_peers_and_graphs(runtime);
  runtime.queue_create = queue_create;
  runtime.device_count = device_count;
  runtime.queue_destroy = destroy_queue;
  runtime.queue_wait = [](FLAG_Queue* queue) {
    return on_live_stream(queue, "waiting for a queue", cudaStreamSynchronize);
  };
  runtime.device_wait = [](FLAG_Queue* queue) {
    return on_live_stream(queue, "waiting for a device", [](cudaStream_t) { return cudaDeviceSynchronize(); });
  };
  runtime.event_create = [](FLAG_Queue* queue, FLAG_Event** event) {
    return create_event(queue, cudaEventDisableTiming, event);
  };
  runtime.event_destroy = [](FLAG_Event* event) {
    dispose(event, "destroying an event", [](void* own) { return cudaEventDestroy(static_cast<cudaEvent_t>(own)); });
  };
  runtime.event_record = [](FLAG_Queue* queue, FLAG_Event* event) {
    return on_stream(queue, "recording an event",
                     [&](cudaStream_t stream) { return cudaEventRecord(event_of(event), stream); });
  };
  runtime.event_wait = [](FLAG_Event* event) {
    return check(cudaEventSynchronize(event_of(event)), "waiting for an event");
  };
  runtime.queue_follow = [](FLAG_Queue* queue, FLAG_Event* event) {
    return on_stream(queue, "ordering two queues",
                     [&](cudaStream_t stream) { return cudaStreamWaitEvent(stream, event_of(event), 0); });
  };
  return runtime;
}

}  // namespace flag::nvidia
