// Work for several streams, planned in full before any is issued, so that only the events that are needed get recorded.
#pragma once

#include <flamegpu/memory/proxy_call.hpp>
#include <flamegpu/tasks/gpu/streams.hpp>
#include <flamegpu/tasks/graph.hpp>

#include <functional>
#include <map>

namespace flag::tasks {

// An element of an untransposed view. The view need not have its memory until the copy is issued.
struct Position {
  Device device;
  const View* matrix;
  Dim row, col;

  std::byte* address() const;
};

class Steps {
 public:
  explicit Steps(const Site& site) : site_(site) {}

  const Site& site() const { return site_; }

  // A step that stands for all the earlier work of the thread's own queue on the device.
  Index start_of(Device device);
  // Adds a step that waits for those in `after`, for the stream's earlier steps, and for start_of its device. `work`
  // must use the stream's queue.
  Index add(Stream& stream, std::vector<Index> after, std::function<void()> work);
  // Adds the steps that copy m x n elements between GPUs on streams of that class, and returns the last. The copy is
  // direct where there is peer access, and passes through pinned memory where there is none.
  Index add_copy(StreamClass stream_class, const Position& from, const Position& to, Dim m, Dim n,
                 std::size_t element_bytes, std::vector<Index> after);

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

  void issue(Step& step);
  void join();

  Site site_;
  std::vector<Track> tracks_;
  std::vector<Step> steps_;
  std::map<int, Index> starts_;                          // by device
  std::map<const Stream*, std::vector<Index>> emptied_;  // for each source, the steps that empty its bounce buffers
};

// The stream class for each task, if the tasks are issued in program order on the given devices.
std::vector<StreamClass> stream_classes_of(const Graph& graph, std::span<const Device> devices, Dim tile);

// Gives a task's call on proxy views of its operands' replicas. It may be called only while the task is being issued.
using MakeProxy = std::function<core::ProxyCall()>;
// Adds the step of a task, which also waits for the steps in `after`, and returns it.
using AddTask = std::function<Index(Index task, std::vector<Index> after, MakeProxy make_proxy)>;

// Adds every task in program order, with the copies that bring its tiles to its device and the results back to their
// storage. Then it runs the steps.
void run_with_transfers(const Graph& graph, std::span<const Device> devices, Dim tile, Steps& steps,
                        const AddTask& add_task);

}  // namespace flag::tasks
