// All that the tests know of softcuda, the optional emulator that runs the CUDA back ends without a card.
// Without it, the settings below have no effect, and the cases that need its counters are skipped.
#pragma once

#include <support/support.hpp>

#include <cstdlib>

namespace test {

inline bool is_emulated(const flag::Device& device) { return contains(device.name(), "softcuda"); }

inline void require_emulator(const flag::Device& device) {
  if (!is_emulated(device)) skip("needs softcuda's emulated card");
}

// These affect child processes, and this one if it has not started CUDA yet.
inline void emulate_three_devices() { setenv("SOFTCUDA_DEVICES", "3", 1); }
inline void emulate_peer_access(bool allowed) { setenv("SOFTCUDA_PEER", allowed ? "1" : "0", 1); }
inline void emulate_busy_device_0() { setenv("SOFTCUDA_BUSY_DEVICES", "0", 1); }

// The setting with which an emulated process writes its profile to the file, as JSON, when it exits.
inline std::string profile_setting(const Path& file) { return "SOFTCUDA_STATS=" + file.string(); }

}  // namespace test
