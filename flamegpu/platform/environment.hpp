// Reading the process's environment.
#pragma once

#include <cstdlib>
#include <string>

namespace flag::platform {

// The value of an environment variable, or `otherwise` if it is unset or empty.
inline std::string variable(const char* name, const char* otherwise = "") {
  const char* value = std::getenv(name);
  return value && *value ? value : otherwise;
}

}  // namespace flag::platform
