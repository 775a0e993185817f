// Lets the back end survive the program's cudaDeviceReset, which destroys our streams, events and memory without
// notice.
#pragma once

#include <flamegpu/backends/gpu/cuda/runtime.hpp>

#include <array>

namespace flag::nvidia {

// A device's context, from our first use of it until a reset. It is shared by all that we make there.
class Context {
 public:
  // The context of the current device, whose index is given.
  static std::shared_ptr<Context> of(int device);

  explicit Context(int device);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  int device() const { return device_; }
  // The device must be current.
  bool was_reset() const;

 private:
  // A reset unpins this page. Device memory would not do, since the program may get the same address afterwards.
  alignas(4096) std::array<char, 4096> marker_{};
  int device_;
  bool pinned_;
};

// The device of the queue that this thread opened last. Pinned memory needs a context, and takes that device's.
inline thread_local int pinning_device = 0;

// Records that a handle or an address is valid only as long as its context.
void adopt(void* object, std::shared_ptr<Context> context);
// Destroys an object that was passed to adopt, unless a reset has destroyed it already.
void dispose(void* object, const char* doing, cudaError_t (*destroy)(void*));

// An event, with cudaEventCreateWithFlags's flags.
FLAG_Error create_event(FLAG_Queue* queue, unsigned flags, FLAG_Event** event);

inline const std::shared_ptr<Context>& context_of(const FLAG_Queue* queue) {
  return static_cast<const Queue*>(queue)->context;
}

// As on_stream, but it fails if the stream is gone. A launch does not check, as it would take longer.
template <class Work>
FLAG_Error on_live_stream(const FLAG_Queue* queue, const char* doing, Work&& work) {
  return on_device(queue->device, [&] {
    if (!context_of(queue)->was_reset()) return check(work(stream_of(queue)), doing);
    return fail(FLAG_ERROR_STATE, doing, "the program has reset the device; call FLAG_Sync or flag::sync first");
  });
}

}  // namespace flag::nvidia
