#include "tools/load/diagnostics.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>
#include <sstream>
#include <utility>
#include <vector>

namespace flag::tools::loops {
namespace {

// One message, such as "chol.c:12:5: error: ...", with the indented lines that quote the code.
struct Diagnostic {
  std::string place, text, quoted{};

  bool says(std::string_view part) const { return text.find(part) != std::string::npos; }
  bool is_note() const { return text.starts_with("note:"); }
  bool is_problem() const { return says("error:") || says("warning:"); }
};

std::vector<Diagnostic> diagnostics_in(const std::string& output) {
  std::vector<Diagnostic> all;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(' ') && !all.empty()) {
      all.back().quoted += line + "\n";
      continue;
    }
    const std::size_t end = line.find(": ");
    std::string place = end == std::string::npos ? "" : line.substr(0, end);
    while (place.starts_with("./")) place.erase(0, 2);
    all.push_back({place, line.substr(end == std::string::npos ? 0 : end + 2)});
  }
  std::erase_if(all, [](const Diagnostic& each) {
    return each.says("In file included from") || each.place.starts_with("In file included from");
  });
  return all;
}

// GCC and Clang word this in different ways, and GCC's C compiler names the types only in a later note.
bool passes_number_as_object(const Diagnostic& diagnostic) {
  const auto says_one_of = [&](std::initializer_list<std::string_view> parts) {
    return std::ranges::any_of(parts, [&](std::string_view part) { return diagnostic.says(part); });
  };
  return says_one_of({"'double'", "'float'", "'int'"}) && says_one_of({"'FLAG_In'", "'FLAG_Obj'"}) &&
         says_one_of({"but argument is of type", "could not convert", "to parameter of incompatible type",
                      "no known conversion"});
}

}  // namespace

std::string tidied_diagnostics(const std::string& output, const std::string& source, const std::string& scratch) {
  const auto is_generated = [&](const Diagnostic& each) {
    return std::ranges::any_of(
        std::array<std::string_view, 4>{scratch, "/call_macros.h", "/FLAME_names.h", "<command-line>"},
        [&](std::string_view part) { return each.place.find(part) != std::string::npos; });
  };
  std::vector<Diagnostic> all = diagnostics_in(output);
  std::string tidied;
  for (auto first = all.begin(); first != all.end();) {
    const auto end = std::find_if_not(first + 1, all.end(), std::mem_fn(&Diagnostic::is_note));
    std::vector<Diagnostic> group(std::exchange(first, end), end);
    Diagnostic& main = group.front();
    const auto is_expansion = [](const Diagnostic& each) { return each.says("in expansion of macro"); };
    if (is_generated(main)) {
      if (!main.is_problem()) continue;
      const auto use = std::ranges::find_if(
          group, [&](const Diagnostic& each) { return is_expansion(each) && !is_generated(each); });
      std::tie(main.place, main.quoted) =
          use != group.end() ? std::pair(use->place, use->quoted) : std::pair(source, std::string());
    }
    if (std::ranges::any_of(group, passes_number_as_object)) {
      main.text =
          "error: a number is passed in place of a scalar object. Write FLA_MINUS_ONE for -1, FLA_ONE for 1 and "
          "FLA_ZERO for 0 "
          "(FLAG_MINUS_ONE and so on with FLAG.h)";
      group.resize(1);
    }
    for (const Diagnostic& each : group) {
      if (is_generated(each) || is_expansion(each)) continue;
      tidied += fmt::format("{}{}{}\n{}", each.place, each.place.empty() ? "" : ": ", each.text, each.quoted);
    }
  }
  // A linker names the object files that it was given.
  for (std::size_t at = 0; (at = tidied.find(scratch, at)) != std::string::npos;)
    tidied.replace(at, tidied.find_first_of(": \n", at + scratch.size()) - at, "the compiled code");
  return tidied;
}

}  // namespace flag::tools::loops
