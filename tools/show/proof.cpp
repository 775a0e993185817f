#include "tools/show/proof.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace flag::tools::loops {
namespace {

constexpr const char* not_stored = "⋆";

// The operand's blocks, and what they hold.
std::pair<Figure, Figure> matrix_equation(const Partitioning& blocks, std::size_t operand, const CellText& holds,
                                          const Lettering& lettering, std::span<const Axis> axes = {},
                                          bool after = false) {
  const auto side = [&](const CellText& text) {
    const auto if_stored = [&](const Cell& cell) {
      return is_left_out(cell, blocks) ? not_stored : lettering(text(cell));
    };
    return figure_of(blocks, operand, if_stored, axes, after);
  };
  return {side([&](const Cell& cell) { return name_of(cell, blocks); }), side(holds)};
}

// A block that holds a part of a named result, such as L21, gets a further equation that defines that part.
Assertion derived_state(const Contents& contents, const Lettering& lettering, std::span<const Axis> axes = {},
                        bool after = false) {
  const Partitioning& blocks = contents.blocks();
  const Operation& operation = *blocks.whole.operation;
  Assertion state;
  // One call then gives blocks of several matrices at once.
  if (has_several_outputs(operation)) {
    for (const std::string& equation : contents.equations()) state.formulas.push_back(lettering(equation));
    return state;
  }
  const auto holds = [&](const Cell& cell) {
    const std::string part = contents.of(cell), in_full = contents.in_full(cell);
    if (part != in_full) state.formulas.push_back(lettering(part + " = " + in_full));
    return part;
  };
  state.matrices.push_back(matrix_equation(blocks, operation.output(), holds, lettering, axes, after));
  return state;
}

// An invariant that a variant states is only text, in which a block that is not mentioned is as it was.
Assertion stated_state(const Call& whole, const Invariant& invariant, const Lettering& lettering) {
  Partitioning halves{whole};
  for (const Axis& axis : invariant.axes) halves.cuts[axis.dimension] = {0, 0, 0};
  std::vector<std::string> equations = split_outside_brackets(invariant.text, ',');
  const std::size_t output = whole.operation->output();
  // A loop down the diagonal of a rectangle may name only the dimension of its pivots.
  const Parameter& parameter = whole.operation->parameters[output];
  const std::string letter{letter_of(*whole.operation, output)};
  if (invariant.text.starts_with(letter + "TL = "))
    halves.cuts[parameter.rows] = halves.cuts[parameter.cols] = {0, 0, 0};
  const std::size_t count = equations.size();
  const auto holds = [&](const Cell& cell) {
    const std::string name = name_of(cell, halves);
    const auto found =
        std::ranges::find_if(equations, [&](const std::string& each) { return each.starts_with(name + " = "); });
    if (found == equations.end()) return hatted(name[0]) + name.substr(1);
    const std::string value = found->substr(name.size() + 3);
    equations.erase(found);
    return value;
  };
  Assertion state{{matrix_equation(halves, output, holds, lettering)}};
  if (equations.size() == count) state.matrices.clear();
  for (const std::string& equation : equations) state.formulas.push_back(lettering(equation));
  return state;
}

// The blocks of an iteration that make up a quadrant or a side, such as "[A11 A12; A21 A22]" for ABR.
std::string in_blocks(Token part, const Call& whole, Direction direction, bool after) {
  const std::string place = std::exchange(part.subscript, ""), power = std::exchange(part.power, "");
  const auto indices = [&](char half) -> std::string_view {
    const std::size_t first = (direction == forward) == after ? 2 : 1;
    return half == 'T' || half == 'L' ? std::string_view("012", first) : std::string_view("012").substr(first);
  };
  const bool is_quadrant = place.size() == 2, is_pair = part.text.size() > 1;
  const View& output = output_of(whole);
  const bool is_symmetric = whole.operation->parameters[whole.operation->output()].structure >= Structure::symmetric &&
                            part.text[0] == letter_of(*whole.operation, whole.operation->output());
  std::vector<std::string> rows;
  for (const char i : indices(place[0])) {
    std::vector<std::string> row;
    for (const char j : is_quadrant ? indices(place[1]) : " ") {
      Token block = part;
      if (is_pair && i != j) block.text = i > j ? part.text.front() : part.text.back();
      const bool is_left_out = is_quadrant && i != j && output.is(i < j ? View::lower : View::upper);
      row.push_back(is_left_out ? (is_symmetric ? not_stored : "0")
                                : block.stem() + i + (is_quadrant ? std::string{j} : ""));
    }
    rows.push_back(fmt::to_string(fmt::join(row, " ")));
  }
  const std::string all = fmt::to_string(fmt::join(rows, is_quadrant || place == "T" || place == "B" ? "; " : " "));
  return (all.find(' ') == std::string::npos ? all : "[" + all + "]") + power;
}

// A text with each quadrant replaced by its blocks. No PME says how to multiply those out.
std::string substituted(const std::string& text, const Call& whole, Direction direction, bool after) {
  std::string result;
  for (Token& token : tokens_of(text)) {
    token.inside = substituted(token.inside, whole, direction, after);
    const bool is_part = token.kind == Token::Kind::symbol && !token.subscript.empty() && token.subscript.size() <= 2 &&
                         token.subscript.find_first_not_of("TBLR") == std::string::npos;
    result += is_part ? in_blocks(token, whole, direction, after) : token.written();
  }
  return result;
}

// "A is symmetric", or nothing for a general matrix.
std::string structure_in_words(const Call& whole, std::size_t k) {
  const Operation& operation = *whole.operation;
  const Structure structure = operation.parameters[k].structure;
  const View& A = whole.operands[k];
  const char letter = letter_of(operation, k);
  // A product may be added to one triangle of any matrix.
  if (structure == Structure::general ||
      (structure == Structure::triangular && is_written(whole, k) && takes_alpha(operation)))
    return "";
  if (structure == Structure::triangular)
    return fmt::format("{} is {}{} triangular", letter, A.is(View::unit) ? "unit " : "",
                       A.is(View::lower) ? "lower" : "upper");
  return fmt::format("{} is {}{}", letter,
                     structure == Structure::symmetric || !is_complex(A.type()) ? "symmetric" : "Hermitian",
                     structure > Structure::hermitian ? " positive definite" : "");
}

}  // namespace

