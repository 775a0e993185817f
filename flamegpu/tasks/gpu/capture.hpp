// The calls that a thread makes on one GPU between two points, as a graph of the runtime's.
#pragma once

#include <flamegpu/api/call.hpp>
#include <flamegpu/device/captured_memory.hpp>
#include <flamegpu/tasks/gpu/streams.hpp>

#include <map>
#include <optional>

namespace flag::blocks {

class Capture {
 public:
  // From here on the thread's calls on the device are captured, until end() or the destructor.
  Capture(Device device, const Site& site);
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture();

  void end(const Site& site);
  Dim replay(const Site& site) const;

 private:
  // Learns which matrices the graph relies on.
  class Witness final : public Observer {
   public:
    explicit Witness(Capture& capture) : capture_(capture) {}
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
  std::weak_ptr<Lanes> lanes_;  // the graph uses their workspace
  std::vector<core::Queue*> queues_;
  core::Queue& outside_;
  core::CapturedMemory memory_;
  std::optional<Witness> witness_;

  FLAG_Graph* graph_ = nullptr;
  std::map<std::uint32_t, Operand> operands_;
  std::vector<core::StatusSlot> slots_;
  std::vector<std::int64_t*> swaps_words_;
  std::vector<void*> owned_;
};

}  // namespace flag::blocks
