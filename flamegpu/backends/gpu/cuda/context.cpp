#include <flamegpu/backends/gpu/cuda/context.hpp>

#include <mutex>
#include <set>
#include <vector>

namespace flag::nvidia {
namespace {

// Not a map's entry, since HIP's clang 15 crashes on a pair that holds a smart pointer.
struct Adopted {
  void* object;
  std::shared_ptr<Context> context;

  bool operator<(const Adopted& other) const { return std::less<>()(object, other.object); }
};

struct Registry {
  std::mutex mutex;
  std::vector<std::weak_ptr<Context>> latest;  // by device
  // After a reset, a new object may have the address of an old one. The older then comes first.
  std::multiset<Adopted> adopted;
};

// Never destroyed: a thread may make calls while the program exits.
Registry& registry() {
  static auto& instance = *new Registry;
  return instance;
}

}  // namespace

std::shared_ptr<Context> Context::of(int device) {
  const std::lock_guard lock(registry().mutex);
  if (std::ssize(registry().latest) <= device) registry().latest.resize(device + 1);
  std::shared_ptr<Context> context = registry().latest[device].lock();
  if (!context || context->was_reset()) registry().latest[device] = context = std::make_shared<Context>(device);
  return context;
}

// On a system that cannot pin the page, resets go unnoticed.
Context::Context(int device)
    : device_(device),
      pinned_(check(cudaHostRegister(marker_.data(), marker_.size(), 0), "pinning a page") == FLAG_SUCCESS) {}

Context::~Context() {
  on_device(device_, [&]() -> FLAG_Error {
    return pinned_ && !was_reset() ? check(cudaHostUnregister(marker_.data()), "unpinning a page") : FLAG_SUCCESS;
  });
}

// If the query fails, so will the caller's next CUDA call, which then reports the real cause.
bool Context::was_reset() const {
  cudaPointerAttributes attributes{};
  return pinned_ &&
         check(cudaPointerGetAttributes(&attributes, marker_.data()), "examining an address") == FLAG_SUCCESS &&
         !is_host_memory(attributes);
}

void adopt(void* object, std::shared_ptr<Context> context) {
  const std::lock_guard lock(registry().mutex);
  registry().adopted.insert({object, std::move(context)});
}

void dispose(void* object, const char* doing, cudaError_t (*destroy)(void*)) {
  std::unique_lock lock(registry().mutex);
  const auto oldest = registry().adopted.lower_bound({object, nullptr});
  if (oldest == registry().adopted.end() || oldest->object != object) return;
  const std::shared_ptr<Context> context = std::move(registry().adopted.extract(oldest).value().context);
  lock.unlock();
  on_device(context->device(),
            [&]() -> FLAG_Error { return context->was_reset() ? FLAG_SUCCESS : check(destroy(object), doing); });
}

}  // namespace flag::nvidia
