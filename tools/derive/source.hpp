// Loops as source files.
#pragma once

#include "tools/derive/derivation.hpp"

namespace flag::tools::loops {

// What to write: one loop in a function of its own, and its FLAG_VARIANT line.
struct SourceFile {
  const Operation& operation;
  const Invariant& invariant;
  std::string function;
  bool blocked = true;
  bool filled = false;       // with the invariant's updates; only in C++
  std::string definition{};  // the file to include, for a user's operation
  std::optional<Scaffold> scaffold{};
};

// These throw std::invalid_argument if the loop cannot be written in that language.
std::string in_cpp(const SourceFile& file);
std::string in_c(const SourceFile& file);

// Throws std::invalid_argument unless the name can be that of a function in C.
void require_identifier(const std::string& name);

}  // namespace flag::tools::loops
