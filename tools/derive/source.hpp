// Loops as source files.
#pragma once

#include "tools/derive/derivation.hpp"

namespace flag::tools::loops {

// What to write: one loop in a function of its own, which is marked as a variant.
struct SourceFile {
  const Operation& operation;
  const Invariant& invariant;
  std::string function;
  bool blocked = true;
  bool filled = false;       // with the invariant's updates; not in C or MATLAB
  std::string definition{};  // the file to include or import, for a user's operation
  std::optional<Scaffold> scaffold{};

  std::span<const Call> updates() const { return filled ? invariant.updates : std::span<const Call>(); }
};

// These throw std::invalid_argument if the loop cannot be written in that language.
std::string in_cpp(const SourceFile& file);
std::string in_c(const SourceFile& file);
std::string in_python(const SourceFile& file);
std::string in_matlab(const SourceFile& file);

// Whether the name can be that of a function in C. The second throws std::invalid_argument if it cannot.
bool is_identifier(const std::string& name);
void require_identifier(const std::string& name);

}  // namespace flag::tools::loops
