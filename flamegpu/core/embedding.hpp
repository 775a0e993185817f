// What an interpreter needs beyond the public API: its objects outlive ours, its user may redefine anything, and it
// handles signals itself. Later layers define most of these.
#pragma once

#include <flamegpu/api/annotation.hpp>

#include <atomic>
#include <memory>

namespace flag::core {

// ---- Memory that is shared with other libraries ----

// From now on, a call that would write A's storage is refused.
FLAG_API void make_read_only(const View& A);
// Keeps the memory of A's storage for as long as the result lives, even if the matrix is freed. The result is null
// unless FLAG allocated that memory.
FLAG_API std::shared_ptr<void> retain_buffer(const View& A);
// Waits for all the work on a GPU, whichever thread or library has queued it. Does nothing if the back end cannot,
// or during a capture.
FLAG_API void sync_device(Device device, const Site& site);

// ---- Interrupts ----

// Unless it is null, this runs before each leaf and while a tool waits, on any thread. It throws to end the work.
FLAG_API void set_interrupt_check(void (*check)());
extern std::atomic<void (*)()> interrupt_check;
inline void check_interrupt() {
  if (const auto check = interrupt_check.load(std::memory_order_relaxed)) [[unlikely]]
    check();
}

// ---- The default device ----

// Gives the calling thread a default device of its own, or with nothing takes that away. Returns the one that it had.
FLAG_API std::optional<Device> set_thread_device(std::optional<Device> device);

// ---- Definitions that change. No other thread may be in a call meanwhile. ----

// As register_operation, but it also hides an operation of that name that the program has registered.
FLAG_API const Operation& replace_operation(Operation definition, Site site);
// Registers a function as register_announced does one that FLAG_VARIANT marks.
FLAG_API Announced register_function(const std::string& operation, const std::string& function, Body body, Site site);
FLAG_API void unregister_variant(const Operation& operation, std::string_view name);

// ---- FLAME/C's partitioning, with views for results and exceptions for errors ----

// The options are those of the C functions. A repartitioning has one size in each direction that it cuts, or up to
// three if it cuts both.
template <bool CutRows, bool CutCols>
struct FLAG_API Parts {
  using Views = std::vector<View>;
  using Sizes = std::span<const Dim>;

  static Views part(const View& A, Dim mb, Dim nb, int where, const Site& site);
  static Views repart(const Views& parts, Sizes mb, Sizes nb, int passed, int where, const Site& site);
  static Views cont_with(const Views& blocks, int where, const Site& site);
  static View merge(const Views& parts, const Site& site);
};

}  // namespace flag::core
