// Calls that must fail, and what their messages must say.
#pragma once

#include "support/trial.hpp"

namespace test {

struct Rejection {
  FLAG_Error code;
  std::string message;
  flag::Site site;

  // The message starts with the site's file and line and the routine, and has all the parts.
  void is(FLAG_Error expected, const char* routine, std::initializer_list<std::string_view> parts) const;
};

// The call must stand on the same line as these.
Rejection thrown_by(const std::function<void()>& call, flag::Site site = {});
#define THROWN_BY(...) test::thrown_by([&] { __VA_ARGS__; })
// Needs a CApi. `returned` must be the code that the handler got.
Rejection handled(std::int64_t returned, flag::Site site = {});
// The same for a function whose result is no code.
Rejection handled_without_code(bool gave_neutral_result, flag::Site site = {});

// Initializes the C API, with a handler that keeps errors for handled(). One that is not collected fails the case.
class CApi {
 public:
  CApi();
  CApi(const CApi&) = delete;
  CApi& operator=(const CApi&) = delete;
  ~CApi();
};

}  // namespace test
