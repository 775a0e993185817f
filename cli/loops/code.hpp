// Loops as source files.
#pragma once

#include <flamegpu/derive/derivation.hpp>

namespace flag::cli {

struct SourceFile {
  const Operation& operation;
  const derive::Invariant& invariant;
  std::string function;
  bool blocked = true;
  bool filled = false;       // with the invariant's updates; only in C++
  std::string definition{};  // the file to include, for a user's operation
};

std::string in_cpp(const SourceFile& file);
std::string in_c(const SourceFile& file);

}  // namespace flag::cli
