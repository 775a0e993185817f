// Rewriting a formula for the reader of one loop: for real numbers, for α = 1, and with letters that tell the shapes.
#include <boost/algorithm/string/replace.hpp>

#include "tools/derive/greek.hpp"
#include "tools/derive/notation.hpp"

namespace flag::tools::loops {
namespace {

using Kind = Token::Kind;

bool is_factor(const Token& token) { return token.kind == Kind::symbol || token.kind == Kind::group; }

std::string joined(const std::vector<Token>& tokens) {
  std::string text;
  for (const Token& token : tokens) text += token.written();
  return text;
}

// What a function of one matrix does to a 1 × 1 matrix.
enum class OnScalars { unknown, nothing, root, reciprocal };

// No definition says so, but a few calls show it.
OnScalars on_scalars(const Operation& operation, bool is_real) try {
  if (operation.parameters.size() != 1 || !operation.leaf || !operation.attributes.empty()) return OnScalars::unknown;
  const auto maps = [&](std::complex<double> from, std::complex<double> to) {
    const Sample sample(operation, is_real ? Type::float64 : Type::complex128, std::array<Dim, 1>{1});
    const View element = general(sample.call().operands[0]);
    set(from, element);
    return submit(sample.call()) == 0 && std::abs(value_of(element) - to) < 1e-6;
  };
  const DefaultDevice on_cpu;
  const std::complex<double> z(-4, is_real ? 0 : 2);
  if (maps(4, 4) && maps(z, z)) return OnScalars::nothing;
  if (maps(4, 2) && maps(9, 3)) return OnScalars::root;
  return maps(4, 0.25) && maps(5, 0.2) ? OnScalars::reciprocal : OnScalars::unknown;
} catch (const Error&) {
  return OnScalars::unknown;
}

}  // namespace

std::string in_real_terms(std::string text) {
  boost::replace_all(text, "ᴴ", "ᵀ");
  boost::replace_all(text, "ᾱ", "α");
  if (text.find("conj(") == std::string::npos) return text;
  std::vector<Token> tokens = tokens_of(text);
  for (Token& token : tokens) {
    token.inside = in_real_terms(token.inside);
    if (token.kind != Kind::group || token.text != "conj") continue;
    token.text.clear();
    if (tokens_of(token.inside).size() == 1) token = {Kind::word, token.inside + token.power};
  }
  return joined(tokens);
}

Lettering::Lettering(const Partitioning& blocks, bool unblocked)
    : operation_(blocks.whole.operation),
      is_real_(!is_complex(blocks.whole.operands[0].type()) && !is_complex(output_of(blocks.whole).type())),
      unblocked_(unblocked),
      alpha_(blocks.whole.alpha.is(1) && takes_alpha(*operation_) ? "" : "α") {
  const auto side = [&](char dimension) {
    return dimension == '1' ? Side::one : blocks.cuts.contains(dimension) ? Side::cut : Side::whole;
  };
  for (std::size_t k = 0; k < operation_->parameters.size(); ++k) {
    const Parameter& parameter = operation_->parameters[k];
    // A count, such as a rank, is no element of anything.
    if (parameter.elements == Elements::pivots && parameter.rows == '1') continue;
    shapes_[letter_of(*operation_, k)] = {side(parameter.rows), side(parameter.cols)};
  }
  const std::string& result = operation_->result;
  Shape part = shapes_[letter_of(*operation_, operation_->output())];
  part.is_result = true;
  if (result.size() == 3) {
    shapes_.emplace(result[2], part);
    part.is_unit = true;  // of L\U, the diagonal holds U's
  }
  if (result.size() == 1 || result.size() == 3) shapes_.emplace(result[0], part);

  // An element α11 and a coefficient α would be hard to tell apart, so the coefficient takes a letter that is free.
  const auto is_in_use = [&](const std::string& greek) {
    return std::ranges::any_of(shapes_, [&](const auto& entry) {
      const auto& [letter, shape] = entry;
      const auto can_be_thin = [&](Side each) { return each == Side::one || (unblocked && each == Side::cut); };
      return greek_for(letter) == greek && can_be_thin(shape.rows) && can_be_thin(shape.cols);
    });
  };
  for (const char* other : {"σ", "θ", "κ"}) {
    if (is_in_use(alpha_)) alpha_ = other;
  }
}

Lettering::Block Lettering::block_of(const Token& symbol) const {
  const std::string& place = symbol.subscript;
  if (symbol.kind != Kind::symbol || !is_letter(symbol.text[0])) return {};
  // Two digits after any other letter, such as a workspace's, can only come from a sweep down a diagonal.
  const auto found = shapes_.find(symbol.text.back());
  if (found == shapes_.end() && place.size() != 2) return {};
  const Shape shape = found != shapes_.end() ? found->second : Shape{Side::cut, Side::cut};
  const bool is_scalar = shape.rows == Side::one && shape.cols == Side::one;
  if (is_scalar) return {place.empty(), place.empty(), shape};
  if (!unblocked_ || place.empty() || std::ssize(place) != (shape.rows == Side::cut) + (shape.cols == Side::cut))
    return {};
  const bool row = shape.rows == Side::cut && place.front() == '1';
  const bool column = shape.cols == Side::cut && place.back() == '1';
  return {row || (column && shape.rows == Side::one), column || (row && shape.cols == Side::one), shape};
}

// Gives a thin block its small or Greek letter. A row is the transpose of a column, so its powers change too.
Token Lettering::lettered(Token symbol, bool in_statement) const {
  const auto [row, column, shape] = block_of(symbol);
  if (!row && !column) return symbol;
  // A statement names the element that holds a part of the result.
  const bool as_stored = in_statement && row && column && shape.is_result && !shape.is_unit;
  const char letter = as_stored ? letter_of(*operation_, operation_->output()) : symbol.text.back();
  symbol.text = row && column ? greek_for(letter) : std::string(1, static_cast<char>(std::tolower(letter)));
  if (!row) return symbol;
  const std::string power = std::exchange(symbol.power, "");
  if (power.ends_with("ᴴ")) symbol = {.kind = Kind::group, .text = "conj", .bracket = '(', .inside = symbol.written()};
  symbol.power = power.starts_with("⁻") ? "⁻¹" : power.empty() && !column ? "ᵀ" : "";
  return symbol;
}

// Writes a function of a scalar or a row as a teacher would. Other groups only have their contents rewritten.
Token Lettering::simplified(Token group, const Context& context) const {
  const std::vector<Token> inside = tokens_of(group.inside);
  const Block first = inside.empty() ? Block() : block_of(inside[0]);
  const bool is_single = inside.size() == 1;
  group.inside = rewritten(group.inside, {context.in_statement, group.bracket == '['});
  if (group.text == "conj" && is_single && first.row && !first.column && inside[0].power.empty()) {
    Token adjoint = lettered(inside[0], context.in_statement);
    adjoint.power = "ᴴ";
    return adjoint;
  }
  if (!first.row || !first.column || group.text.empty() || split_outside_brackets(group.inside, ',').size() > 1)
    return group;
  const bool names_part = group.text == "tril" || group.text == "triu" || group.text == "diag";
  if (names_part && is_single && inside[0].power.empty()) {
    Token element = inside[0];
    element.power = group.power;
    return lettered(element, context.in_statement);
  }
  const auto found = std::ranges::find(known_, group.text, &Operation::name);
  const Operation* called = group.text == operation_->name ? operation_ : found != known_.end() ? *found : nullptr;
  const OnScalars effect = called && group.power.empty() ? on_scalars(*called, is_real_) : OnScalars::unknown;
  if (effect == OnScalars::unknown) return group;
  const std::string argument = is_single ? group.inside : "(" + group.inside + ")";
  return {Kind::word,
          effect == OnScalars::nothing ? group.inside : (effect == OnScalars::root ? "√" : "1 / ") + argument};
}

std::string Lettering::rewritten(std::string_view text, const Context& context) const {
  std::vector<Token> tokens = tokens_of(text);
  // Whether the product that has token k goes on in this direction. In a joined block, spaces separate the columns.
  const auto goes_on = [&](std::size_t k, std::ptrdiff_t way) {
    return !context.in_matrix && k + 2 * way < tokens.size() && tokens[k + way].text == " " &&
           is_factor(tokens[k + 2 * way]);
  };
  std::string done, divisors;
  bool has_factor = false;
  for (std::size_t k = 0; k < tokens.size(); ++k) {
    Token token = tokens[k];
    const bool is_alpha = token.written() == "α" || token.written() == "ᾱ";
    const std::vector<Token> inside = tokens_of(token.inside);
    const Block block = block_of(token.text.starts_with("unit_") && inside.size() == 1 ? inside[0] : token);
    const bool is_scalar = block.row && block.column, is_divisor = done.ends_with("/ ");
    const bool is_one = is_alpha ? alpha_.empty() : is_scalar && (block.shape.is_unit || token.kind == Kind::group);
    if (!is_alpha) {
      token = token.kind == Kind::group ? simplified(token, context) : lettered(token, context.in_statement);
    } else if (alpha_ != "α") {
      token.text = is_one ? "1" : token.text == "α" ? alpha_ : "conj(" + alpha_ + ")";
    }
    const bool continues = (is_alpha || is_factor(tokens[k])) && goes_on(k, 1);
    const bool divides = !is_one && token.power == "⁻¹" && (is_scalar || (inside.size() == 1 && !token.bracket));
    if (divides) divisors += " / " + token.stem() + token.subscript;
    if (!divides && (!is_one || is_divisor || (!continues && !has_factor))) {
      const bool is_whole_side = done.ends_with("= ") && k + 1 == tokens.size() && divisors.empty();
      done += is_whole_side && token.written() == "(" + token.inside + ")" ? token.inside : token.written();
      has_factor = continues;
      if (continues) done += tokens[++k].text;
    } else if (continues) {
      ++k;
    } else if (std::exchange(has_factor, false)) {
      done.pop_back();
    } else {
      done += "1";
    }
    if (!continues) done += std::exchange(divisors, "");
  }
  return done;
}

std::string Lettering::operator()(const std::string& text) const {
  return rewritten(is_real_ ? in_real_terms(text) : text, {text.find(" := ") != std::string::npos, false});
}

}  // namespace flag::tools::loops
