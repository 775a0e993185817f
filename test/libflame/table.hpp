// One table of FLAME/C calls. theirs.cpp compiles it against libflame, and ours.cpp against compat/FLAME.h.
#pragma once

#include "support/operand.hpp"

#include <map>
#include <optional>

namespace test {

// What both libraries get for one call. The first to ask for something draws it.
struct Arguments {
  Trial& trial;
  bool by_rows;
  enum Way { copies, pointers, attachments } way;  // in which values get in and out
  std::map<std::string, int> options{};
  std::map<char, Dense> values{};
};

// The return value, and all that the call could have changed.
using Effects = std::map<std::string, Dense>;

struct Library {
  std::vector<std::string> (*rows)(Arguments& arguments);
  Effects (*run)(std::size_t row, Arguments& arguments);
};

Library libflame();
Library flame_over_flag();

}  // namespace test
