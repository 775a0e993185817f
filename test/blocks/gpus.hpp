// What the tests of the executor on GPUs share.
#pragma once

#include "gpu/emulator.hpp"
#include "support/operand.hpp"

#include <flamegpu/flag.hpp>

#include <cstdlib>

namespace test {

// Call it first: it gives an emulated machine three devices.
inline Trials on_gpus(bool peer_access = true) {
  emulate_three_devices();
  emulate_peer_access(peer_access);
  setenv("FLAG_PEER_ACCESS", peer_access ? "1" : "0", 1);
  std::vector<flag::Device> gpus = devices_and_mock();
  std::erase_if(gpus, [](const flag::Device& device) { return device.on_host(); });
  if (gpus.empty()) skip("no back end of GPUs is under test");
  return Trials().on(gpus).of_double();
}

// Up to `limit` of the back end's devices, with the first first.
inline std::vector<int> device_numbers(const Trial& t, int limit) {
  std::vector<int> numbers;
  try {
    for (int i = 0; i < limit; ++i) numbers.push_back(flag::Device(t.device.backend_name(), i).index());
  } catch (const flag::Error& error) {
    require(error.code() == FLAG_ERROR_DEVICE, error.what());
  }
  return numbers;
}

inline std::vector<int> each_count_of_devices(Trial& t) {
  std::vector<int> counts = device_numbers(t, 3);
  for (int& count : counts) ++count;
  return device_numbers(t, t.each("devices", counts));
}

inline flag::Matrix spread_copy(const flag::View& A, Dim block, const std::vector<int>& devices) {
  flag::Matrix spread = flag::spread_matrix(A.type(), A.length(), A.width(), block, devices, A.device());
  transfer(A, spread);
  return spread;
}

}  // namespace test
