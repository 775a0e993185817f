// Loops as source files.
#pragma once

#include "tools/derive/derivation.hpp"

namespace flag::cli {

struct SourceFile {
  const Operation& operation;
  const derive::Invariant& invariant;
  std::string function;
  bool blocked = true;
  bool filled = false;       // with the invariant's updates; only in C++
  std::string definition{};  // the file to include, for a user's operation
  bool square_t = false;     // a QR loop that works in a square W, from which T is filled afterwards
};

std::string in_cpp(const SourceFile& file);
std::string in_c(const SourceFile& file);

}  // namespace flag::cli
