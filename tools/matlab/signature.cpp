#include "tools/matlab/signature.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <boost/algorithm/string/predicate.hpp>

#include "tools/derive/greek.hpp"
#include "tools/derive/notation.hpp"

namespace flag::tools::matlab {
namespace {

using Kind = Signature::Argument::Kind;

bool is_greek(std::string_view name) { return std::ranges::count(loops::greek_names, name) > 0; }

bool names_block_size(const std::string& name) {
  return std::ranges::any_of(std::array{"nb", "mb", "bs", "bl"},
                             [&](const char* start) { return boost::istarts_with(name, start); });
}

// Whether a parameter's name shows that it is a matrix. A block size may well be called b.
bool names_operand(const std::string& name, const loops::SourceFunction& function, const Operation& operation) {
  bool is_letter = false;
  for (std::size_t k = 0; k < operation.parameters.size(); ++k)
    is_letter |= name != "b" && boost::iequals(name, std::string{loops::letter_of(operation, k)});
  return is_letter ||
         std::ranges::count(function.results, name) + std::ranges::count(function.results, name + "_out") > 0 ||
         function.words.contains(name + "T") || function.words.contains(name + "TL") ||
         function.words.contains(name + "L");
}

[[noreturn]] void reject_signature(const loops::SourceText& file, const Operation& operation) {
  std::vector<char> inputs, outputs;
  for (std::size_t k = 0; const Parameter& parameter : operation.parameters) {
    const char letter = loops::letter_of(operation, k++);
    if (parameter.access != Access::write) inputs.push_back(letter);
    if (parameter.access != Access::read) outputs.push_back(letter);
  }
  reject("{}:{}: a loop for {} must be a function [{}] = name({}), with a block size last if it is blocked{}",
         file.path, file.functions.empty() ? 1 : file.functions[0].line, operation.name, fmt::join(outputs, ", "),
         fmt::join(inputs, ", "),
         operation.scalars == Scalars::none ? "" : ". A coefficient must be called alpha or beta");
}

}  // namespace

bool adds_to(const Operation& operation, std::size_t operand) {
  return operation.parameters[operand].access == Access::update && loops::terms_of(operation).size() > 1;
}

Signature::Signature(const loops::SourceText& file, const Operation& operation)
    : operands(operation.parameters.size()) {
  if (file.functions.empty()) reject_signature(file, operation);
  const std::vector<std::string>&parameters = file.functions[0].parameters, &results = file.functions[0].results;
  std::vector<std::size_t> open, places;  // the operands that have no argument yet, and the arguments with no meaning
  std::optional<std::size_t> scalar;
  std::size_t outputs = 0;
  for (std::size_t k = 0; k < operands.size(); ++k) {
    const Parameter& parameter = operation.parameters[k];
    if (parameter.access != Access::read && outputs++ < results.size()) {
      operands[k].result = results[outputs - 1];
      operands[k].holder = file.functions[0].holders[outputs - 1];
    }
    if (parameter.rows == '1' && parameter.cols == '1') scalar = k;
    open.push_back(k);
  }

  arguments.resize(parameters.size());
  const auto bind = [&](std::size_t place, std::size_t operand) {
    arguments[place] = {Kind::operand, operand};
    operands[operand].parameter = parameters[place];
    std::erase(open, operand);
  };
  for (std::size_t place = parameters.size(); place-- > 0;) {
    const std::string& name = parameters[place];
    if (scalar && is_greek(name)) {
      bind(place, *scalar);
      scalar.reset();
    } else if (operation.scalars != Scalars::none && (name == "alpha" || name == "beta")) {
      arguments[place].kind = name == "alpha" ? Kind::alpha : Kind::beta;
    } else {
      places.insert(places.begin(), place);
    }
  }

  const auto access_of = [&](std::size_t k) { return operation.parameters[k].access; };
  if (!places.empty() && places.back() + 1 == parameters.size() &&
      !names_operand(parameters.back(), file.functions[0], operation) &&
      (names_block_size(parameters.back()) ||
       std::ssize(places) > std::ssize(open) - std::ranges::count(open, Access::write, access_of))) {
    arguments.back().kind = Kind::block;
    places.pop_back();
  }
  if (places.empty() || places.size() > open.size() || outputs != results.size()) reject_signature(file, operation);
  for (const std::size_t place : places) bind(place, open.front());
  if (std::ranges::count(open, Access::read, access_of) > 0) reject_signature(file, operation);
}

}  // namespace flag::tools::matlab
