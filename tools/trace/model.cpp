#include "tools/trace/model.hpp"

#include <map>
#include <numeric>
#include <queue>

namespace flag::tools::loops {
namespace {

using Tasks = std::vector<std::size_t>;

struct Chains {
  std::map<std::size_t, Tasks> windows;
  std::vector<Tasks> successors;
  std::vector<Duration> lengths;  // of the longest that starts with each task

  explicit Chains(const TaskGraph& graph) : successors(graph.tasks.size()), lengths(graph.tasks.size()) {
    for (std::size_t task = 0; task < graph.tasks.size(); ++task) windows[graph.tasks[task].window].push_back(task);
    for (std::size_t task = graph.tasks.size(); task-- > 0;) {
      lengths[task] += graph.costs[task];
      for (const std::size_t earlier : graph.tasks[task].after) {
        successors[earlier].push_back(task);
        lengths[earlier] = std::max(lengths[earlier], lengths[task]);
      }
    }
  }
};

// Gives the task with the least time first, and of equals the earliest.
using TimedTask = std::pair<Duration, std::size_t>;
using Queue = std::priority_queue<TimedTask, std::vector<TimedTask>, std::greater<>>;

Duration duration_of(const TaskRecord& task) {
  return std::chrono::round<Duration>(std::chrono::duration<double>(task.end - task.start));
}

struct Run {
  std::vector<TaskRecord> tasks{};
  Duration time = Duration::max();
};

Run timed_run(const Call& original, const Call& call, Blocks blocks, std::size_t expected_tasks) {
  for (std::size_t k = 0; k < call.operation->parameters.size(); ++k) {
    transfer(general(original.operands[k]), general(call.operands[k]));
  }
  sync();
  Run run;
  run.tasks.reserve(expected_tasks);
  blocks.record = &run.tasks;
  const auto start = std::chrono::steady_clock::now();
  Scope scope(blocks);
  submit(call);
  scope.end();
  sync();
  run.time = std::chrono::steady_clock::now() - start;
  return run;
}

}  // namespace

Duration TaskGraph::work() const { return std::accumulate(costs.begin(), costs.end(), Duration{}); }

Duration TaskGraph::cost_of(std::span<const std::size_t> chain) const {
  return std::accumulate(chain.begin(), chain.end(), Duration{},
                         [&](Duration sum, std::size_t task) { return sum + costs[task]; });
}

Tasks TaskGraph::critical_path() const {
  const Chains chains(*this);
  Tasks path;
  for (const auto& [number, window] : chains.windows) {
    for (const Tasks* next = &window; !next->empty(); next = &chains.successors[path.back()]) {
      path.push_back(*std::ranges::max_element(*next, {}, [&](std::size_t task) { return chains.lengths[task]; }));
    }
  }
  return path;
}

Duration TaskGraph::predict(int workers) const {
  const Chains chains(*this);
  std::vector<std::size_t> waiting(tasks.size());
  Duration now = serial;
  Queue ready, running;
  for (const auto& [number, window] : chains.windows) {
    for (const std::size_t task : window) {
      waiting[task] = tasks[task].after.size();
      if (waiting[task] == 0) ready.emplace(-chains.lengths[task], task);
    }
    while (!ready.empty() || !running.empty()) {
      for (; !ready.empty() && std::cmp_less(running.size(), workers); ready.pop()) {
        running.emplace(now + costs[ready.top().second], ready.top().second);
      }
      const auto [time, done] = running.top();
      running.pop();
      now = time;
      for (const std::size_t task : chains.successors[done]) {
        if (--waiting[task] == 0) ready.emplace(-chains.lengths[task], task);
      }
    }
  }
  return now;
}

Profile profile_of(const Call& call, const Device& device, const Blocks& blocks, int rounds) {
  const DefaultDevice for_workspaces(device);
  const Sample operands(call, device);
  const Call& copy = operands.call();
  // The number of GPUs decides where calls are cut, so it stays, with one stream on each.
  Blocks alone = blocks;
  alone.threads = 1;
  TaskGraph graph{.serial = Duration::max()};
  Run fastest;
  for (int round = 0; round < rounds; ++round) {
    const Run single = timed_run(call, copy, alone, graph.costs.size());
    Run shared = timed_run(call, copy, blocks, single.tasks.size());
    if (round == 0) graph.costs.assign(single.tasks.size(), Duration::max());
    if (single.tasks.size() != graph.costs.size() || shared.tasks.size() != graph.costs.size()) {
      reject("{} makes other calls from one run to the next, so it has no one graph", call.plan.text());
    }
    Duration outside = single.time;
    for (std::size_t task = 0; task < graph.costs.size(); ++task) {
      outside -= duration_of(single.tasks[task]);
      graph.costs[task] = std::min(graph.costs[task], duration_of(single.tasks[task]));
    }
    graph.serial = std::clamp(outside, Duration{}, graph.serial);
    if (shared.time < fastest.time) fastest = std::move(shared);
  }
  graph.tasks = std::move(fastest.tasks);
  const DefaultDevice on_cpu;
  const double residual = call.operation->residual(call, device.on_host() ? copy : Sample(copy).call());
  return {std::move(graph), fastest.time, residual, {copy}};
}

}  // namespace flag::tools::loops
