// Blocks, calls and contents as a FLAME derivation writes them.
#pragma once

#include "tools/derive/partitioning.hpp"
#include "tools/derive/tokens.hpp"

namespace flag::tools::loops {

// The letter that derivations use for an operand.
char letter_of(const Operation& operation, std::size_t operand);
// A letter for what an operand held at first: Â, B̂.
std::string hatted(char letter);
// "ABL", "B1", "A21", or the operand's letter if it is not cut.
std::string name_of(const Cell& cell, const Partitioning& blocks);
// Whether the block lies in the triangle that its operand leaves out.
bool is_left_out(const Cell& cell, const Partitioning& blocks);

// The index of a text in a list, to which it is added if it is new.
std::size_t add_once(std::vector<std::string>& list, const std::string& text);

// The characters in a text of UTF-8.
std::size_t columns_in(const std::string& text);

// "forward through m, backward through n"
std::string describe(std::span<const Axis> axes);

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

// Whether an operand only fills a place that the call has no use for: it is an empty part of another operand, and has a
// length that no other shares. Statements leave it out.
bool is_placeholder(const Call& call, std::size_t operand);

// Gives the text for a view as it is stored.
using Naming = std::function<std::string(const View&)>;

// A's name with its transposition and inversion, in brackets where a product needs them: "L11⁻ᴴ", "(A − B)".
std::string factor_text(const View& A, const Naming& name, bool inverse = false);
// The new value of the call's main output, which held `old`. Without a notation it is such as "chol(A11)".
std::string formula(const Call& call, const Naming& name, const std::string& old);

// Writes calls on the blocks of one partitioning. Workspaces are W, W2 ... in the order of their first use, or W, V ...
// if the loop sweeps any.
class Notation {
 public:
  explicit Notation(Partitioning blocks) : blocks_(std::move(blocks)) {}

  // A block's name; else those of the blocks that it joins, or its ranges in a block or an operand, counted from 1.
  std::string name(const View& A);
  // "A21 := A21 L11⁻ᴴ"
  std::string statement(const Call& call);

 private:
  std::string operand(const View& A);
  std::string workspace_name(const View& A);

  Partitioning blocks_;
  std::vector<View> workspaces_;
};

// What the blocks hold, in terms of the original ones and the result, after some of an operation's steps.
class Contents {
 public:
  // `done` is a part of `all`. Each step is on single blocks, and has passed through plain().
  Contents(Partitioning blocks, std::span<const Call> all, std::span<const Call> done);

  // "L21", "Â22 − L20 L20ᴴ" or "Â22".
  std::string of(const Cell& cell) const { return text(blocks_.block(cell)); }
  // The same, but with a part of the result written out.
  std::string in_full(const Cell& cell) const;
  // "ATL = LTL" for each block that has changed, or "[AL, RTL] = gs(ÂL)" for those that one step has made.
  std::vector<std::string> equations() const;
  const Partitioning& blocks() const { return blocks_; }

 private:
  std::string text(const View& A) const;
  std::string result_in(const Cell& cell) const;

  Partitioning blocks_;
  std::map<Cell, std::string> formulas_;
  std::map<Cell, std::vector<Cell>> together_;  // all that the latest step on a block wrote
  std::map<Cell, int> steps_left_;
};

// ---- The formulas above hold for any type and block size. These rewrite them for a reader, in lettering.cpp ----

// Any text as it reads for real numbers: with ᵀ for ᴴ, α for ᾱ, and no conj().
std::string in_real_terms(std::string text);

// Writes the formulas about one run of a loop as the FLAME courses do. A real problem gets real terms, and α is left
// out if it is 1. In an unblocked loop the letters tell the shapes, so that "A21 := A21 L11⁻ᴴ" reads "a21 := a21 /
// α11".
class Lettering {
 public:
  // `blocks` are those of any of the loop's iterations, whose operands must still exist.
  Lettering(const Partitioning& blocks, bool unblocked);

  // Takes a block's name, a formula or a statement.
  std::string operator()(const std::string& text) const;
  // Makes an operation known that is not registered, so that its calls on scalars can be written as arithmetic.
  void learn(const Operation& called) { known_.push_back(&called); }

 private:
  enum class Side { whole, cut, one };
  // Of the matrix that a letter stands for.
  struct Shape {
    Side rows = Side::whole, cols = Side::whole;
    bool is_unit = false, is_result = false;
  };
  // A scalar is both a row and a column.
  struct Block {
    bool row = false, column = false;
    Shape shape{};
  };
  struct Context {
    bool in_statement, in_matrix;
  };

  Block block_of(const Token& symbol) const;
  Token lettered(Token symbol, bool in_statement) const;
  Token simplified(Token group, const Context& context) const;
  std::string rewritten(std::string_view text, const Context& context) const;

  const Operation* operation_;
  std::vector<const Operation*> known_ = operations();
  bool is_real_, unblocked_;
  std::string alpha_;  // the coefficient's letter, which is empty if it is 1
  std::map<char, Shape> shapes_;
};

}  // namespace flag::tools::loops
