// A recorded run in the form that the page's script steps through.
#pragma once

#include "tools/trace/states.hpp"

namespace flag::tools::loops {

// A run repeats a few texts many times, so the page holds each once and refers to it by its index.
struct Texts {
  std::vector<std::string> plain, formulas;
};

// A formula as pieces, of which every second one is a subscript.
std::vector<std::string> pieces_of(const std::string& formula);

// The page's number for a view's triangle: 1 for the lower, -1 for the upper, and 0 for none.
inline int triangle_of(const View& A) { return A.is(View::lower) - A.is(View::upper); }

// The iterations that the page shows.
std::set<std::size_t> iterations_shown(const Recording& recording);

// One plan's totals by operation, the formula of its invariant, and its iterations.
Json steps_of(const Recording& recording, const States& states, const Verdict& verdict, Texts& texts);

}  // namespace flag::tools::loops
