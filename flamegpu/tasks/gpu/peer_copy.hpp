// Copies from one GPU to another: direct where there is peer access, and through pinned memory where there is none.
#pragma once

#include <flamegpu/tasks/gpu/steps.hpp>

#include <map>

namespace flag::tasks {

// An element of an untransposed view. The view need not have its memory until the copy is issued.
struct Position {
  Device device;
  const View* matrix;
  Dim row, col;

  std::byte* address() const;
};

class PeerCopies {
 public:
  explicit PeerCopies(Steps& steps) : steps_(steps) {}

  // Plans the copy of m x n elements on streams of that class, and returns its last step.
  Index add(StreamClass stream_class, const Position& from, const Position& to, Dim m, Dim n, std::size_t element_bytes,
            std::vector<Index> after);

 private:
  Steps& steps_;
  std::map<const Stream*, std::vector<Index>> emptied_;  // for each source, the steps that empty its bounce buffers
};

}  // namespace flag::tasks
