#include "tools/tune/results.hpp"

#include <flamegpu/api/tuning.hpp>

#include <fmt/format.h>

namespace flag::tune {

std::filesystem::path file_for_results() {
  std::filesystem::path file = tuning::path();
  if (file.empty()) {
    throw std::invalid_argument(
        "there is no file for the results, since FLAG_TUNING is off or HOME is not set; name one in FLAG_TUNING");
  }
  try {
    tuning::read(file);
  } catch (const Error& error) {
    throw std::invalid_argument(
        fmt::format("{}. It is left as it is: move it away, or name another file in FLAG_TUNING", error.what()));
  }
  tuning::add(file, {});
  return file;
}

}  // namespace flag::tune
