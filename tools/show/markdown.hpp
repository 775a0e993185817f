// The tools' results for a notebook: Markdown, with mathematics between dollar signs for MathJax or KaTeX.
#pragma once

#include "tools/derive/derive.hpp"
#include "tools/show/algorithm.hpp"

namespace flag::tools::loops {

// Each says what as_text() says. Names, messages and other text of a user's never become markup.
std::string as_markdown(const CheckReport& report);
std::string as_markdown(const Derived& derived);
std::string as_markdown(std::span<const Algorithm> algorithms);

}  // namespace flag::tools::loops
