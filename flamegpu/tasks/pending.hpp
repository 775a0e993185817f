// A tiled scope's tasks: a bounded window of the graph, and the executor that runs it.
#pragma once

#include <flamegpu/tasks/executor.hpp>

#include <exception>
#include <map>
#include <set>

namespace flag::blocks {

class Pending final : public core::Tasks {
 public:
  Pending(Blocks options, int depth, const Site& site);

  int depth() const override { return depth_; }
  bool admit(const Call& call) override;
  Dim tile() const override { return executor_->tile(); }
  Split split(const Call& call, bool look_ahead) const override;
  void add(const Call& call) override;
  void flush() noexcept override;
  void drain() override;
  bool retire(const FLAG_Obj& owner) override;

 private:
  bool meet(const View& A);
  void run_window();
  void record();
  void attempt(const auto& step) noexcept;

  Blocks options_;
  int depth_;
  Site site_;
  std::unique_ptr<Executor> executor_;
  Graph graph_;
  std::exception_ptr failure_;

  // The storages that have been met since the last drain, and their memory from its start to its end.
  std::set<std::uint32_t> slots_;
  std::map<std::pair<const core::Backend*, std::uintptr_t>, std::uintptr_t> memory_;
  std::vector<FLAG_Obj> retired_;
  double retired_bytes_ = 0;
};

}  // namespace flag::blocks
