// Checking a variant iteration by iteration, and saying what is wrong with it.
#pragma once

#include "tools/check/trial.hpp"

namespace flag::derive {

struct Verdict {
  bool ok = false;
  // The one that the loop keeps, or on failure the one that it is held to. There may be none.
  const Invariant* invariant = nullptr;
  std::string message{};

  // On failure.
  std::string kind{};         // "invariant", "result", "misuse", "write" or "progress"
  std::size_t iteration = 0;  // from 1, or 0 for none
  std::string block{};
  std::string source{};  // file:line
  std::string mend{};    // one edit with which the loop passes, if there is one
};

struct CheckOptions {
  std::optional<Type> type{};
  Whereabouts* where = nullptr;
  // Gets a failure before the search for an edit, which runs the loop in ways that it may not survive.
  std::function<void(const Verdict&)> provisional{};
  bool mend = true;
};

Verdict check(const Subject& subject, const CheckOptions& options = {});

}  // namespace flag::derive
