#pragma once

#include <flamegpu/backends/backend.h>
#include <flamegpu/api/device.hpp>

#include <string>
#include <utility>

namespace flag::core {

// A back end that has started. It lasts as long as the program.
struct Backend {
  std::string name;
  FLAG_Backend table{};  // with the sizes filled in from the base
  FLAG_Runtime runtime{};
  const Backend* base = nullptr;
  const Backend* root = nullptr;     // the one whose runtime this is
  const Backend* stepper = nullptr;  // the first of this one and its bases that runs steps
  bool fuses = false;                // whether its small calls become steps

  // Throws unless `code` is a success. `doing` finishes "while ...".
  void require(FLAG_Error code, const char* doing, const Site& site) const {
    if (code != FLAG_SUCCESS) fail(code, doing, site);
  }
  [[noreturn]] void fail(FLAG_Error code, const std::string& doing, const Site& site) const;
};

// Loads a module that lies beside the library, and finds a function in it. A name with a slash is a path. On failure
// the function is null and the string says why, starting with `if_absent` if there is no such file.
std::pair<void*, std::string> module_function(std::string_view name, const char* symbol, const char* if_absent);

Device cpu_device();
// What set_threads was last given.
int threads_asked_for();

// "cpu", or "cublas:1" for a device other than the first.
std::string label(Device device);

}  // namespace flag::core
