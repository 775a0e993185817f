// Whether a loop is the one that an exercise asks for.
#pragma once

#include "tools/check/check.hpp"

namespace flag::tools::loops {

// What a submission must be, beyond a loop that gives the right result.
struct Exercise {
  // `variant` is such as "3", "var3" or "unb_var3". If it is empty, any known invariant will do, in a blocked loop or
  // an unblocked one. Throws std::invalid_argument, and lists the choices, if the operation has no such variant.
  Exercise(const Operation& operation, const std::string& variant, bool needs_alpha);

  const Operation* operation;
  bool needs_alpha;
  std::string invariant{};  // its name
  std::optional<bool> blocked{};
};

// The kind of the verdict on a loop that does not take the arguments of the exercise.
inline constexpr const char* wrong_form = "form";

// As check(), but a loop also fails unless it is in one of `files`, keeps the invariant and honours its block size.
Verdict judge(const Exercise& exercise, std::span<const std::string> files, Loop loop, CheckOptions options);

}  // namespace flag::tools::loops