Figure figure_of(const Partitioning& blocks, std::size_t operand, const CellText& text, std::span<const Axis> axes,
                 bool after) {
  Figure figure{.names = {}};
  for (const Cell& cell : blocks.cells()) {
    if (cell.operand != operand) continue;
    if (cell.j == 0) figure.names.emplace_back();
    figure.names.back().push_back(text(cell));
  }
  const auto line = [&](std::size_t count, Way way) -> std::size_t {
    return count == 1 ? 0 : count == 3 && (way == backward) != after ? 2 : 1;
  };
  const auto [down, across] = directions_of(blocks.whole.operation->parameters[operand], axes);
  figure.row_line = line(figure.names.size(), down);
  figure.col_line = line(figure.names[0].size(), across);
  return figure;
}

Proof proof_of(const Call& whole, const Invariant* invariant, const Lettering& lettering) {
  const Operation& operation = *whole.operation;
  Proof proof;
  for (std::size_t k = 0; k < operation.parameters.size(); ++k) {
    const char letter = letter_of(operation, k);
    if (operation.parameters[k].access == Access::update)
      proof.precondition.formulas.push_back(lettering(fmt::format("{} = {}", letter, hatted(letter))));
    if (const std::string words = structure_in_words(whole, k); !words.empty())
      proof.precondition.formulas.push_back(words);
  }
  const Call equation = operation.notation.empty() ? whole : plain(whole);
  proof.postcondition = derived_state(Contents({whole}, {&equation, 1}, {&equation, 1}), lettering);
  if (!invariant) return proof;

  if (const std::optional<Iterate>& iterate = invariant->iterate) {
    proof.pme = derived_state(iterate->pme, lettering);
    proof.invariant = derived_state(iterate->invariant, lettering);
    proof.before = derived_state(iterate->before, lettering, invariant->axes, false);
    proof.after = derived_state(iterate->after, lettering, invariant->axes, true);
    return proof;
  }
  proof.invariant = stated_state(whole, *invariant, lettering);
  if (invariant->axes.empty()) return proof;
  for (const std::string& each : split_outside_brackets(invariant->text, ',')) {
    const Direction direction = invariant->axes[0].direction;
    proof.before.formulas.push_back(lettering(substituted(each, whole, direction, false)));
    proof.after.formulas.push_back(lettering(substituted(each, whole, direction, true)));
  }
  return proof;
}

}  // namespace flag::tools::loops
