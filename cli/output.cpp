#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <regex>
#include <source_location>
#include <system_error>

#include "cli/command.hpp"

namespace flag::cli {

namespace {

std::FILE* results = stdout;

}  // namespace

void reserve_standard_output() {
  if (results != stdout) return;
  std::FILE* copy = fdopen(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), "w");
  if (!copy) throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  results = copy;
  dup2(STDERR_FILENO, STDOUT_FILENO);
  std::setvbuf(stdout, nullptr, _IONBF, 0);
}

void print(std::string_view text) {
  if (!is_first_rank()) return;
  if (std::fwrite(text.data(), 1, text.size(), results) != text.size() || std::fflush(results) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

void print_json(const Json& object) {
  // A file name in a message need not be UTF-8.
  print(object.dump(2, ' ', false, Json::error_handler_t::replace) + "\n");
}

void complain(std::string_view message) {
  if (is_first_rank()) std::fputs(fmt::format("flag: {}\n", message).c_str(), stderr);
}

std::string_view message_of(const std::exception& error) {
  const std::string_view message = error.what();
  const std::string_view here = std::source_location::current().file_name();
  const std::string_view root = here.substr(0, here.rfind("cli/"));
  // An environment variable stands in the routine's place, and stays.
  const std::regex heading(R"((cli|tools|algorithms|flamegpu)/[\w/]+\.[ch]pp:\d+: ((?!FLAG_)\w+: )?)");
  std::cmatch match;
  const bool ours = message.starts_with(root) && std::regex_search(error.what() + root.size(), match, heading,
                                                                   std::regex_constants::match_continuous);
  return ours ? message.substr(root.size() + match.length()) : message;
}

Status refuse(std::string_view message, bool json) {
  complain(message);
  try {
    if (json && !std::ferror(results)) print_json({{"error", message}});
  } catch (const std::system_error& error) {
    complain(error.what());
  }
  return Status::bad_input;
}

}  // namespace flag::cli
