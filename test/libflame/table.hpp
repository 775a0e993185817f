// One table of FLAME/C calls. theirs.cpp compiles it against libflame, and ours.cpp against compat/flame/FLAME.h.
#pragma once

#include "support/operand.hpp"

#include <array>
#include <map>
#include <optional>

namespace test {

// What both libraries get for one call. The first to ask for something draws it.
struct Arguments {
  Trial& trial;
  bool by_rows;
  // How values get in and out. Only FLAG has transfers, which are copies of ints too.
  enum Way { copies, pointers, attachments, transfers } way;
  // If given, it gets the row to run a second time, when its operands are in place.
  std::function<void(const std::function<void()>& row)> again{};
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
