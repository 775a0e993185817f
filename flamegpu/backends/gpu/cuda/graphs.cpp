// Peer access, timers and graphs, which only the CUDA build of this runtime has.
#include <flamegpu/backends/gpu/cuda/context.hpp>

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>

namespace flag::nvidia {
namespace {

cudaGraphExec_t graph_of(FLAG_Graph* graph) { return reinterpret_cast<cudaGraphExec_t>(graph); }

// Runs a CUDA call with the device current.
bool succeeds(int device, const auto& call) {
  return on_device(device, [&] { return check(call(), "reaching another device"); }) == FLAG_SUCCESS;
}

// One of a pair of devices whose copies are being tried.
struct Side {
  int device;
  cudaMemPool_t pool = nullptr;
  void* word = nullptr;  // from the pool, as a matrix is
  bool enabled = false;  // whether we enabled its access to the other device
};

bool can_access(int device, int peer) {
  int possible = 0;
  return succeeds(device, [&] { return cudaDeviceCanAccessPeer(&possible, device, peer); }) && possible;
}

bool take_word(Side& side) {
  constexpr size_t bytes = sizeof(std::uint64_t);
  return on_device(side.device, [&] { return pool_of(side.device, &side.pool); }) == FLAG_SUCCESS &&
         succeeds(side.device, [&] {
           return side.pool ? cudaMallocFromPoolAsync(&side.word, bytes, side.pool, cudaStreamPerThread)
                            : cudaMalloc(&side.word, bytes);
         });
}

// Peer access does not cover a pool's memory, which has a list of its own.
bool grant(Side& reader, const Side& holder) {
  cudaError_t result = cudaErrorUnknown;
  reader.enabled = succeeds(reader.device, [&] { return result = cudaDeviceEnablePeerAccess(holder.device, 0); });
  if (!reader.enabled && result != cudaErrorPeerAccessAlreadyEnabled) return false;
  const cudaMemAccessDesc access{{cudaMemLocationTypeDevice, reader.device}, cudaMemAccessFlagsProtReadWrite};
  return !holder.pool || succeeds(reader.device, [&] { return cudaMemPoolSetAccess(holder.pool, &access, 1); });
}

bool a_copy_arrives(const Side& to, const Side& from) {
  constexpr std::uint64_t sent = 0x0123456789ABCDEF;
  std::uint64_t received = 0;
  const auto copy = [](const Side& on, void* target, const void* source) {
    return succeeds(on.device, [&] {
      const cudaError_t result = cudaMemcpyAsync(target, source, sizeof sent, cudaMemcpyDefault, cudaStreamPerThread);
      return result == cudaSuccess ? cudaStreamSynchronize(cudaStreamPerThread) : result;
    });
  };
  return copy(from, from.word, &sent) && copy(to, to.word, &received) && copy(to, to.word, from.word) &&
         copy(to, &received, to.word) && received == sent;
}

// Cards behind an IOMMU, and some drivers once a pool is shared, grant access and then lose what is copied, with no
// error. So both ways are granted in full before either is tried.
bool open_access(int one, int other) {
  if (!can_access(one, other) || !can_access(other, one)) return false;
  Side a{one}, b{other};
  const bool works =
      take_word(a) && take_word(b) && grant(a, b) && grant(b, a) && a_copy_arrives(a, b) && a_copy_arrives(b, a);
  const auto conclude = [&](const Side& side, int peer) {
    if (side.word) {
      succeeds(side.device,
               [&] { return side.pool ? cudaFreeAsync(side.word, cudaStreamPerThread) : cudaFree(side.word); });
    }
    // The program's own copies between the two could be lost too.
    if (side.enabled && !works) succeeds(side.device, [&] { return cudaDeviceDisablePeerAccess(peer); });
  };
  conclude(a, other);
  conclude(b, one);
  return works;
}

FLAG_Bool reach_peer(FLAG_Queue* queue, int peer) {
  // Never destroyed: a thread may make calls while the program exits.
  static auto& known = *new std::map<std::pair<int, int>, bool>;
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  const auto [pair, is_new] = known.try_emplace(std::minmax(queue->device, peer), false);
  if (is_new) pair->second = open_access(queue->device, peer);
  return pair->second;
}

FLAG_Error seconds_between(FLAG_Event* earlier, FLAG_Event* later, double* seconds) {
  float milliseconds = 0;
  const cudaError_t result = cudaEventElapsedTime(&milliseconds, event_of(earlier), event_of(later));
  *seconds = milliseconds / 1e3;
  return check(result, "reading a timer");
}

// The relaxed mode lets the library allocate on another stream meanwhile, and leaves other threads alone.
FLAG_Error capture_begin(FLAG_Queue* queue) {
  return on_stream(queue, "beginning a capture",
                   [](cudaStream_t stream) { return cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed); });
}

FLAG_Error capture_end(FLAG_Queue* queue, FLAG_Graph** graph) {
  return on_stream(queue, "ending a capture", [&](cudaStream_t stream) {
    cudaGraph_t captured = nullptr;
    cudaGraphExec_t executable = nullptr;
    cudaError_t result = cudaStreamEndCapture(stream, &captured);
    // Without the flag, every kernel would have the priority of the stream that the graph is launched on.
    if (result == cudaSuccess)
      result = cudaGraphInstantiate(&executable, captured, cudaGraphInstantiateFlagUseNodePriority);
    if (result == cudaSuccess) {
      adopt(executable, context_of(queue));
      *graph = reinterpret_cast<FLAG_Graph*>(executable);
    }
    if (captured) cudaGraphDestroy(captured);
    return result;
  });
}

}  // namespace

void add_peers_and_graphs(FLAG_Runtime& runtime) {
  runtime.reach_peer = reach_peer;
  runtime.timer_create = [](FLAG_Queue* queue, FLAG_Event** timer) {
    return create_event(queue, cudaEventDefault, timer);
  };
  runtime.seconds_between = seconds_between;
  runtime.capture_begin = capture_begin;
  runtime.capture_end = capture_end;
  runtime.graph_launch = [](FLAG_Queue* queue, FLAG_Graph* graph) {
    return on_live_stream(queue, "launching a graph",
                          [&](cudaStream_t stream) { return cudaGraphLaunch(graph_of(graph), stream); });
  };
  runtime.graph_destroy = [](FLAG_Graph* graph) {
    dispose(graph, "destroying a graph",
            [](void* own) { return cudaGraphExecDestroy(static_cast<cudaGraphExec_t>(own)); });
  };
}

}  // namespace flag::nvidia
