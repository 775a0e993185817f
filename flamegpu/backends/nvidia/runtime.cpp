// Errors, devices, streams, launches and events.
#include <algorithm>
#include <flamegpu/backends/nvidia/runtime.hpp>

namespace flag::nvidia {
namespace {

int device_count() {
  int count = 0;
  return check(cudaGetDeviceCount(&count), "counting devices") == FLAG_SUCCESS ? count : 0;
}

}  // namespace

FLAG_Error check(cudaError_t result, const char* doing) {
  if (result == cudaSuccess) return FLAG_SUCCESS;
  static_cast<void>(cudaGetLastError());
  return fail(result == cudaErrorMemoryAllocation ? FLAG_ERROR_MEMORY : FLAG_ERROR_BACKEND, doing,
              cudaGetErrorString(result));
}

FLAG_Error Queue::open(int priority) {
  if (const FLAG_Error error = pool_of(device, &pool)) return error;
  // CUDA's more urgent priorities are the lower numbers.
  int ordinary = 0;
  int most_urgent = 0;
  cudaStream_t created = nullptr;
  cudaError_t result = cudaDeviceGetStreamPriorityRange(&ordinary, &most_urgent);
  if (result == cudaSuccess) {
    const int level = ordinary - std::clamp(priority, 0, ordinary - most_urgent);
    result = cudaStreamCreateWithPriority(&created, cudaStreamNonBlocking, level);
  }
  if (const FLAG_Error error = check(result, "creating a stream")) return error;
  stream = created;

  int shared = 0;
  result = cudaDeviceGetAttribute(&units, cudaDevAttrMultiProcessorCount, device);
  if (result == cudaSuccess) result = cudaDeviceGetAttribute(&shared, cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
  if (const FLAG_Error error = check(result, "describing a device")) return error;
  shared_bytes = static_cast<size_t>(shared);
  if (const FLAG_Error error = find_tensor_cores(*this)) return error;

  // The workspace, which is most of this, serves cuBLAS too, whose manual asks for 32 MiB on recent cards.
  constexpr size_t bytes = size_t{35} << 20U;
  void* memory = nullptr;
  if (const FLAG_Error error = check(cudaMalloc(&memory, bytes), "allocating a queue's workspace")) return error;
  return finish_opening(*this, memory, bytes);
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

void add_devices_and_events(FLAG_Runtime& runtime) {
  runtime.device_count = device_count;
  runtime.queue_wait = [](FLAG_Queue* queue) { return on_stream(queue, "waiting for a queue", cudaStreamSynchronize); };
  runtime.event_create = [](FLAG_Queue* queue, FLAG_Event** event) {
    return on_stream(queue, "creating an event", [&](cudaStream_t) {
      cudaEvent_t created = nullptr;
      const cudaError_t result = cudaEventCreateWithFlags(&created, cudaEventDisableTiming);
      *event = reinterpret_cast<FLAG_Event*>(created);
      return result;
    });
  };
  runtime.event_destroy = [](FLAG_Event* event) { check(cudaEventDestroy(event_of(event)), "destroying an event"); };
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
}

}  // namespace flag::nvidia
