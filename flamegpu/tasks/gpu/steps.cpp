#include <flamegpu/tasks/gpu/steps.hpp>

#include <algorithm>

namespace flag::blocks {

std::size_t Steps::track_of(const Lane& lane) const {
  return std::ranges::find(tracks_, &lane, &Track::lane) - tracks_.begin();
}

Index Steps::start_of(Device device) {
  for (const auto& [index, step] : starts_) {
    if (index == device.index()) return step;
  }
  tracks_.push_back({&lane_of(device, Role::own, site_)});
  steps_.push_back({tracks_.size() - 1, {}, {}});
  return starts_.emplace_back(device.index(), static_cast<Index>(steps_.size() - 1)).second;
}

Index Steps::add(Lane& lane, std::vector<Index> after, std::function<void()> work) {
  after.push_back(start_of(lane.device()));
  const std::size_t track = track_of(lane);
  if (track == tracks_.size()) tracks_.push_back({&lane});
  std::vector<Index>& followed = tracks_[track].followed;
  followed.resize(tracks_.size());

  // A lane keeps its order, so following its latest step is enough.
  std::ranges::sort(after, std::greater{});
  std::vector<Index> waits;
  for (const Index earlier : after) {
    Step& step = steps_[earlier];
    if (step.track == track || earlier < followed[step.track]) continue;
    followed[step.track] = earlier + 1;
    ++step.followers;
    waits.push_back(earlier);
  }
  steps_.push_back({track, std::move(waits), std::move(work)});
  return static_cast<Index>(steps_.size() - 1);
}

void Steps::issue(Step& step) {
  Track& track = tracks_[step.track];
  track.used = true;
  for (const Index index : step.waits) {
    Step& earlier = steps_[index];
    track.lane->follow(earlier.event, site_);
    if (--earlier.followers == 0) tracks_[earlier.track].lane->give_back(std::exchange(earlier.event, nullptr));
  }
  if (step.work) step.work();
  if (step.followers > 0) step.event = track.lane->mark(site_);
}

// The first own queue follows every lane, and the others follow it.
void Steps::join() {
  for (Step& step : steps_) {
    if (step.event) tracks_[step.track].lane->give_back(std::exchange(step.event, nullptr));
  }
  const auto order = [&](Lane& earlier, Lane& later) {
    FLAG_Event* event = earlier.mark(site_);
    earlier.give_back(event);
    later.follow(event, site_);
  };
  const core::FlushOnError guard;
  for (std::size_t i = 1; i < tracks_.size(); ++i) {
    if (tracks_[i].used) order(*tracks_[i].lane, *tracks_[0].lane);
  }
  for (std::size_t i = 1; i < tracks_.size(); ++i) {
    if (tracks_[i].lane->role() == Role::own) order(*tracks_[0].lane, *tracks_[i].lane);
  }
}

void Steps::run() {
  try {
    for (Step& step : steps_) issue(step);
  } catch (...) {
    const std::exception_ptr first = std::current_exception();
    try {
      join();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it has waited instead, and the first error is the cause
    }
    std::rethrow_exception(first);
  }
  join();
}

}  // namespace flag::blocks
