// The tools' formulas, such as "A21 := A21 L11⁻ᴴ", as LaTeX that needs no package.
#pragma once

#include "tools/show/algorithm.hpp"

namespace flag::tools::loops {

// These are for math mode, and have no dollar signs. A character with no meaning in a formula is printed as it is.
std::string latex_of(std::string_view text);
std::string latex_of(const Figure& figure);
// Whether MathJax and KaTeX can typeset one of those results too. They lack the commands that print such a character.
bool suits_browsers(std::string_view latex);

// Any text, in a typewriter font.
std::string verbatim(std::string_view text);

}  // namespace flag::tools::loops
