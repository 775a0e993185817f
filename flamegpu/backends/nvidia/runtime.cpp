// Errors, devices, streams and events.
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <flamegpu/backends/elementwise.hpp>
#include <flamegpu/backends/nvidia/runtime.hpp>
#include <flamegpu/kernels/kernels.hpp>

namespace flag::nvidia {
namespace {

constexpr int oldest_capability = 75;

thread_local char latest_error[256];

cudaEvent_t event_of(FLAG_Event* event) { return reinterpret_cast<cudaEvent_t>(event); }

std::string version_text(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

int device_count() {
  int count = 0;
  return check(cudaGetDeviceCount(&count), "counting devices") == FLAG_SUCCESS ? count : 0;
}

FLAG_Error chol(FLAG_Queue* queue, const FLAG_Chol_args* args) {
  const size_t element_bytes = elementwise::with_floating(args->type, [](auto zero) { return sizeof zero; });
  if (args->n > kernels::max_chol_order(element_bytes)) return FLAG_DECLINED;
  return on_stream(queue, "launching Cholesky", [&](cudaStream_t stream) { return kernels::chol(stream, *args); });
}

FLAG_Error map(FLAG_Queue* queue, const FLAG_Map_args* args) {
  return on_stream(queue, "launching a map", [&](cudaStream_t stream) { return kernels::map(stream, *args); });
}

FLAG_Error reduce(FLAG_Queue* queue, const FLAG_Reduce_args* args) {
  return on_stream(queue, "launching a norm", [&](cudaStream_t stream) { return kernels::reduce(stream, *args); });
}

}  // namespace

FLAG_Error fail(FLAG_Error code, const char* doing, const char* cause) {
  std::snprintf(latest_error, sizeof latest_error, "%s: %s", doing, cause);
  return code;
}

FLAG_Error check(cudaError_t result, const char* doing) {
  if (result == cudaSuccess) return FLAG_SUCCESS;
  cudaGetLastError();
  return fail(result == cudaErrorMemoryAllocation ? FLAG_ERROR_MEMORY : FLAG_ERROR_BACKEND, doing,
              cudaGetErrorString(result));
}

int capability_of(int device) {
  int major = 0;
  int minor = 0;
  cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, device);
  cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, device);
  return 10 * major + minor;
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
  if (result == cudaSuccess) stream = created;
  return check(result, "creating a stream");
}

void Queue::close() {
  if (stream) check(cudaStreamDestroy(stream_of(this)), "destroying a stream");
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

FLAG_Backend backend_with(const FLAG_Runtime* runtime) {
  FLAG_Backend backend{};
  backend.size = sizeof backend;
  backend.runtime = runtime;
  backend.error_text = []() -> const char* { return latest_error; };
  backend.chol = chol;
  backend.map = map;
  backend.reduce = reduce;
  return backend;
}

std::string why_no_device() {
  int count = 0;
  const cudaError_t result = cudaGetDeviceCount(&count);
  if (result != cudaSuccess) cudaGetLastError();
  if (result == cudaErrorInsufficientDriver) {
    int driver = 0;
    cudaDriverGetVersion(&driver);
    if (driver == 0) return "no NVIDIA driver is installed";
    return fmt::format("the NVIDIA driver supports CUDA {}, and this build needs CUDA {}", version_text(driver),
                       CUDART_VERSION / 1000);
  }
  if (result != cudaSuccess && result != cudaErrorNoDevice) {
    return fmt::format("CUDA cannot start: {}", cudaGetErrorString(result));
  }
  if (result == cudaErrorNoDevice || count == 0)
    return "no CUDA device is visible (see nvidia-smi and CUDA_VISIBLE_DEVICES)";
  if (const int capability = capability_of(0); capability < oldest_capability) {
    return fmt::format("device 0 is sm_{}, and the kernels need sm_{} or later (CUDA_VISIBLE_DEVICES picks another)",
                       capability, oldest_capability);
  }
  return {};
}

std::string describe_runtime() {
  int version = 0;
  cudaRuntimeGetVersion(&version);
  return fmt::format("CUDA {}, sm_{}", version_text(version), capability_of(0));
}

}  // namespace flag::nvidia
