#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <cerrno>
#include <cstdio>
#include <system_error>

#include "cli/command.hpp"

namespace flag::cli {

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

void print_json(const Json& object) {
  // A file name in a message need not be UTF-8.
  print(object.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

void complain(std::string_view message) { std::fputs(fmt::format("flag: {}\n", message).c_str(), stderr); }

Status refuse(std::string_view message, bool json) {
  complain(message);
  try {
    if (json && !std::ferror(stdout)) print_json({{"error", message}});
  } catch (const std::system_error& error) {
    complain(error.what());
  }
  return Status::bad_input;
}

}  // namespace flag::cli
