#pragma once

#include <flamegpu/backends/backend.h>
#include <flamegpu/api/device.hpp>

#include <string>

namespace flag::core {

// A back end that has started. It lasts as long as the program.
struct Backend {
  std::string name;
  FLAG_Backend table{};  // with the sizes filled in from the base
  FLAG_Runtime runtime{};
  const Backend* base = nullptr;
  const Backend* root = nullptr;  // the one whose runtime this is

  // Throws unless `code` is a success. `doing` finishes "while ...".
  void require(FLAG_Error code, const char* doing, const Site& site) const {
    if (code != FLAG_SUCCESS) fail(code, doing, site);
  }
  [[noreturn]] void fail(FLAG_Error code, const std::string& doing, const Site& site) const;
};

Device cpu_device();
// What set_threads was last given.
int threads_asked_for();

// "cpu", or "cublas:1" for a device other than the first.
std::string label(Device device);

}  // namespace flag::core
