// Captures the calls that a thread makes on one GPU as a graph, such as a CUDA graph, that can be launched again.
#pragma once

#include <flamegpu/api/call.hpp>
#include <flamegpu/device/captured_memory.hpp>
#include <flamegpu/tasks/gpu/streams.hpp>

#include <boost/core/noncopyable.hpp>

#include <map>
#include <optional>

namespace flag::tasks {

class Capture : boost::noncopyable {
 public:
  // From here on the thread's calls on the device are captured, until end() or the destructor.
  Capture(Device device, const Site& site);
  ~Capture();

  // Throws if the runtime refuses the graph, or if a scope was left open.
  void end(const Site& site);
  // Launches the graph, and returns `info`. Throws on another thread, or if a captured matrix has lost its buffer.
  Dim replay(const Site& site) const;

 private:
  // Notes which matrices the graph uses.
  class OperandObserver final : public Observer {
   public:
    explicit OperandObserver(Capture& capture) : capture_(capture) {}
    bool entering(const Call& call, int depth) override;

   private:
    Capture& capture_;
  };
  struct Operand {
    View whole;
    const std::byte* data;
  };

  FLAG_Error stop() noexcept;

  Device device_;
  std::weak_ptr<StreamPool> streams_;  // the graph uses their workspace
  std::vector<core::Queue*> queues_;
  core::Queue& outside_;
  core::CapturedMemory memory_;
  std::optional<OperandObserver> observer_;

  FLAG_Graph* graph_ = nullptr;
  std::map<std::uint32_t, Operand> operands_;
  std::vector<core::StatusSlot> slots_;
  std::vector<std::int64_t*> swaps_words_;
  std::vector<void*> owned_;
};

}  // namespace flag::tasks
