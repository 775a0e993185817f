#include <flamegpu/tasks/gpu/capture.hpp>

#include <flamegpu/api/replay.hpp>
#include <flamegpu/api/scope.hpp>
#include <flamegpu/dispatch/scope.hpp>
#include <flamegpu/tasks/graph.hpp>

namespace flag {
namespace tasks {
namespace {

Device capturable(Device device, const Site& site) {
  if (!device.backend()->runtime.capture_begin) {
    core::fail(FLAG_ERROR_BACKEND, site, "back end '{}' cannot capture calls; NVIDIA's and sim can",
               device.backend_name());
  }
  if (core::context.scope.depth > 0) {
    core::fail(FLAG_ERROR_STATE, site, "a capture cannot begin inside a scope, a call or another capture");
  }
  return device;
}

}  // namespace

// A graph cannot hold the opening of a queue, so all queues are opened first.
Capture::Capture(Device device, const Site& site)
    : device_(capturable(device, site)),
      outside_(stream_of(device, StreamClass::fetch, site).queue()),
      memory_(outside_) {
  streams_ = core::resources().streams;
  for (const StreamClass stream_class : compute_classes) {
    queues_.push_back(&stream_of(device, stream_class, site).queue());
    queues_.back()->return_status_word(queues_.back()->take_status_word(site));
  }
  // Nothing that was queued before may run after the first replay has begun.
  for (core::Queue* queue : queues_) queue->wait(site);
  const core::Backend& backend = *device.backend();
  backend.require(backend.runtime.capture_begin(queues_[0]->handle()), "beginning a capture", site);
  for (core::Queue* queue : queues_) queue->capture_with(&memory_);
  core::open_scope();
  observer_.emplace(*this);
}

bool Capture::OperandObserver::entering(const Call& call, int depth) {
  const Site site = core::site_of(call);
  for_each_access(call, [&](const View& A, Access) {
    const core::Storage& storage = core::checked_storage(A);
    if (storage.type == Type::constant) return;
    if (storage.tiles || !capture_.queues_[0]->serves(storage.device)) {
      core::fail(FLAG_ERROR_DEVICE, site, "an operand ({}) is {}, and the capture is on {}", core::shape_of(A),
                 storage.tiles ? "spread" : "on " + core::label(storage.device), core::label(capture_.device_));
    }
    capture_.operands_.insert_or_assign(A.object().slot, Operand{core::base_of(A), storage.data});
  });
  // A call that has an observer does not use its default tiling, so the tiled scope is opened here.
  if (depth > 0 || core::context.scope.tasks || !call.operation->default_blocks || !call.plan.is_default()) return true;
  const std::optional<Blocks> blocks = call.operation->default_blocks(call);
  if (!blocks) return true;
  Scope scope(*blocks, site);
  submit(call);
  scope.end(site);
  return false;
}

FLAG_Error Capture::stop() noexcept {
  while (core::context.scope.depth > 1) core::abandon_scope();
  observer_.reset();
  slots_ = core::status_slots().release();
  core::abandon_scope();
  for (core::Queue* queue : queues_) {
    queue->capture_with(nullptr);
    std::ranges::copy(queue->give_up_swaps(), std::back_inserter(swaps_words_));
  }
  const FLAG_Error code = device_.backend()->runtime.capture_end(queues_[0]->handle(), &graph_);
  outside_.flush();
  owned_ = memory_.take_released();
  for (const core::StatusSlot& status : slots_) {
    if (status.word) owned_.push_back(status.word);
  }
  owned_.insert(owned_.end(), swaps_words_.begin(), swaps_words_.end());
  return code;
}

void Capture::end(const Site& site) {
  const int open = core::context.scope.depth - 1;
  core::launch_steps();
  device_.backend()->require(stop(), "ending a capture", site);
  if (open != 0) core::fail(FLAG_ERROR_STATE, site, "the scopes inside the capture do not begin and end in pairs");
  // The graph owns the memory of matrices that were freed during the capture, so they need no check.
  std::erase_if(operands_, [](const auto& entry) { return !core::find_storage(entry.second.whole); });
}

Capture::~Capture() {
  if (observer_) stop();
  if (graph_) device_.backend()->runtime.graph_destroy(graph_);
  try {
    for (void* memory : owned_) core::queue_of(device_, {}).release(memory);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a device that gives no queue cannot take memory back
  }
}

Dim Capture::replay(const Site& site) const {
  if (streams_.expired() || streams_.lock() != core::resources().streams) {
    core::fail(FLAG_ERROR_STATE, site, "these calls were captured by another thread, or before FLAG_Finalize");
  }
  for (const auto& [slot, operand] : operands_) {
    if (core::storage_of(operand.whole, "a captured matrix", site).data != operand.data) {
      core::fail(FLAG_ERROR_OBJECT, site, "a captured matrix ({}) no longer has the buffer that it had",
                 core::shape_of(operand.whole));
    }
  }
  core::drain_tasks();
  core::Queue& queue = core::queue_of(device_, site);
  queue.require_uncaptured(site);
  Scope scope;
  const core::Backend& backend = *device_.backend();
  backend.require(backend.runtime.graph_launch(queue.handle(), graph_), "replaying a capture", site);
  // The next replay resets the graph's own words, perhaps before an outer scope has read them.
  for (core::StatusSlot status : slots_) {
    status.queue = &queue;
    status.word = queue.take_status_word(site, status.word);
    core::status_slots().adopt(status);
  }
  for (const std::int64_t* word : swaps_words_) queue.adopt_swap_status(word, site);
  return scope.end(site);
}

}  // namespace tasks

struct Replay::Captured : tasks::Capture {
  using Capture::Capture;
};

Replay::Replay(Device device, const std::function<void()>& calls, Site site)
    : capture_(std::make_unique<Captured>(device, site.in("Replay"))) {
  calls();
  capture_->end(site.in("Replay"));
}

Replay::Replay(Replay&& other) noexcept = default;
Replay& Replay::operator=(Replay&& other) noexcept = default;
Replay::~Replay() = default;

Dim Replay::operator()(Site site) const {
  site = site.in("Replay");
  if (!capture_) core::fail(FLAG_ERROR_STATE, site, "this Replay has been moved from");
  return capture_->replay(site);
}

}  // namespace flag
