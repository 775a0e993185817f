#include "tools/show/proof.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tools/derive/cases.hpp"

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
class StatedInvariant {
 public:
  StatedInvariant(const Call& whole, const Invariant& invariant, const Lettering& lettering)
      : halves_{whole},
        thirds_{whole},
        lettering_(lettering),
        equations_(split_outside_brackets(invariant.text, ',')),
        others_(equations_) {
    const Parameter& parameter = whole.operation->parameters[output_];
    const Direction direction = invariant.axes.empty() ? forward : invariant.axes[0].direction;
    axes_ = invariant.axes;
    // A loop down the diagonal of a rectangle may name only the dimension of its pivots.
    if (invariant.text.starts_with(letter_of(*whole.operation, output_) + std::string("TL = ")))
      axes_ = {{parameter.rows, direction}, {parameter.cols, direction}};
    for (const Axis& axis : axes_) {
      halves_.cuts[axis.dimension].resize(3);
      thirds_.cuts[axis.dimension].resize(4);
    }
    for (const Cell& cell : halves_.cells()) {
      if (cell.operand != output_) continue;
      const std::string name = name_of(cell, halves_);
      const auto found =
          std::ranges::find_if(others_, [&](const std::string& each) { return each.starts_with(name + " = "); });
      values_[cell] = found != others_.end() ? found->substr(name.size() + 3) : hatted(name[0]) + name.substr(1);
      if (found != others_.end()) others_.erase(found);
    }
  }

  Assertion on_quadrants() const {
    Assertion state;
    const auto holds = [&](const Cell& cell) { return values_.at(cell); };
    if (others_ != equations_) state.matrices.push_back(matrix_equation(halves_, output_, holds, lettering_));
    for (const std::string& equation : others_) state.formulas.push_back(lettering_(equation));
    return state;
  }

  // Before the updates or after them. The quadrants are only replaced by their blocks if the products of those cannot
  // be written out.
  Assertion on_blocks(bool after) const {
    bool is_complete = values_.size() == 4;
    const auto holds = [&](const Cell& cell) {
      const auto half = [&](std::size_t index) -> std::size_t { return index >= indices('T', after).size(); };
      const auto text = multiplied_out(values_.at({output_, half(cell.i), half(cell.j)}), cell, after);
      is_complete &= text.has_value();
      return text.value_or("");
    };
    Assertion state;
    if (is_complete) state.matrices.push_back(matrix_equation(thirds_, output_, holds, lettering_, axes_, after));
    if (!is_complete) state.matrices.clear();
    for (const std::string& each : is_complete ? others_ : equations_)
      state.formulas.push_back(lettering_(substituted(each, after)));
    return state;
  }

 private:
  static bool is_part(const Token& token) {
    return token.kind == Token::Kind::symbol && !token.subscript.empty() && token.subscript.size() <= 2 &&
           token.subscript.find_first_not_of("TBLR") == std::string::npos;
  }

  // The numbers of the blocks that make up one half.
  std::string indices(char half, bool after) const {
    const std::size_t first = (axes_[0].direction == forward) == after ? 2 : 1;
    return half == 'T' || half == 'L' ? std::string("012", first) : std::string("012").substr(first);
  }

  // One block of a matrix that has the shape of the output, such as U01 of L\U.
  std::string block(Token matrix, char i, char j) const {
    const Operation& operation = *halves_.whole.operation;
    if (i != j && output_of(halves_.whole).is(i < j ? View::lower : View::upper)) {
      const bool is_mirrored = operation.parameters[output_].structure >= Structure::symmetric &&
                               matrix.text[0] == letter_of(operation, output_);
      return is_mirrored ? not_stored : "0";
    }
    if (i != j) matrix.text = i > j ? matrix.text.front() : matrix.text.back();
    return matrix.stem() + i + j;
  }

