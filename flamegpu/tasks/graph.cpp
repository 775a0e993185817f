#include <flamegpu/tasks/graph.hpp>

#include <numeric>
#include <random>

namespace flag::tasks {

double Task::work() const {
  // Moving an element takes about as long as this many flops.
  constexpr double per_element = 32;
  return flops + per_element * static_cast<double>(output().length() * output().width());
}

void Graph::wait_for(Index earlier) {
  const auto newest = static_cast<Index>(tasks.size() - 1);
  if (earlier != none && earlier != newest && std::exchange(latest_successor_[earlier], newest) != newest) {
    before_.items.push_back(earlier);
  }
}

void Graph::touch(Users& users, Access access) {
  const auto newest = static_cast<Index>(tasks.size() - 1);
  wait_for(users.writer);
  if (access == Access::read) {
    readers_.push_back({newest, users.readers});
    users.readers = static_cast<Index>(readers_.size() - 1);
  } else {
    for (Index at = users.readers; at != none; at = readers_[at].next) wait_for(readers_[at].task);
    users = {.writer = newest};
  }
}

void Graph::add(const Call& call, Dim tile) {
  tasks.emplace_back(call, call.operation->flops ? call.operation->flops(call) : 0);
  latest_successor_.push_back(none);
  for_each_access(call, [&](const View& A, Access access) {
    const TileRange range = tiles_of(A, tile);
    touches_ += range.count();
    if (range.count() >= max_touches) {
      // There are too many tiles to track. The task waits for all earlier ones, and the window now counts as full.
      for (Index earlier = 0; earlier < tasks.size(); ++earlier) wait_for(earlier);
      return;
    }
    for (Dim j = range.first_col; j < range.end_col; ++j) {
      for (Dim i = range.first_row; i < range.end_row;) {
        auto& run = users_[{A.object().slot, i / Run::length, j}];
        const Dim end = std::min(range.end_row, (i / Run::length + 1) * Run::length);
        for (; i < end; ++i) touch(run[i % Run::length], access);
      }
    }
  });
  before_.starts.push_back(static_cast<Index>(before_.items.size()));
}

void Graph::close(std::uint64_t shuffle) {
  after_.starts.assign(tasks.size() + 1, 0);
  after_.items.resize(before_.items.size());
  for (const Index earlier : before_.items) ++after_.starts[earlier];
  std::partial_sum(after_.starts.begin(), after_.starts.end(), after_.starts.begin());

  for (auto index = static_cast<Index>(tasks.size()); index-- > 0;) {
    Task& task = tasks[index];
    task.priority += task.work();
    for (const Index earlier : predecessors(index)) {
      tasks[earlier].priority = std::max(tasks[earlier].priority, task.priority);
      after_.items[--after_.starts[earlier]] = index;
    }
  }
  if (shuffle == 0) return;
  std::mt19937_64 random(shuffle);
  for (Task& task : tasks) task.priority = static_cast<double>(random());
}

void Graph::clear() {
  tasks.clear();
  before_.starts.resize(1);
  before_.items.clear();
  users_.clear();
  readers_.clear();
  latest_successor_.clear();
  touches_ = 0;
}

}  // namespace flag::tasks
