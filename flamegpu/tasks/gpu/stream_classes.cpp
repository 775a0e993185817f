#include <flamegpu/tasks/gpu/stream_classes.hpp>

#include <flamegpu/tasks/split.hpp>

#include <map>

namespace flag::blocks {
namespace {

bool is_panel(const Task& task) { return !is_update(*task.call.operation); }

constexpr Index never = UINT32_MAX;

// For each task, the panels that come between it and the first that is it or waits for it; `never` if none does.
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

bool is_narrow(const Task& task, Dim tile) {
  const View& output = task.call.operands[task.call.operation->output()];
  return std::min(output.length(), output.width()) <= tile;
}

// What a lane has been given. Times are sums of work, as if lanes did not slow each other down.
struct Load {
  Index tasks_end = 0;  // one more than its last task
  double free_at = 0;
};
using Loads = std::array<Load, computing_roles.size()>;

Load& load_of(Loads& loads, Role role) { return loads.at(static_cast<std::size_t>(role)); }

// The lane of ordinary priority that could start first. Of equals it is the busiest, which leaves the others free.
Role soonest(Loads& loads, double ready_at, bool may_go_aside) {
  const auto lanes = std::span(computing_roles).first(static_cast<std::size_t>(Role::aside) + (may_go_aside ? 1 : 0));
  return std::ranges::min(lanes, {}, [&](Role role) {
    const double free_at = load_of(loads, role).free_at;
    return std::pair(std::max(ready_at, free_at), -free_at);
  });
}

}  // namespace

std::vector<Role> roles_of(const Graph& graph, std::span<const Device> devices, Dim tile) {
  // A lone task needs no events.
  if (graph.tasks.size() == 1) return {Role::own};
  const std::vector<Index> spare = panels_to_spare(graph);
  std::map<int, Loads> by_device;
  Index latest_panel = 0;
  std::vector<double> done_at(graph.tasks.size());
  std::vector<Role> roles(graph.tasks.size(), Role::ahead);
  for (Index index = 0; index < graph.tasks.size(); ++index) {
    const Task& task = graph.tasks[index];
    Loads& loads = by_device[devices[index].index()];
    double ready_at = 0;
    for (const Index earlier : graph.predecessors(index)) ready_at = std::max(ready_at, done_at[earlier]);

    Role& role = roles[index];
    if (is_panel(task)) {
      role = Role::panel;
      latest_panel = index;
    } else if (spare[index] == 0) {
      // Joining a lane whose last task it must wait for anyway holds nothing up.
      const Index end = load_of(loads, Role::panel).tasks_end;
      if (end <= latest_panel || std::ranges::count(graph.predecessors(index), end - 1) > 0) role = Role::panel;
    } else if (spare[index] > 1 || !is_narrow(task, tile)) {
      role = soonest(loads, ready_at, spare[index] == never);
    }
    // A bordered loop's updates are all urgent, and those that do not wait for the latest panel can run side by side.
    if (role == Role::ahead && ready_at < done_at[latest_panel]) {
      const Role other = soonest(loads, ready_at, false);
      if (std::max(ready_at, load_of(loads, other).free_at) < load_of(loads, role).free_at) role = other;
    }
    Load& load = load_of(loads, role);
    done_at[index] = std::max(ready_at, load.free_at) + task.work();
    load = {index + 1, done_at[index]};
  }
  return roles;
}

std::vector<Role> random_roles(const Graph& graph) {
  std::vector<Role> roles;
  roles.reserve(graph.tasks.size());
  for (const Task& task : graph.tasks) {
    roles.push_back(computing_roles.at(std::hash<double>()(task.priority) % computing_roles.size()));
  }
  return roles;
}

}  // namespace flag::blocks
