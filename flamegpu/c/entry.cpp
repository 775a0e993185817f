// Lifetime, errors, back ends and scopes in the C API.
#include <flamegpu/c/entry.hpp>

#include <flamegpu/device/queue.hpp>
#include <flamegpu/tasks/mpi/collective.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <chrono>
#include <cstdlib>

namespace flag::c {
namespace {

constinit thread_local int begun_scopes = 0;
constinit thread_local FLAG_Error kept_code = FLAG_SUCCESS;
constinit thread_local std::array<char, 1024> kept_message{};

std::atomic<FLAG_Error_handler> handler = nullptr;
std::atomic<unsigned> error_level = FLAG_FULL_ERROR_CHECKING;

constexpr Dim not_counting = -1;
std::atomic<Dim> objects_before_counting = not_counting;

void keep(FLAG_Error code, const char* message) {
  kept_code = code;
  *fmt::format_to_n(kept_message.data(), kept_message.size() - 1, "{}", message).out = '\0';
}

}  // namespace

std::atomic<bool> initialized = false;
constinit thread_local Callers callers{};

void keep_error(const Site& site) noexcept {
  try {
    throw;
  } catch (const Error& error) {
    keep(error.code(), error.what());
  } catch (const std::bad_alloc&) {
    keep(FLAG_ERROR_MEMORY, Error(FLAG_ERROR_MEMORY, site, "out of host memory").what());
  } catch (const std::exception& error) {
    keep(FLAG_ERROR_BACKEND, Error(FLAG_ERROR_BACKEND, site, error.what()).what());
  }
}

FLAG_Error report() {
  const FLAG_Error code = kept_code;
  const FLAG_Error_handler installed = handler;
  if (!installed) {
    if (const auto words = distributed::last_words(code, kept_message.data()))
      std::fprintf(stderr, "%s\n", words->c_str());
    std::exit(EXIT_FAILURE);
  }
  installed(code, kept_message.data());
  return code;
}

std::string option_name(int option) {
#define FLAG_NAMED(name) std::pair<int, const char*>(name, #name)
  static constexpr std::array names{FLAG_NAMED(FLAG_TL),
                                    FLAG_NAMED(FLAG_TR),
                                    FLAG_NAMED(FLAG_BL),
                                    FLAG_NAMED(FLAG_BR),
                                    FLAG_NAMED(FLAG_TOP),
                                    FLAG_NAMED(FLAG_BOTTOM),
                                    FLAG_NAMED(FLAG_LEFT),
                                    FLAG_NAMED(FLAG_RIGHT),
                                    FLAG_NAMED(FLAG_LOWER_TRIANGULAR),
                                    FLAG_NAMED(FLAG_UPPER_TRIANGULAR),
                                    FLAG_NAMED(FLAG_FULL_MATRIX),
                                    FLAG_NAMED(FLAG_NO_TRANSPOSE),
                                    FLAG_NAMED(FLAG_TRANSPOSE),
                                    FLAG_NAMED(FLAG_CONJ_TRANSPOSE),
                                    FLAG_NAMED(FLAG_CONJ_NO_TRANSPOSE),
                                    FLAG_NAMED(FLAG_NO_CONJUGATE),
                                    FLAG_NAMED(FLAG_CONJUGATE),
                                    FLAG_NAMED(FLAG_UNIT_DIAG),
                                    FLAG_NAMED(FLAG_NONUNIT_DIAG),
                                    FLAG_NAMED(FLAG_ZERO_DIAG),
                                    FLAG_NAMED(FLAG_NATIVE_PIVOTS),
                                    FLAG_NAMED(FLAG_LAPACK_PIVOTS),
                                    FLAG_NAMED(FLAG_FORWARD),
                                    FLAG_NAMED(FLAG_BACKWARD),
                                    FLAG_NAMED(FLAG_COLUMNWISE),
                                    FLAG_NAMED(FLAG_ROWWISE),
                                    FLAG_NAMED(FLAG_FLOAT),
                                    FLAG_NAMED(FLAG_DOUBLE),
                                    FLAG_NAMED(FLAG_COMPLEX),
                                    FLAG_NAMED(FLAG_DOUBLE_COMPLEX),
                                    FLAG_NAMED(FLAG_INT),
                                    FLAG_NAMED(FLAG_CONSTANT),
                                    FLAG_NAMED(FLAG_HALF),
                                    FLAG_NAMED(FLAG_BFLOAT16),
                                    FLAG_NAMED(FLAG_QUANTIZED)};
#undef FLAG_NAMED
  for (const auto& [value, name] : names) {
    if (value == option) return name;
  }
  return std::to_string(option);
}

void reject_option(FLAG_Error code, const char* kind, int option, std::initializer_list<int> allowed,
                   const Site& site) {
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

FLAG_Error FLAG_Init() {
  return enter<FLAG_Error, false>(__func__, [](const Site& site) {
    default_device(site);
    initialized = true;
  });
}

FLAG_Error FLAG_Finalize() {
  return enter(__func__, [](const Site& site) {
    sync(site);
    begun_scopes = 0;
    core::release_resources();
    initialized = false;
    if (const Dim before = objects_before_counting; before != not_counting) {
      fmt::print(stderr, "FLAG: memory leak counter: {}\n", core::storages_in_use() - before);
    }
  });
}

FLAG_Error FLAG_Init_safe(FLAG_Bool* result) {
  return enter<FLAG_Error, false>(__func__, [&](const Site& site) {
    FLAG_Bool& first = required(result, "result", site);
    default_device(site);
    first = !initialized.exchange(true);
  });
}

FLAG_Error FLAG_Finalize_safe(FLAG_Bool result) {
  return result ? FLAG_Finalize() : enter<FLAG_Error, false>(__func__, [](const Site&) {});
}

unsigned FLAG_Check_error_level() { return error_level; }
unsigned FLAG_Check_error_level_set(unsigned level) { return error_level.exchange(level); }

FLAG_Bool FLAG_Memory_leak_counter_set(FLAG_Bool on) {
  const bool was_on = objects_before_counting != not_counting;
  if (was_on != (on != 0)) objects_before_counting = on ? core::storages_in_use() : not_counting;
  return was_on;
}

void FLAG_Print_message(const char* message, const char* file, int line) {
  std::fprintf(stderr, "%s:%d: %s\n", file ? file : "", line, message ? message : "");
}

void FLAG_Abort() {
  std::fflush(nullptr);
  std::abort();
}

FLAG_Bool FLAG_Initialized() { return initialized; }

double FLAG_Clock() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

FLAG_Error_handler FLAG_Set_error_handler(FLAG_Error_handler replacement) { return handler.exchange(replacement); }

// These three may come before FLAG_Init, so that a program can choose before any back end has started.
FLAG_Error FLAG_Set_backend(const char* name) {
  return enter<FLAG_Error, false>(
      __func__, [&](const Site& site) { set_default_device(Device(&required(name, "name", site), 0, site)); });
}

FLAG_Error FLAG_Backend_register(const FLAG_Backend* table) {
  return enter<FLAG_Error, false>(__func__,
                                  [&](const Site& site) { register_backend(required(table, "table", site), site); });
}

FLAG_Error FLAG_Set_threads(int count) {
  return enter<FLAG_Error, false>(__func__, [&](const Site& site) { set_threads(count, site); });
}

FLAG_Error FLAG_Set_device(int index) {
  return enter(__func__,
               [&](const Site& site) { set_default_device(Device(default_device(site).backend_name(), index, site)); });
}

const char* FLAG_Backend_name() {
  return enter<const char*>(__func__, [](const Site& site) { return default_device(site).backend()->name.c_str(); });
}

void* FLAG_Stream() {
  return enter<void*>(__func__, [](const Site& site) { return default_device(site).stream(); });
}

FLAG_Error FLAG_Begin() {
  return enter(__func__, [](const Site&) {
    ++begun_scopes;
    core::open_scope();
  });
}

FLAG_Error FLAG_Begin_tiled(FLAG_Dim tile) {
  return enter(__func__, [&](const Site& site) {
    core::open_scope({.tile = tile}, site);
    ++begun_scopes;
  });
}

FLAG_Error FLAG_Begin_tiled_on(FLAG_Dim tile, int threads, int count, const int* devices) {
  return enter(__func__, [&](const Site& site) {
    if (count < 0) core::fail(FLAG_ERROR_ARGUMENT, site, "the count of devices is {}", count);
    if (count > 0) required(devices, "devices", site);
    core::open_scope({.tile = tile, .threads = threads, .devices = {devices, devices + count}}, site);
    ++begun_scopes;
  });
}

FLAG_Error FLAG_End() {
  return enter(__func__, [](const Site& site) {
    if (begun_scopes == 0) core::fail(FLAG_ERROR_STATE, site, "there was no FLAG_Begin");
    --begun_scopes;
    return core::close_scope(site);
  });
}
