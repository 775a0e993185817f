// The tasks of a graph whose predecessors are done, most urgent first.
#pragma once

#include <flamegpu/tasks/graph.hpp>

#include <algorithm>

namespace flag::tasks {

class ReadyQueue {
 public:
  explicit ReadyQueue(const Graph& graph) : graph_(graph), waiting_(graph.tasks.size()) {
    heap_.reserve(graph.tasks.size());
    for (Index task = 0; task < graph.tasks.size(); ++task) {
      waiting_[task] = static_cast<Index>(graph.predecessors(task).size());
      if (waiting_[task] == 0) push(task);
    }
  }

  bool empty() const { return heap_.empty(); }

  Index take() {
    std::ranges::pop_heap(heap_);
    const Index task = ~heap_.back().second;
    heap_.pop_back();
    return task;
  }

  void done(Index task) {
    for (const Index later : graph_.successors(task)) {
      if (--waiting_[later] == 0) push(later);
    }
  }

 private:
  // The complement makes the earlier task win a tie.
  void push(Index task) {
    heap_.emplace_back(graph_.tasks[task].priority, ~task);
    std::ranges::push_heap(heap_);
  }

  const Graph& graph_;
  std::vector<Index> waiting_;
  std::vector<std::pair<double, Index>> heap_;
};

}  // namespace flag::tasks
