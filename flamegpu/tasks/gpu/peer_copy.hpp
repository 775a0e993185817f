// Copies from one GPU to another: direct where there is peer access, and through pinned memory where there is none.
#pragma once

#include <flamegpu/tasks/gpu/steps.hpp>

#include <map>

namespace flag::blocks {

// A place in a plain view, which need not have its memory before the copy is issued.
struct Corner {
  Device device;
  const View* matrix;
  Dim row, col;

  std::byte* address() const;
};

class Crossings {
 public:
  explicit Crossings(Steps& steps) : steps_(steps) {}

  // Plans the copy of m x n elements on the lanes with that role, and gives its last step.
  Index add(Role role, const Corner& from, const Corner& to, Dim m, Dim n, std::size_t element_bytes,
            std::vector<Index> after);

 private:
  Steps& steps_;
  std::map<const Lane*, std::vector<Index>> relayed_;  // the steps that have emptied the lane's relays, in turn
};

}  // namespace flag::blocks
