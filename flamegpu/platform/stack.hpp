// Variants and PMEs recurse, by about 4 KB a level and for hundreds of levels in a tiled scope. A thread with a small
// stack continues on a spare one.
#pragma once

#include <boost/core/noncopyable.hpp>

#include <functional>

namespace flag::platform {

// Whether the thread's own stack has little more left than a leaf needs. False on any other stack.
bool stack_is_low();

class SpareStack : boost::noncopyable {
 public:
  SpareStack();
  ~SpareStack();

  // Calls `work` on this stack, in the calling thread. Its exception passes through.
  void run(const std::function<void()>& work);

 private:
  void* memory_;
};

}  // namespace flag::platform
