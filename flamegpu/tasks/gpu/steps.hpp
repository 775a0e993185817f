// Work for several lanes, planned in full before any is issued, so that only the events that are needed get recorded.
#pragma once

#include <flamegpu/tasks/gpu/streams.hpp>
#include <flamegpu/tasks/graph.hpp>

#include <functional>

namespace flag::blocks {

class Steps {
 public:
  explicit Steps(const Site& site) : site_(site) {}

  const Site& site() const { return site_; }

  // A step that stands for all that the thread's own queue on the device has been given before.
  Index start_of(Device device);
  // It follows the steps in `after`, the lane's earlier ones, and the start of the lane's device. The work must go
  // to the lane's queue.
  Index add(Lane& lane, std::vector<Index> after, std::function<void()> work);

  // Issues the steps, with no wait. Afterwards each device's own queue follows all that were issued, even on an error.
  void run();

 private:
  struct Track {
    Lane* lane;
    std::vector<Index> followed{};  // for each other track, one more than the latest step that this has waited for
    bool used = false;
  };
  struct Step {
    std::size_t track;
    std::vector<Index> waits;
    std::function<void()> work;
    int followers = 0;
    FLAG_Event* event = nullptr;
  };

  std::size_t track_of(const Lane& lane) const;
  void issue(Step& step);
  void join();

  Site site_;
  std::vector<Track> tracks_;
  std::vector<Step> steps_;
  std::vector<std::pair<int, Index>> starts_;
};

}  // namespace flag::blocks
