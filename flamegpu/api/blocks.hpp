// Algorithms by blocks: in a Scope that is given Blocks, calls become tile tasks that run in dependence order.
#pragma once

#include <flamegpu/api/view.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace flag {

// A task that has run.
struct TaskRecord {
  std::string operation;
  View output;  // its storage may be gone
  double flops = 0;
  std::vector<std::size_t> after{};  // the earlier records that it had to wait for
  std::size_t window = 0;            // it also waited for every task of a lower window
  int device = 0;                    // the GPU or the rank
  int worker = 0;                    // the thread or the stream
  double start = 0, end = 0;         // in seconds from the start of its window
};

// How a tiled scope splits calls into tasks and runs them.
struct Blocks {
  Dim tile = 0;                // the order of the tiles; 0 takes the back end's default
  int threads = 0;             // on the host, where 0 takes threads(); on a GPU, 1 keeps tasks on one stream
  std::vector<int> devices{};  // GPUs of the operands' back end that share the work; none means the operands' own
  Dim merge = 0;               // an update runs on groups of this many tiles a side; 0 leaves that to the executor
  std::uint64_t shuffle = 0;   // unless 0, the seed of a random order among the tasks that are ready
  std::vector<TaskRecord>* record = nullptr;  // gets each task appended, and so grows without bound
  Dim uncut = 0;                              // a factorization of at most this order is a single task
};

}  // namespace flag
