#include <flamegpu/tasks/gpu/timeline.hpp>

namespace flag::blocks {

Timeline::Timeline(std::span<const Device> devices, const Site& site) : backend_(*devices[0].backend()), site_(site) {
  std::map<int, core::Queue*> queues;
  for (const Device device : devices) queues[device.index()] = &core::queue_of(device, site);
  for (const auto& [index, queue] : queues) queue->wait(site);
  start_ = std::chrono::steady_clock::now();
  if (!backend_.runtime.timer_create) return;
  for (const auto& [index, queue] : queues) {
    Timer timer = record(*queue);
    queue->wait(site);
    origins_.try_emplace(index, std::move(timer), now());
  }
}

Timeline::Timer Timeline::record(const core::Queue& queue) const {
  const FLAG_Runtime& runtime = backend_.runtime;
  FLAG_Event* event = nullptr;
  backend_.require(runtime.timer_create(queue.handle(), &event), "creating a timer", site_);
  Timer timer(event, runtime.event_destroy);
  backend_.require(runtime.event_record(queue.handle(), event), "starting a timer", site_);
  return timer;
}

void Timeline::time(Task& task, const Lane& lane, const std::function<void()>& issue) {
  task.device = lane.device().index();
  task.worker = static_cast<int>(lane.role());
  if (origins_.empty()) {
    lane.queue().wait(site_);
    task.start = now();
    issue();
    lane.queue().wait(site_);
    task.end = now();
  } else {
    Timer start = record(lane.queue());
    issue();
    spans_.push_back({&task, std::move(start), record(lane.queue())});
  }
}

double Timeline::seconds_at(const Timer& timer, int device) const {
  const Origin& origin = origins_.at(device);
  double seconds = 0;
  backend_.require(backend_.runtime.event_wait(timer.get()), "waiting for a task", site_);
  backend_.require(backend_.runtime.seconds_between(origin.timer.get(), timer.get(), &seconds), "reading a timer",
                   site_);
  return origin.seconds + seconds;
}

void Timeline::conclude() {
  for (const auto& [task, start, end] : spans_) {
    task->start = seconds_at(start, task->device);
    task->end = seconds_at(end, task->device);
  }
}

}  // namespace flag::blocks
