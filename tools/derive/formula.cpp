// One call as a formula, which comes from its operation's notation.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <ranges>
#include <sstream>

#include "tools/derive/cases.hpp"
#include "tools/derive/notation.hpp"

namespace flag::tools::loops {
namespace {

Factor parse_factor(const Operation& operation, const std::string& word) {
  const std::size_t at = word.ends_with(')') ? word.find('(') + 1 : 0;
  const auto parameter = std::ranges::find(operation.parameters, word[at], &Parameter::name);
  const std::string rest = word.substr(at + 1);
  if (parameter == operation.parameters.end() ||
      (at > 0 ? rest != ")" : !rest.empty() && rest != "ᵀ" && rest != "ᴴ" && rest != "⁻¹")) {
    reject("'{}' in the notation of {} is neither an operand nor a coefficient", word, operation.name);
  }
  const auto operand = static_cast<std::size_t>(parameter - operation.parameters.begin());
  return at > 0 ? Factor{operand, word.substr(0, at - 1), ""} : Factor{operand, "", rest};
}

bool has_outside_brackets(const std::string& text, std::string_view part) {
  int depth = 0;
  for (std::size_t k = 0; k < text.size(); ++k) {
    depth += (text[k] == '(' || text[k] == '[') - (text[k] == ')' || text[k] == ']');
    if (depth == 0 && text.compare(k, part.size(), part) == 0) return true;
  }
  return false;
}

// A scalar's sign, which is "" or "−", and its size.
std::pair<std::string, std::string> coefficient_text(const Scalar& scalar, const Naming& name) {
  if (scalar.is_view()) return {"", factor_text(scalar.view(), name)};
  const std::complex<double> value = scalar.value();
  const char* sign = value.real() < 0 ? "−" : "";
  if (std::abs(value.real()) == sample_alpha) return {sign, value.real() * value.imag() < 0 ? "ᾱ" : "α"};
  if (value.imag() != 0) return {"", fmt::format("({:g}{:+g}i)", value.real(), value.imag())};
  return {sign, fmt::format("{:g}", std::abs(value.real()))};
}

// The notation describes the reduced call. If that has a transposed or conjugated output, then so is the whole term.
std::vector<std::string> factor_texts(const Term& term, const Call& given, const Naming& name, const std::string& old) {
  const View& output = output_of(given);
  const Naming old_name = [&](const View&) { return old; };
  std::vector<std::string> texts;
  for (const Factor& factor : term.factors) {
    View A = factor.turned(given.operands[factor.operand]);
    A = (is_transposed(output) ? transpose(A) : A).toggled(output.object().flags & View::conjugated);
    const Structure structure = given.operation->parameters[factor.operand].structure;
    if (structure >= Structure::symmetric && is_transposed(A)) {
      A = structure == Structure::symmetric ? transpose(A) : adjoint(A);
    }
    const auto applied = [&](const View& x) { return factor.function + "(" + name(x) + ")"; };
    const Naming naming = !factor.function.empty()                      ? applied
                          : factor.operand == given.operation->output() ? old_name
                                                                        : name;
    texts.push_back(factor_text(A, naming, factor.power == "⁻¹"));
  }
  if (is_transposed(output)) std::ranges::reverse(texts);
  return texts;
}

std::string call_text(const Call& call, const Naming& name, const std::string& old) {
  const Operation& operation = *call.operation;
  const std::vector<std::string> order = arguments_of(operation);
  const auto place = [&](const std::string& word) { return std::ranges::find(order, word) - order.begin(); };
  std::multimap<std::ptrdiff_t, std::string> arguments;
  // A factor of 1 goes without saying, but an alpha that is no factor does not.
  const bool is_value = operation.scalars == Scalars::any_alpha && place("alpha") < std::ssize(order);
  if (is_value || (operation.scalars != Scalars::none && !call.alpha.is(1))) {
    const auto [sign, size] = coefficient_text(call.alpha, name);
    arguments.emplace(place("alpha"), sign + size);
  }
  for (std::size_t k = 0; k < operands_of(call).size(); ++k) {
    const Parameter& parameter = operation.parameters[k];
    if (parameter.access == Access::write || is_placeholder(call, k)) continue;
    arguments.emplace(place({parameter.name}), k == operation.output() ? old : factor_text(call.operands[k], name));
  }
  return fmt::format("{}({})", operation.name, fmt::join(std::views::values(arguments), ", "));
}

}  // namespace

std::vector<Term> terms_of(const Operation& operation) {
  std::vector<Term> terms;
  std::istringstream words(operation.notation);
  for (std::string word; words >> word;) {
    if (terms.empty() || word == "+") terms.emplace_back();
    if (word == "α" || word == "ᾱ" || word == "β") {
      terms.back().coefficient = word;
    } else if (word == "/") {
      terms.back().divides = true;
    } else if (word != "+") {
      terms.back().factors.push_back(parse_factor(operation, word));
    }
  }
  return terms;
}

std::vector<Factor> general_product(const Operation& operation) {
  const std::vector<Term> terms = terms_of(operation);
  const auto is_general_input = [&](const Factor& factor) {
    const Parameter& parameter = operation.parameters[factor.operand];
    return parameter.access == Access::read && parameter.structure == Structure::general && parameter.rows != '1' &&
           parameter.cols != '1' && factor.function.empty() && factor.power != "⁻¹";
  };
  const bool is_product = terms.size() == 2 && terms[0].coefficient == "β" && terms[1].factors.size() == 2;
  return is_product && std::ranges::all_of(terms[1].factors, is_general_input) ? terms[1].factors
                                                                               : std::vector<Factor>();
}

std::vector<std::string> arguments_of(const Operation& operation) {
  std::vector<std::string> arguments;
  const std::string& syntax = operation.syntax;
  std::istringstream words(syntax.substr(0, syntax.rfind(')')).substr(syntax.find('(') + 1));
  for (std::string word; std::getline(words >> std::ws, word, ',');) arguments.push_back(word);
  if (!syntax.empty()) return arguments;
  if (operation.scalars != Scalars::none) arguments.emplace_back("alpha");
  for (std::size_t k = 0; k < operation.parameters.size(); ++k) {
    if (k == operation.output() && operation.scalars >= Scalars::alpha_beta) arguments.emplace_back("beta");
    arguments.emplace_back(1, operation.parameters[k].name);
  }
  return arguments;
}

bool is_placeholder(const Call& call, std::size_t operand) {
  const View& A = call.operands[operand];
  const std::vector<Parameter>& parameters = call.operation->parameters;
  const char length = parameters[operand].rows;
  const auto has_length = [&](const Parameter& each) { return each.rows == length || each.cols == length; };
  const auto holds_it = [&](const View& B) { return !B.empty() && same_storage(A, B); };
  return A.length() == 0 && !parameters[operand].shape && std::ranges::count_if(parameters, has_length) == 1 &&
         std::ranges::any_of(operands_of(call), holds_it);
}

Call plain(Call call) {
  const bool transposed = is_transposed(output_of(call));
  const bool conjugated = output_of(call).is(View::conjugated);
  for (View& A : call.operands) {
    if (A.is(View::rows_reversed) && A.is(View::cols_reversed)) A = reverse(A);
    A = (transposed ? transpose(A) : A).with(0, View::reversed).toggled(conjugated ? View::conjugated : 0U);
  }
  if (conjugated) std::tie(call.alpha, call.beta) = std::pair(conjugate(call.alpha), conjugate(call.beta));
  if (transposed) call.side = call.side == left ? right : left;

  // On the right side the two factors change places.
  const std::vector<Factor> factors = general_product(*call.operation);
  if (call.side == left || factors.empty()) return call;
  const Operands given = call.operands;
  for (const int k : {0, 1}) {
    call.operands[factors[k].operand] = factors[k].turned(factors[1 - k].turned(given[factors[1 - k].operand]));
  }
  call.side = left;
  return call;
}

std::string factor_text(const View& A, const Naming& name, bool inverse) {
  std::string text = name(as_stored(A));
  const bool transposed = is_transposed(A);
  const bool conjugated = A.is(View::conjugated);
  if (conjugated && !transposed) {
    text = "conj(" + text + ")";
  } else if (transposed || inverse ? has_outside_brackets(text, " ")
                                   : has_outside_brackets(text, "+") || has_outside_brackets(text, "−")) {
    text = "(" + text + ")";
  }
  return text + (inverse ? "⁻" : "") + (transposed ? (conjugated ? "ᴴ" : "ᵀ") : inverse ? "¹" : "");
}

std::string formula(const Call& call, const Naming& name, const std::string& old) {
  // A notation describes one output, and has no word for an attribute.
  const Operation& operation = *call.operation;
  if (operation.notation.empty() || !operation.attributes.empty() || has_several_outputs(operation))
    return call_text(call, name, old);
  const Call given = reduced(usual_call(call));
  std::string text;
  for (const Term& term : terms_of(operation)) {
    Scalar scalar = term.coefficient.empty() ? Scalar(1) : term.coefficient == "β" ? given.beta : given.alpha;
    if ((term.coefficient == "ᾱ") != output_of(given).is(View::conjugated)) scalar = conjugate(scalar);
    if (term.coefficient == "β" && scalar.is(0)) continue;
    const auto [sign, size] = coefficient_text(scalar, name);
    std::vector<std::string> words = factor_texts(term, given, name, old);
    if (term.divides) {
      words.insert(words.end(), {"/", sign + size});
    } else if (size != "1" || words.empty()) {
      words.insert(words.begin(), size);
    }
    const bool negative = !sign.empty() && !term.divides;
    const std::string product = fmt::to_string(fmt::join(words, " "));
    // A sum that is only added to needs no brackets.
    const bool is_old_sum = !negative && product == "(" + old + ")";
    text += (text.empty() ? (negative ? "−" : "") : (negative ? " − " : " + ")) + (is_old_sum ? old : product);
  }
  return text;
}

}  // namespace flag::tools::loops
