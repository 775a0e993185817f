#include <flamegpu/tasks/gpu/steps.hpp>

#include <algorithm>

namespace flag::tasks {

Index Steps::start_of(Device device) {
  if (const auto known = starts_.find(device.index()); known != starts_.end()) return known->second;
  tracks_.push_back({&stream_of(device, StreamClass::own, site_)});
  steps_.push_back({tracks_.size() - 1, {}, {}});
  return starts_[device.index()] = static_cast<Index>(steps_.size() - 1);
}

Index Steps::add(Stream& stream, std::vector<Index> after, std::function<void()> work) {
  after.push_back(start_of(stream.device()));
  const std::size_t track = std::ranges::find(tracks_, &stream, &Track::stream) - tracks_.begin();
  if (track == tracks_.size()) tracks_.push_back({&stream});
  std::vector<Index>& awaited = tracks_[track].awaited;
  awaited.resize(tracks_.size());

  // A stream runs its steps in order, so waiting for its latest step is enough.
  std::ranges::sort(after, std::greater{});
  std::vector<Index> waits;
  for (const Index earlier : after) {
    Step& step = steps_[earlier];
    if (step.track == track || earlier < awaited[step.track]) continue;
    awaited[step.track] = earlier + 1;
    ++step.waiters;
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
    track.stream->wait_for(earlier.event, site_);
    if (--earlier.waiters == 0) tracks_[earlier.track].stream->recycle(std::exchange(earlier.event, nullptr));
  }
  if (step.work) step.work();
  if (step.waiters > 0) step.event = track.stream->record_event(site_);
}

// The thread's own queue on the first device waits for every stream, and its own queues on the others wait for that
// one.
void Steps::join() {
  for (Step& step : steps_) {
    if (step.event) tracks_[step.track].stream->recycle(std::exchange(step.event, nullptr));
  }
  const auto order = [&](Stream& earlier, Stream& later) {
    FLAG_Event* event = earlier.record_event(site_);
    earlier.recycle(event);
    later.wait_for(event, site_);
  };
  const core::FlushOnError guard;
  for (std::size_t i = 1; i < tracks_.size(); ++i) {
    if (tracks_[i].used) order(*tracks_[i].stream, *tracks_[0].stream);
  }
  for (std::size_t i = 1; i < tracks_.size(); ++i) {
    if (tracks_[i].stream->stream_class() == StreamClass::own) order(*tracks_[0].stream, *tracks_[i].stream);
  }
}

void Steps::run() {
  try {
    for (Step& step : steps_) issue(step);
  } catch (...) {
    try {
      join();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): join has flushed the queues, and the first error matters
    }
    throw;
  }
  join();
}

}  // namespace flag::tasks
