// The Greek letters, which name scalars and the elements of matrices.
#pragma once

#include <array>
#include <cctype>
#include <string>
#include <string_view>

namespace flag::tools::loops {

// From α on, in the order of Unicode.
inline constexpr std::array<std::string_view, 25> greek_names{
    "alpha", "beta",   "gamma",   "delta", "epsilon", "zeta",    "eta",  "theta", "iota",
    "kappa", "lambda", "mu",      "nu",    "xi",      "omicron", "pi",   "rho",   "varsigma",
    "sigma", "tau",    "upsilon", "phi",   "chi",     "psi",     "omega"};

// Gives "alpha" for "α", and nothing for text that is not one small Greek letter.
inline std::string_view greek_name(std::string_view letter) {
  constexpr int alpha = 0x3b1;
  if (letter.size() != 2 || letter < "α" || letter > "ω" || (letter[1] & 0xc0) != 0x80) return {};
  return greek_names[static_cast<std::size_t>(((letter[0] & 0x1f) << 6 | (letter[1] & 0x3f)) - alpha)];
}

// The FLAME courses' letter for an element of each of A to Z.
inline std::string greek_for(char letter) {
  constexpr std::string_view letters = "αβγδεφξηιικλμνοπθρστυνωχψζ";
  const auto place = 2 * static_cast<std::size_t>(std::toupper(static_cast<unsigned char>(letter)) - 'A');
  return place < letters.size() ? std::string(letters.substr(place, 2)) : std::string{letter};
}

// What code calls an element of the matrix or vector with this letter: "alpha" for A, and "chi" for x.
inline std::string element_name(char letter) {
  const std::string_view name = greek_name(greek_for(letter));
  return name.empty() ? std::string{letter} : std::string(name);
}

}  // namespace flag::tools::loops
