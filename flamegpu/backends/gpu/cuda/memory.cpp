// Device memory, pinned memory and copies.
#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <flamegpu/backends/gpu/cuda/context.hpp>
#include <limits>
#include <mutex>
#include <vector>

namespace flag::nvidia {
namespace {

// A pool of our own, since the default one's settings are the program's. It keeps freed memory for the next matrix,
// until a queue closes. A reset leaves it and its allocations alone.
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
  cudaDeviceProp properties{};
  if (const FLAG_Error error = check(cudaGetDeviceProperties(&properties, device), "describing a device")) return error;
  std::snprintf(info->name, sizeof info->name, "%s", properties.name);
  info->single_flops = peak_flops(device, true);
  info->double_flops = peak_flops(device, false);
  info->available_bytes = 0;
  // A device that another process holds, or has filled, is still listed.
  if (check(start_device(device), "starting a device") != FLAG_SUCCESS) return FLAG_SUCCESS;
  return on_device(device, [&] {
    size_t unused = 0;
    size_t total = 0;
    cudaMemPool_t pool = nullptr;
    std::uint64_t reserved = 0;
    std::uint64_t used = 0;
    if (const FLAG_Error error = pool_of(device, &pool)) return error;
    cudaError_t result = cudaMemGetInfo(&unused, &total);
    if (result == cudaSuccess && pool) result = cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used);
    if (result == cudaSuccess && pool) {
      result = cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemCurrent, &reserved);
    }
    info->available_bytes = unused + (reserved > used ? reserved - used : 0);
    return check(result, "describing a device");
  });
}

FLAG_Error allocate(FLAG_Queue* queue, size_t bytes, void** memory) {
  cudaMemPool_t pool = static_cast<Queue*>(queue)->pool;
  return on_live_stream(queue, "allocating device memory", [&](cudaStream_t stream) {
    cudaError_t result = pool ? cudaMallocFromPoolAsync(memory, bytes, pool, stream) : cudaMalloc(memory, bytes);
    if (!pool && result == cudaSuccess) adopt(*memory, context_of(queue));
    if (!pool || result != cudaErrorMemoryAllocation) return result;
    // There may be room once the pending releases are done and the pool has given back its fragments.
    static_cast<void>(cudaGetLastError());
    result = cudaStreamSynchronize(stream);
    if (result == cudaSuccess) result = cudaMemPoolTrimTo(pool, 0);
    return result == cudaSuccess ? cudaMallocFromPoolAsync(memory, bytes, pool, stream) : result;
  });
}

void release(FLAG_Queue* queue, void* memory) {
  constexpr const char* doing = "releasing device memory";
  const bool pooled = static_cast<Queue*>(queue)->pool != nullptr;
  on_stream(queue, doing, [&](cudaStream_t stream) {
    if (context_of(queue)->was_reset()) return pooled ? cudaFree(memory) : cudaSuccess;
    return pooled ? cudaFreeAsync(memory, stream) : cudaStreamSynchronize(stream);
  });
  if (!pooled) dispose(memory, doing, cudaFree);
}

FLAG_Error allocate_pinned(size_t bytes, void** memory) {
  return on_device(pinning_device, [&] {
    const cudaError_t result = cudaHostAlloc(memory, bytes, cudaHostAllocPortable);
    if (result == cudaSuccess) adopt(*memory, Context::of(pinning_device));
    return check(result, "allocating pinned memory");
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
  return on_live_stream(queue, "copying", [&](cudaStream_t stream) {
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
  runtime.allocate_pinned = allocate_pinned;
  runtime.release_pinned = [](void* memory) { dispose(memory, "releasing pinned memory", cudaFreeHost); };
  runtime.is_pinned = is_pinned;
  runtime.copy = copy;
}

}  // namespace flag::nvidia
