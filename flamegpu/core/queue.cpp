#include <flamegpu/core/queue.hpp>

#include <flamegpu/api/matrix.hpp>
#include <flamegpu/core/context.hpp>

namespace flag {
namespace core {

Queue::Queue(Device device, const Site& site) : backend_(*device.backend()->root) {
  backend_.require(backend_.runtime.queue_create(device.index(), 0, &handle_), "creating a queue", site);
}

Queue::~Queue() {
  const FLAG_Runtime& runtime = backend_.runtime;
  for (std::int64_t* word : spare_words_) runtime.release(handle_, word);
  runtime.queue_wait(handle_);
  staging_.reset();
  if (pinned_no_failure_) runtime.release_pinned(pinned_no_failure_);
  runtime.queue_destroy(handle_);
}

void Queue::copy(const FLAG_Copy_args& args, const Site& site) {
  const FLAG_Runtime& runtime = backend_.runtime;
  if (runtime.on_host || runtime.is_pinned(args.kind == FLAG_HOST_TO_DEVICE ? args.from : args.to)) {
    backend_.require(runtime.copy(handle_, &args), "copying", site);
    return;
  }
  if (!staging_) staging_ = std::make_unique<Staging>(backend_, handle_);
  staging_->copy(args, site);
}

void Queue::wait(const Site& site) {
  const SettleOnError guard;
  backend_.require(backend_.runtime.queue_wait(handle_), "waiting for the device", site);
  if (staging_) staging_->deliver_all();
}

void Queue::settle() noexcept {
  if (backend_.runtime.queue_wait(handle_) == FLAG_SUCCESS) {
    if (staging_) staging_->deliver_all();
  } else if (staging_) {
    staging_->drop_deliveries();
  }
}

SettleOnError::~SettleOnError() {
  if (std::uncaught_exceptions() == exceptions_ || !context.resources) return;
  for (const auto& queue : context.resources->queues) queue->settle();
}

std::int64_t* Queue::take_status_word(const Site& site) {
  const FLAG_Runtime& runtime = backend_.runtime;
  constexpr std::size_t bytes = sizeof no_failure;
  void* memory = nullptr;
  if (spare_words_.empty()) {
    backend_.require(runtime.allocate(handle_, bytes, &memory), "allocating a status word", site);
    spare_words_.push_back(static_cast<std::int64_t*>(memory));
  }
  std::int64_t* word = spare_words_.back();
  if (runtime.on_host) {
    *word = no_failure;
  } else {
    if (!pinned_no_failure_) {
      backend_.require(runtime.allocate_pinned(bytes, &memory), "allocating pinned memory", site);
      pinned_no_failure_ = new (memory) std::int64_t(no_failure);
    }
    copy({FLAG_HOST_TO_DEVICE, word, bytes, pinned_no_failure_, bytes, bytes, 1}, site);
  }
  spare_words_.pop_back();
  return word;
}

Resources& resources() {
  if (!context.resources) {
    // Matrices that are destroyed after this guard get new resources, which the process's end releases.
    struct Guard {
      ~Guard() { release_resources(); }
    };
    static thread_local const Guard guard;
    context.resources = new Resources;
  }
  return *context.resources;
}

void release_resources() {
  while (context.scopes > 0) abandon_scope();
  delete std::exchange(context.resources, nullptr);
}

Queue& add_queue(Device device, const Site& site) {
  return *resources().queues.emplace_back(std::make_unique<Queue>(device, site));
}

}  // namespace core

void* Device::stream() const { return core::queue_of(*this, {}).handle()->stream; }

void sync(Site site) {
  for (const auto& queue : core::resources().queues) queue->wait(site.in("sync"));
}

}  // namespace flag
