// Devices, queues and memory on CUDA's runtime, with no cuBLAS. The `hip` back end compiles it under HIP's names.
#pragma once

#ifdef __HIPCC__
#include <flamegpu/backends/gpu/hip/names.hpp>
#else
#include <cuda_runtime_api.h>
#endif

#include <flamegpu/backends/gpu/kernels/kernels.hpp>

#include <memory>
#include <new>
#include <string>

namespace flag::nvidia {

using kernels::fail;

// Converts CUDA's result to an error code. It keeps a failure's text for error_text, and clears CUDA's last error, so
// that the user's own CUDA code does not see it later.
FLAG_Error check(cudaError_t result, const char* doing);

// Makes the caller's device current again, if it can be. CUDA and HIP each define it.
FLAG_Error return_to(int device);

// Runs `work` with a device current, and then returns to the caller's.
template <class Work>
FLAG_Error on_device(int device, Work&& work) {
  int previous = 0;
  if (const FLAG_Error error = check(cudaGetDevice(&previous), "finding the current device")) return error;
  if (previous == device) return work();
  if (const FLAG_Error error = check(cudaSetDevice(device), "choosing a device")) return error;
  const FLAG_Error result = work();
  const FLAG_Error restored = return_to(previous);
  return result != FLAG_SUCCESS ? result : restored;
}

class Context;

// A back end derives from this to add its handles, and extends open and close, which run with the device current.
struct Queue : kernels::Queue {
  std::shared_ptr<Context> context;
  cudaMemPool_t pool = nullptr;  // the device's; null on a card without pools

  static std::string arithmetic() { return "our own kernels"; }
  virtual FLAG_Error open(int priority);
  virtual void close();
  virtual ~Queue() = default;  // NOLINT(bugprone-derived-method-shadowing-base-method): it is a destructor
};

inline cudaStream_t stream_of(const FLAG_Queue* queue) { return static_cast<cudaStream_t>(queue->stream); }
inline cudaEvent_t event_of(FLAG_Event* event) { return reinterpret_cast<cudaEvent_t>(event); }

// Runs `work`, which takes the queue's stream and gives a CUDA result, on the queue's device.
template <class Work>
FLAG_Error on_stream(const FLAG_Queue* queue, const char* doing, Work&& work) {
  return on_device(queue->device, [&] { return check(work(stream_of(queue)), doing); });
}

// Unlike <<< >>> and cudaGetLastError, this neither reports nor clears an error that the user's own code left behind.
FLAG_Error launch(const kernels::Queue& queue, const void* kernel, dim3 grid, int threads, size_t shared_bytes,
                  void* argument);

// CUDA's cooperative launch. It returns FLAG_DECLINED if the device cannot run all the blocks at once.
FLAG_Error launch_together(const kernels::Queue& queue, const void* kernel, unsigned blocks, int threads,
                           size_t shared_bytes, void* argument);

// The pool of the current device, whose index this is; null if it cannot have one.
FLAG_Error pool_of(int device, cudaMemPool_t* pool);

// Opens the queue, and takes ownership of it. `queue` is null if the host had no memory for it.
FLAG_Error open_queue(Queue* queue, int device, int priority, FLAG_Queue** opened);

// The table of the runtime, whose queues come from `queue_create`.
FLAG_Runtime runtime_with(decltype(FLAG_Runtime::queue_create) queue_create);
// Adds the entries for memory and copies.
void add_memory(FLAG_Runtime& runtime);

// ---- Defined separately for CUDA and for HIP ----

// Why our kernels cannot run, or null if there is a device for them. It creates no context.
const char* why_no_device();
// Gives the device a context. Without that, CUDA would quietly take another device if this one were busy.
cudaError_t start_device(int device);
// Such as "CUDA 13.0, sm_90".
std::string describe_runtime();
// The nominal flops per second, or 0 if they are unknown.
double peak_flops(int device, bool single);
FLAG_Error describe_fp64(kernels::Queue& queue);
cudaError_t allow_shared_memory(const void* kernel, size_t bytes);
// Adds the optional entries for peer access, timers and graphs.
void add_peers_and_graphs(FLAG_Runtime& runtime);
bool is_host_memory(const cudaPointerAttributes& attributes);

// The table of a back end that uses only our own kernels.
template <class OwnQueue>
FLAG_Backend backend_with(const char* name) {
  static const FLAG_Runtime runtime = runtime_with([](int device, int priority, FLAG_Queue** created) {
    return open_queue(new (std::nothrow) OwnQueue(), device, priority, created);
  });
  FLAG_Backend backend = kernels::backend_with(name, &runtime);
  backend.start = why_no_device;
  backend.describe = [] {
    static const std::string text = OwnQueue::arithmetic() + ", " + describe_runtime();
    return text.c_str();
  };
  return backend;
}

}  // namespace flag::nvidia
