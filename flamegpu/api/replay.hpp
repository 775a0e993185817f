// Calls that are captured once and launched again as a whole, as a CUDA graph is. docs/guide/blocks.md is their guide.
#pragma once

#include <flamegpu/api/device.hpp>

#include <functional>
#include <memory>

namespace flag {

// A sequence of calls that has been captured. It throws if the back end cannot capture, or if a matrix has been freed.
class FLAG_API Replay {
 public:
  // Captures what `calls` asks of the GPU, and runs none of it. The calls may not wait or reach the host's memory.
  Replay(Device device, const std::function<void()>& calls, Site site = {});
  Replay(Replay&& other) noexcept;
  Replay& operator=(Replay&& other) noexcept;
  ~Replay();

  // Runs them on what their matrices hold now. Only the thread that captured them may. It gives `info` as a call does.
  Dim operator()(Site site = {}) const;

 private:
  struct Captured;
  std::unique_ptr<Captured> capture_;
};

}  // namespace flag
