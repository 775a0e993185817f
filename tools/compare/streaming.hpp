// The model of an operation that the memory limits: the time to read as many bytes, and do nothing else.
#pragma once

#include "tools/compare/batch.hpp"
#include "tools/compare/problem.hpp"

namespace flag::compare {

class Stream {
 public:
  Stream(const Device& device, double bytes);

  Device device() const { return memory_.device(); }
  void take_turn();
  // In GB/s: the best so far, or NaN if the back end has no routine for it.
  double bandwidth() const;

 private:
  Matrix memory_;
  BatchTimer timer_;
  double seconds_;
  bool can_read_;
};

// Sizes at which the case moves several times what the last cache holds, as far as memory allows. Ascending.
std::vector<Dim> sizes_beyond_cache(const Case& setting, std::span<const Device> devices);

}  // namespace flag::compare
