// One call as a formula, which comes from its operation's notation.
#pragma once

#include "tools/derive/partitioning.hpp"

namespace flag::tools::loops {

// One matrix in a term of Operation::notation.
struct Factor {
  std::size_t operand;
  std::string function;  // "diag" in diag(x)
  std::string power;     // "", "ᵀ", "ᴴ" or "⁻¹"

  // A, transposed as the power says. An inverse is left to the caller.
  View turned(const View& A) const { return power == "ᴴ" ? adjoint(A) : power == "ᵀ" ? transpose(A) : A; }
};

// A product in Operation::notation.
struct Term {
  std::string coefficient;  // "", "α", "ᾱ" or "β"
  bool divides = false;
  std::vector<Factor> factors;
};

// Parses the operation's notation, and gives no terms if it has none. Throws if a word has no meaning.
std::vector<Term> terms_of(const Operation& operation);
// The two factors of an operation that adds a product of general matrices to its output. Empty for any other.
std::vector<Factor> general_product(const Operation& operation);

// The arguments in the operation's syntax, or else those that the order of the BLAS gives: "alpha", "A" and so on.
std::vector<std::string> arguments_of(const Operation& operation);

// The same equation with an output that is neither transposed nor conjugated. A general product is on the left side.
Call plain(Call call);

// Gives the text for a view as it is stored.
using Naming = std::function<std::string(const View&)>;

// A's name with its transposition and inversion, in brackets where a product needs them: "L11⁻ᴴ", "(A − B)".
std::string factor_text(const View& A, const Naming& name, bool inverse = false);
// The new value of the call's main output, which held `old`. Without a notation it is such as "chol(A11)".
std::string formula(const Call& call, const Naming& name, const std::string& old);

}  // namespace flag::tools::loops
