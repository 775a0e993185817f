// Refusing a bad request.
#pragma once

#include <fmt/format.h>

#include <stdexcept>

namespace flag::tools {

// Throws std::invalid_argument with the formatted message.
template <class... Arguments>
[[noreturn]] void reject(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw std::invalid_argument(fmt::format(format, std::forward<Arguments>(arguments)...));
}

}  // namespace flag::tools
