#include "support/rejection.hpp"

#include <flamegpu/FLAG.h>

#include <utility>

namespace test {
namespace {

std::vector<Rejection> kept;

Rejection the_one_kept(const flag::Site& site) {
  const std::vector<Rejection> all = std::exchange(kept, {});
  require(!all.empty(), "the handler was not called", site);
  require(all.size() == 1, "the handler was called more than once, first with: " + all[0].message, site);
  return {all[0].code, all[0].message, site};
}

}  // namespace

void Rejection::is(FLAG_Error expected, const char* routine, std::initializer_list<std::string_view> parts) const {
  const std::string heading = site.file + (":" + std::to_string(site.line)) + ": " + routine + ": ";
  require(message.starts_with(heading), "'" + heading + "' does not start: " + message, site);
  require(code == expected, "the code is " + std::to_string(code) + " for: " + message, site);
  for (const std::string_view part : parts) {
    require(contains(message, part), "'" + std::string(part) + "' is not in: " + message, site);
  }
}

Rejection thrown_by(const std::function<void()>& call, flag::Site site) {
  try {
    call();
  } catch (const flag::Error& error) {
    return {error.code(), error.what(), site};
  }
  require(false, "nothing was thrown", site);
  return {};
}

Rejection handled(std::int64_t returned, flag::Site site) {
  Rejection rejection = the_one_kept(site);
  require(returned == rejection.code, "the call returned " + std::to_string(returned), site);
  return rejection;
}

Rejection handled_without_code(bool gave_neutral_result, flag::Site site) {
  require(gave_neutral_result, "the call gave a result", site);
  return the_one_kept(site);
}

CApi::CApi() {
  FLAG_Set_error_handler([](FLAG_Error code, const char* message) { kept.push_back({code, message, {}}); });
  FLAG_Init();
}

CApi::~CApi() {
  if (FLAG_Initialized()) FLAG_Finalize();
  FLAG_Set_error_handler(nullptr);
  for (const Rejection& rejection : std::exchange(kept, {})) cr_expect_fail("%s", rejection.message.c_str());
}

}  // namespace test
