// Work for several streams, planned in full before any is issued, so that only the events that are needed get recorded.
#pragma once

#include <flamegpu/tasks/gpu/streams.hpp>
#include <flamegpu/tasks/graph.hpp>

#include <functional>
#include <map>

namespace flag::tasks {

class Steps {
 public:
  explicit Steps(const Site& site) : site_(site) {}

  const Site& site() const { return site_; }

  // A step that stands for all the earlier work of the thread's own queue on the device.
  Index start_of(Device device);
  // Adds a step that waits for those in `after`, for the stream's earlier steps, and for start_of its device. `work`
  // must use the stream's queue.
  Index add(Stream& stream, std::vector<Index> after, std::function<void()> work);

  // Issues the steps, and does not wait for them. Even after an error, later work on each device's own queue waits for
  // all the steps that were issued.
  void run();

 private:
  struct Track {
    Stream* stream;
    std::vector<Index> awaited{};  // for each other track, one more than the latest step that this has waited for
    bool used = false;
  };
  struct Step {
    std::size_t track;
    std::vector<Index> waits;
    std::function<void()> work;
    int waiters = 0;
    FLAG_Event* event = nullptr;
  };

  std::size_t track_of(const Stream& stream) const;
  void issue(Step& step);
  void join();

  Site site_;
  std::vector<Track> tracks_;
  std::vector<Step> steps_;
  std::map<int, Index> starts_;  // by device
};

}  // namespace flag::tasks
