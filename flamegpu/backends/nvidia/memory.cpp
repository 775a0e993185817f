// Device memory, pinned memory and copies.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <flamegpu/backends/nvidia/runtime.hpp>
#include <limits>
#include <mutex>
#include <vector>

namespace flag::nvidia {
namespace {

// A pool of our own, since the default one's settings are the program's. It keeps freed memory for the next matrix.
cudaError_t create_pool(int device, cudaMemPool_t* pool) {
  int supported = 0;
  cudaError_t result = cudaDeviceGetAttribute(&supported, cudaDevAttrMemoryPoolsSupported, device);
  if (result != cudaSuccess || !supported) return result;
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, device};
  result = cudaMemPoolCreate(pool, &properties);
  if (result != cudaSuccess) return result;
  std::uint64_t threshold = std::numeric_limits<std::uint64_t>::max();
  return cudaMemPoolSetAttribute(*pool, cudaMemPoolAttrReleaseThreshold, &threshold);
}

FLAG_Error device_info(int device, FLAG_Device_info* info) {
  return on_device(device, [&] {
    cudaDeviceProp properties{};
    size_t unused = 0;
    size_t total = 0;
    cudaMemPool_t pool = nullptr;
    std::uint64_t reserved = 0;
    std::uint64_t used = 0;
    if (const FLAG_Error error = pool_of(device, &pool)) return error;
    cudaError_t result = cudaGetDeviceProperties(&properties, device);
    if (result == cudaSuccess) result = cudaMemGetInfo(&unused, &total);
    if (result == cudaSuccess && pool) result = cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used);
    if (result == cudaSuccess && pool) {
      result = cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &reserved);
    }
    std::snprintf(info->name, sizeof info->name, "%s", properties.name);
    info->available_bytes = unused + (reserved > used ? reserved - used : 0);
    info->single_flops = peak_flops(device, true);
    info->double_flops = peak_flops(device, false);
    return check(result, "describing a device");
  });
}

FLAG_Error allocate(FLAG_Queue* queue, size_t bytes, void** memory) {
  cudaMemPool_t pool = static_cast<Queue*>(queue)->pool;
  return on_stream(queue, "allocating device memory", [&](cudaStream_t stream) {
    if (!pool) return cudaMalloc(memory, bytes);
    cudaError_t result = cudaMallocFromPoolAsync(memory, bytes, pool, stream);
    if (result != cudaErrorMemoryAllocation) return result;
    // There may be room once the pending releases are done and the pool has given back its fragments.
    static_cast<void>(cudaGetLastError());
    result = cudaStreamSynchronize(stream);
    if (result == cudaSuccess) result = cudaMemPoolTrimTo(pool, 0);
    return result == cudaSuccess ? cudaMallocFromPoolAsync(memory, bytes, pool, stream) : result;
  });
}

void release(FLAG_Queue* queue, void* memory) {
  on_stream(queue, "releasing device memory", [&](cudaStream_t stream) {
    if (static_cast<Queue*>(queue)->pool) return cudaFreeAsync(memory, stream);
    const cudaError_t result = cudaStreamSynchronize(stream);
    return result == cudaSuccess ? cudaFree(memory) : result;
  });
}

FLAG_Bool is_pinned(const void* memory) {
  cudaPointerAttributes attributes{};
  return check(cudaPointerGetAttributes(&attributes, memory), "examining an address") == FLAG_SUCCESS &&
         is_host_memory(attributes);
}

cudaMemcpyKind kind_of(FLAG_Copy_kind kind) {
  if (kind == FLAG_DEVICE_TO_DEVICE) return cudaMemcpyDeviceToDevice;
  return kind == FLAG_HOST_TO_DEVICE ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToHost;
}

FLAG_Error copy(FLAG_Queue* queue, const FLAG_Copy_args* args) {
  return on_stream(queue, "copying", [&](cudaStream_t stream) {
    const cudaMemcpyKind kind = kind_of(args->kind);
    const size_t pitch = std::max(args->to_pitch, args->from_pitch);
    if (args->runs == 1 || pitch == args->run_bytes) {
      return cudaMemcpyAsync(args->to, args->from, args->runs * args->run_bytes, kind, stream);
    }
    int max_pitch = 0;
    cudaError_t result = cudaDeviceGetAttribute(&max_pitch, cudaDevAttrMaxPitch, queue->device);
    if (result == cudaSuccess && pitch <= static_cast<size_t>(max_pitch)) {
      return cudaMemcpy2DAsync(args->to, args->to_pitch, args->from, args->from_pitch, args->run_bytes, args->runs,
                               kind, stream);
    }
    // Runs that lie 2 GiB apart are few.
    for (size_t run = 0; run < args->runs && result == cudaSuccess; ++run) {
      result =
          cudaMemcpyAsync(static_cast<char*>(args->to) + run * args->to_pitch,
                          static_cast<const char*>(args->from) + run * args->from_pitch, args->run_bytes, kind, stream);
    }
    return result;
  });
}

}  // namespace

FLAG_Error pool_of(int device, cudaMemPool_t* pool) {
  // Never destroyed: a thread may open a queue while the program exits.
  static auto& pools = *new std::vector<cudaMemPool_t>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const auto index = static_cast<size_t>(device);
  if (index >= pools.size()) pools.resize(index + 1);
  const cudaError_t result = pools[index] ? cudaSuccess : create_pool(device, &pools[index]);
  *pool = pools[index];
  return check(result, "creating a memory pool");
}

void add_memory(FLAG_Runtime& runtime) {
  runtime.device_info = device_info;
  runtime.allocate = allocate;
  runtime.release = release;
  runtime.allocate_pinned = [](size_t bytes, void** memory) {
    return check(cudaHostAlloc(memory, bytes, cudaHostAllocPortable), "allocating pinned memory");
  };
  runtime.release_pinned = [](void* memory) { check(cudaFreeHost(memory), "releasing pinned memory"); };
  runtime.is_pinned = is_pinned;
  runtime.copy = copy;
}

}  // namespace flag::nvidia
