// The memory that a race runs in. All entrants on the host share one arena, and so do all on one GPU.
#pragma once

#include <deque>

#include "tools/compare/problem.hpp"

namespace flag::compare {

// How many sets of operands a batch of calls may take. Each call of a batch needs an output of its own.
std::size_t sets_for_batches(const Problem& problem, const Device& device);

class Arena {
 public:
  using Operands = std::vector<View>;

  // `device` is the cpu or a GPU. The first operand starts `offset` rows and columns into a larger matrix.
  Arena(const Problem& problem, Device device, Dim offset, std::size_t sets = 1);

  const Device& device() const { return device_; }
  Dim offset() const { return offset_; }

  // The sets of operands, for `user`, a device with the same memory. They share what is only read.
  std::vector<Operands> operands_for(const Device& user);

  // Gives the outputs of the first sets their inputs again, and waits.
  void restore(std::size_t sets = 1) const;
  std::size_t sets() const { return sets_.size(); }
  // Of the first set.
  double residual() const;

  // Before the first of the two below. Pinning a large matrix takes far longer than racing on it.
  void prepare_transfers();
  // On a GPU, these start transfers from and to pinned memory: of all that is read, and of all that is written.
  void upload() const;
  void download() const;

 private:
  bool is_written(std::size_t operand) const { return setting_.operation->parameters[operand].access != Access::read; }
  void* pin(const View& A);

  Case setting_;
  Device device_;
  Dim offset_;
  std::deque<Matrix> storage_;
  Operands inputs_;
  std::vector<Operands> sets_;
  std::deque<PinnedBuffer> pinned_;
  std::vector<void*> sources_, destinations_;
};

}  // namespace flag::compare
