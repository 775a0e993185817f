// The state behind every C call, and the reporting of errors.
#include <flamegpu/c/options.hpp>

#include <flamegpu/tasks/mpi/collective.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>

namespace flag::c {
namespace {

constinit thread_local FLAG_Error saved_code = FLAG_SUCCESS;
constinit thread_local std::array<char, 1024> saved_message{};

std::atomic<FLAG_Error_handler> error_handler = nullptr;

void save(FLAG_Error code, const char* message) {
  saved_code = code;
  *fmt::format_to_n(saved_message.data(), saved_message.size() - 1, "{}", message).out = '\0';
}

}  // namespace

std::atomic<bool> initialized = false;
std::atomic<unsigned> error_level = FLAG_FULL_ERROR_CHECKING;
std::atomic<const Interceptor*> interceptor = nullptr;
constinit thread_local Callers callers{};

void save_error(const Site& site) noexcept {
  try {
    throw;
  } catch (const Error& error) {
    save(error.code(), error.what());
  } catch (const std::bad_alloc&) {
    save(FLAG_ERROR_MEMORY, Error(FLAG_ERROR_MEMORY, site, "out of host memory").what());
  } catch (const std::exception& error) {
    save(FLAG_ERROR_BACKEND, Error(FLAG_ERROR_BACKEND, site, error.what()).what());
  }
}

FLAG_Error report_error() {
  const FLAG_Error code = saved_code;
  const FLAG_Error_handler installed = error_handler;
  if (!installed) {
    if (const auto words = distributed::collective_abort(code, saved_message.data()))
      std::fprintf(stderr, "%s\n", words->c_str());
    std::exit(EXIT_FAILURE);
  }
  installed(code, saved_message.data());
  return code;
}

std::string option_name(int option) {
  static constexpr auto names = std::to_array<std::pair<int, const char*>>({FLAG_OPTION_NAMES});
  for (const auto& [value, name] : names) {
    if (value == option) return name;
  }
  return std::to_string(option);
}

void reject_option(FLAG_Error code, const char* kind, int option, std::span<const int> allowed, const Site& site) {
  std::vector<std::string> names;
  for (const int other : allowed) names.push_back(option_name(other));
  core::fail(code, site, "{} is {}, and must be one of {}", kind, option_name(option), fmt::join(names, ", "));
}

}  // namespace flag::c

using namespace flag;
using namespace flag::c;

void FLAG_Called_from(const char* file, int line) {
  Callers& stack = callers;
  stack.places[stack.count++ % Callers::capacity] = {file, line};
}

FLAG_DEFINE(FLAG_Error_handler, FLAG_Set_error_handler, .needs_init = false) { return error_handler.exchange(handler); }
FLAG_DEFINE(unsigned, FLAG_Check_error_level, .needs_init = false) { return error_level; }
FLAG_DEFINE(unsigned, FLAG_Check_error_level_set, .needs_init = false) { return error_level.exchange(level); }

FLAG_DEFINE(void, FLAG_Print_message, .needs_init = false) {
  std::fprintf(stderr, "%s:%d: %s\n", file ? file : "", line, message ? message : "");
}

FLAG_DEFINE(void, FLAG_Abort, .needs_init = false) {
  std::fflush(nullptr);
  std::abort();
}
