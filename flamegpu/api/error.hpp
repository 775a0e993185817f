#pragma once

#include <flamegpu/api/types.h>

#include <source_location>
#include <stdexcept>
#include <string>

namespace flag {

// Who made a call. As a defaulted last parameter it captures the caller's file and line.
struct Site {
  const char* file;
  int line;
  const char* routine = nullptr;
  const char* operands = nullptr;  // one letter each, where the routine's names differ from its operation's

  constexpr Site(std::source_location here = std::source_location::current())
      : file(here.file_name()), line(static_cast<int>(here.line())) {}
  constexpr Site(const char* file, int line, const char* routine) : file(file), line(line), routine(routine) {}

  // A routine that is written in terms of another keeps the name that the caller used.
  constexpr Site in(const char* name, const char* operand_names = nullptr) const {
    Site named = *this;
    if (!routine) named.routine = name;
    if (!operands) named.operands = operand_names;
    return named;
  }
};

// Misuse, or a failure of memory, a back end or a file. A numerical failure is a result, not an Error.
class FLAG_API Error : public std::runtime_error {
 public:
  Error(FLAG_Error code, const std::string& message) : std::runtime_error(message), code_(code) {}
  // Puts "file:line: routine: " first, naming the outermost call if variants are running.
  Error(FLAG_Error code, const Site& site, const std::string& message);

  // One of the negative FLAG_ERROR_ codes of types.h.
  FLAG_Error code() const noexcept { return code_; }

 private:
  FLAG_Error code_;
};

}  // namespace flag
