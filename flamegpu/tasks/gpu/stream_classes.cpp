// Assigns each task to a stream. The sooner a factorization needs a task, the more urgent its stream.
#include <flamegpu/tasks/executor.hpp>
#include <flamegpu/tasks/gpu/steps.hpp>

#include <map>

namespace flag::tasks {
namespace {

bool is_panel(const Task& task) { return task.panel || !is_update(*task.call.operation); }

constexpr Index never = UINT32_MAX;

// For each task, the number of panel tasks that are issued between it and the first panel task that needs it. A panel
// task needs itself. The result is `never` if no panel needs the task.
std::vector<Index> panels_to_spare(const Graph& graph) {
  std::vector<Index> spare(graph.tasks.size()), needed_by(graph.tasks.size(), never);
  auto panels_before = static_cast<Index>(std::ranges::count_if(graph.tasks, is_panel));
  for (auto task = static_cast<Index>(graph.tasks.size()); task-- > 0;) {
    if (is_panel(graph.tasks[task])) needed_by[task] = --panels_before;
    for (const Index later : graph.successors(task)) needed_by[task] = std::min(needed_by[task], needed_by[later]);
    spare[task] = needed_by[task] == never ? never : needed_by[task] - panels_before;
  }
  return spare;
}

bool is_narrow(const Task& task, Dim tile) { return std::min(task.output().length(), task.output().width()) <= tile; }

// The work assigned to a stream. Times are sums of work, as if streams did not slow each other down.
struct Load {
  Index tasks_end = 0;  // one more than its last task
  double free_at = 0;
};
using Loads = std::array<Load, compute_classes.size()>;

Load& load_of(Loads& loads, StreamClass stream_class) { return loads.at(static_cast<std::size_t>(stream_class)); }

// The stream of ordinary priority that could start a task first. A tie goes to the busiest, which leaves the others
// free.
StreamClass soonest(Loads& loads, double ready_at, bool is_independent) {
  const auto streams =
      std::span(compute_classes).first(static_cast<std::size_t>(StreamClass::independent) + (is_independent ? 1 : 0));
  return std::ranges::min(streams, {}, [&](StreamClass stream_class) {
    const double free_at = load_of(loads, stream_class).free_at;
    return std::pair(std::max(ready_at, free_at), -free_at);
  });
}

}  // namespace

std::vector<StreamClass> stream_classes_of(const Graph& graph, std::span<const Device> devices, Dim tile) {
  // A lone task needs no events.
  if (graph.tasks.size() == 1) return {StreamClass::own};
  const std::vector<Index> spare = panels_to_spare(graph);
  std::map<int, Loads> by_device;
  Index latest_panel = 0;
  std::vector<double> done_at(graph.tasks.size());
  std::vector<StreamClass> classes(graph.tasks.size(), StreamClass::look_ahead);
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    const Task& task = graph.tasks[index];
    Loads& loads = by_device[devices[index].index()];
    double ready_at = 0;
    for (const Index earlier : graph.predecessors(index)) ready_at = std::max(ready_at, done_at[earlier]);

    StreamClass& stream_class = classes[index];
    if (is_panel(task)) {
      stream_class = StreamClass::panel;
      latest_panel = index;
    } else if (spare[index] == 0) {
      // If the task must wait for the panel stream's last task anyway, putting it on that stream delays nothing.
      const Index end = load_of(loads, StreamClass::panel).tasks_end;
      if (end <= latest_panel || std::ranges::count(graph.predecessors(index), end - 1) > 0)
        stream_class = StreamClass::panel;
    } else if (spare[index] > 1 || !is_narrow(task, tile)) {
      stream_class = soonest(loads, ready_at, spare[index] == never);
    }
    // A bordered loop's updates are all urgent, and those that do not wait for the latest panel can run side by side.
    if (stream_class == StreamClass::look_ahead && ready_at < done_at[latest_panel]) {
      const StreamClass other = soonest(loads, ready_at, false);
      if (std::max(ready_at, load_of(loads, other).free_at) < load_of(loads, stream_class).free_at)
        stream_class = other;
    }
    Load& load = load_of(loads, stream_class);
    done_at[index] = std::max(ready_at, load.free_at) + task.work();
    load = {index + 1, done_at[index]};
  }
  return classes;
}

}  // namespace flag::tasks
