#include <flamegpu/backends/nvidia/context.hpp>

#include <map>
#include <mutex>

namespace flag::nvidia {
namespace {

struct Registry {
  std::mutex mutex;
  std::map<int, std::weak_ptr<Context>> latest;  // by device
  // After a reset, a new object may have the address of an old one. The older then comes first.
  std::multimap<void*, std::shared_ptr<Context>> adopted;
};

// Never destroyed: a thread may make calls while the program exits.
Registry& registry() {
  static auto& instance = *new Registry;
  return instance;
}

}  // namespace

std::shared_ptr<Context> Context::of(int device) {
  const std::lock_guard lock(registry().mutex);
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

// If the question fails, so will the caller's next call, with the real cause.
bool Context::was_reset() const {
  cudaPointerAttributes attributes{};
  return pinned_ &&
         check(cudaPointerGetAttributes(&attributes, marker_.data()), "examining an address") == FLAG_SUCCESS &&
         !is_host_memory(attributes);
}

void adopt(void* object, std::shared_ptr<Context> context) {
  const std::lock_guard lock(registry().mutex);
  registry().adopted.emplace(object, std::move(context));
}

void dispose(void* object, const char* doing, cudaError_t (*destroy)(void*)) {
  std::unique_lock lock(registry().mutex);
  const auto oldest = registry().adopted.lower_bound(object);
  if (oldest == registry().adopted.end() || oldest->first != object) return;
  const std::shared_ptr<Context> context = std::move(registry().adopted.extract(oldest).mapped());
  lock.unlock();
  on_device(context->device(),
            [&]() -> FLAG_Error { return context->was_reset() ? FLAG_SUCCESS : check(destroy(object), doing); });
}

}  // namespace flag::nvidia
