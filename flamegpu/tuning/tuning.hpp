// The text of tuning files.
#pragma once

#include <flamegpu/api/tuning.hpp>

namespace flag::tuning {

struct BuiltIn {
  const char *name, *text;
};
// The tuning files in this folder, by name. It is exported so that a test can put its own in their place.
FLAG_API extern const std::initializer_list<BuiltIn> built_in_files;

// Throws an Error about the file of that name.
[[noreturn]] void reject(const std::string& name, std::string_view problem);

// These throw an Error that calls the text `name`, if it is damaged or newer.
Contents parse(std::string_view text, const std::string& name);
// The text with fresh entries in place of those that they supersede. Keys that this version does not know stay.
std::string merged(std::string_view text, const std::string& name, const Contents& fresh);

}  // namespace flag::tuning