  // A block of a sum such as "ÃBR − LBL UTR", whose terms have one or two quadrants and no power.
  std::optional<std::string> multiplied_out(const std::string& value, const Cell& cell, bool after) const {
    const char i = "012"[cell.i], j = "012"[cell.j];
    const std::vector<Token> tokens = tokens_of(value);
    const auto is_plain = [&](std::size_t k) {
      return k < tokens.size() && is_part(tokens[k]) && tokens[k].subscript.size() == 2 && tokens[k].power.empty();
    };
    std::string text, sign = "+";
    for (std::size_t k = 0; k < tokens.size(); ++k) {
      const Token& token = tokens[k];
      if (token.text == "+" || token.text == "−") sign = token.text;
      if (token.text == sign || token.text == " ") {
        text += token.text;
      } else if (!is_plain(k) || (is_plain(k + 2) && is_plain(k + 4))) {
        return {};
      } else if (!is_plain(k + 2)) {
        text += block(token, i, j);
      } else {
        std::vector<std::string> products;
        for (const char inner : indices(token.subscript[1], after))
          products.push_back(block(token, i, inner) + " " + block(tokens[k + 2], inner, j));
        text += fmt::to_string(fmt::join(products, " " + sign + " "));
        k += 2;
      }
    }
    return text;
  }

  // A text with each part replaced by its blocks, such as "[A11 A12; A21 A22]" for ABR.
  std::string substituted(const std::string& text, bool after) const {
    std::string result;
    for (Token& token : tokens_of(text)) {
      token.inside = substituted(token.inside, after);
      result += is_part(token) ? in_blocks(token, after) + token.power : token.written();
    }
    return result;
  }

  std::string in_blocks(const Token& part, bool after) const {
    const std::string& place = part.subscript;
    std::string all;
    for (const char i : indices(place[0], after)) {
      if (!all.empty()) all += place[0] == 'T' || place[0] == 'B' ? "; " : " ";
      if (place.size() == 1) all += part.stem() + i;
      for (const char j : place.size() == 1 ? "" : indices(place[1], after))
        all += (all.empty() || all.ends_with(' ') ? "" : " ") + block(part, i, j);
    }
    return all.find(' ') == std::string::npos ? all : "[" + all + "]";
  }

  Partitioning halves_, thirds_;  // only the numbers of their blocks mean anything
  std::size_t output_ = halves_.whole.operation->output();
  const Lettering& lettering_;
  std::vector<Axis> axes_;
  std::vector<std::string> equations_, others_;  // the latter give no part of the main output
  std::map<Cell, std::string> values_;
};

// "L is lower triangular", or nothing for a general matrix.
std::string structure_in_words(const Call& whole, std::size_t k) {
  const Operation& operation = *whole.operation;
  const Structure structure = operation.parameters[k].structure;
  const View& A = whole.operands[k];
  const char letter = letter_of(operation, k);
  // A product may be added to one triangle of any matrix.
  if (structure == Structure::general ||
      (structure == Structure::triangular && is_written(whole, k) && takes_alpha(operation)))
    return "";
  const char* triangle = A.is(View::lower) ? "lower" : "upper";
  if (structure == Structure::triangular)
    return fmt::format("{} is {}{} triangular", letter, is_unit_triangle(operation, k) ? "unit " : "", triangle);
  return fmt::format("{} is {}{}, and stored in its {} triangle", letter,
                     structure == Structure::symmetric || !is_complex(A.type()) ? "symmetric" : "Hermitian",
                     structure > Structure::hermitian ? " positive definite" : "", triangle);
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

bool is_unit_triangle(const Operation& operation, std::size_t operand) {
  return case_of(operation).unit && operation.parameters[operand].structure == Structure::triangular;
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
  const StatedInvariant stated(whole, *invariant, lettering);
  proof.invariant = stated.on_quadrants();
  if (!invariant->axes.empty())
    std::tie(proof.before, proof.after) = std::pair(stated.on_blocks(false), stated.on_blocks(true));
  const bool has_pivots = std::ranges::count(operation.parameters, Elements::pivots, &Parameter::elements) > 0;
  if (has_pivots && invariant->text.find("Ã") != std::string::npos && invariant->text.find("Ã = ") == std::string::npos)
    proof.note = "Ã is Â with the interchanges so far";
  return proof;
}

}  // namespace flag::tools::loops
