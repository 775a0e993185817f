// Listing an operation's invariants with their loops, and writing loops or their skeletons as source code.
#pragma once

#include <filesystem>

#include "tools/check/files.hpp"

namespace flag::tools::loops {

// The invariants that an operation's PMEs give.
struct Derived : Derivation {
  Selection selection;
  bool is_real = false;  // whether it is to be written for real numbers, though its loops serve any

  std::string in_its_terms(const std::string& formula) const { return is_real ? in_real_terms(formula) : formula; }
};

// Derives the invariants, and checks each loop in the type, or in all four. Throws Failure if no PME is derivable or a
// loop is wrong.
Derived derive(const Selection& selection, std::optional<Type> type = {});
// Writes each loop to the folder as a source file. Throws, and writes none, if that would change an existing file.
// `language` is as for skeleton(), but not "c".
void emit(Derived& derived, const std::filesystem::path& folder, const std::string& language = "");

// The invariants as `flag derive` prints them, with and without --json.
Json as_json(const Derived& derived);
std::string as_text(const Derived& derived);
// The first sentence of that text, and the one that stands in place of an invariant's missing updates.
std::string summary_of(const Derived& derived);
inline constexpr std::string_view why_no_loop = "No loop: each iteration would have to undo work of the one before.";

// The invariant of a variant such as "3", "var3" or "unb_var3". Throws std::invalid_argument, and lists the choices, if
// there is none.
Invariant invariant_named(const Operation& operation, const std::string& variant);

// A loop that lacks only its updates.
struct Skeleton {
  std::string function, invariant, source;
  bool undoes_work;  // any loop that keeps this invariant has to
};

// `variant` is such as "3", "var3" or "unb_var3", and `language` is "c", "cpp", "python" or "matlab". With no language
// it is Python for an operation that is defined in Python, and else C++. Throws std::invalid_argument, and lists the
// choices, if either is unknown, or if the language cannot call the operation. The file is meant for the working
// directory.
Skeleton skeleton(const Selection& selection, const std::string& variant, const std::string& language = "");

}  // namespace flag::tools::loops
