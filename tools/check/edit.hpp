// Changing a loop as it runs, with no compiler: for finding a fix, and for testing the checker.
#pragma once

#include "tools/derive/partitioning.hpp"

namespace flag::tools::loops {

// Whether two calls come from one statement, that is, from one line and to one operation.
bool same_statement(const Call& a, const Call& b);

// One change to a loop's statements. A statement is named by any one of its calls.
struct Edit {
  enum class Kind {
    change,   // `change` rewrites each call of `at`
    drop,     // `at` is left out
    insert,   // `change` makes a call, which goes before `at`, or with no `at` ends the iteration
    swap,     // `at` and the later `other` change places
    delay,    // `at` goes after `other`
    advance,  // `other` goes before `at`
  };

  Kind kind;
  Call at{}, other{};
  std::function<void(Call&, const Partitioning&)> change{};
  std::string words{};  // the instruction to a person, such as "flip the sign at chol.c:12"
};

// Takes a loop's calls one by one, with the blocks of their iteration.
using Sink = std::function<void(const Call& call, const Partitioning& blocks)>;

// Returns a sink that applies the edit and passes the calls on to `next`. A call with no operation ends an iteration.
Sink with_edit(const Edit& edit, const Sink& next);

}  // namespace flag::tools::loops
