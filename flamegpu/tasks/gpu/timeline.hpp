// Measures when each task of a window runs, by the clock of its GPU.
#pragma once

#include <flamegpu/device/timer.hpp>
#include <flamegpu/tasks/gpu/streams.hpp>
#include <flamegpu/tasks/graph.hpp>

#include <functional>
#include <map>

namespace flag::tasks {

class Timeline {
 public:
  // Waits for the devices, and relates the clock of each to the host's.
  Timeline(std::span<const Device> devices, const Site& site) : site_(site) {
    std::map<int, core::Queue*> queues;
    for (const Device device : devices) queues[device.index()] = &core::queue_of(device, site);
    for (const auto& [index, queue] : queues) queue->wait(site);
    const double start = core::seconds_now();
    for (const auto& [index, queue] : queues) {
      core::Timer timer = mark(*queue);
      queue->wait(site);
      origins_.emplace(index, Origin{std::move(timer), core::seconds_now() - start});
    }
  }

  // Issues the task between two timers. On a back end without timers the host waits, so that tasks never overlap.
  void time(Task& task, const Stream& stream, const std::function<void()>& issue) {
    task.device = stream.device().index();
    task.worker = static_cast<int>(stream.stream_class());
    core::Timer start = mark(stream.queue());
    issue();
    spans_.push_back({&task, std::move(start), mark(stream.queue())});
  }

  // Waits for the tasks, and fills in their times.
  void finish() const {
    for (const auto& [task, start, end] : spans_) {
      const Origin& origin = origins_.at(task->device);
      task->start = origin.seconds + start.seconds_since(origin.timer);
      task->end = origin.seconds + end.seconds_since(origin.timer);
    }
  }

 private:
  struct Origin {
    core::Timer timer;
    double seconds;  // the same moment on the host's clock, from the start of the window
  };
  struct Span {
    Task* task;
    core::Timer start, end;
  };

  core::Timer mark(core::Queue& queue) const {
    core::Timer timer(queue, site_);
    timer.record();
    return timer;
  }

  Site site_;
  std::map<int, Origin> origins_;
  std::vector<Span> spans_;
};

}  // namespace flag::tasks
