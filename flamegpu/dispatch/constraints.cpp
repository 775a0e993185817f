// The types and the relations between dimensions to which an operation limits its calls.
#include <flamegpu/core/context.hpp>
#include <flamegpu/dispatch/parameters.hpp>
#include <flamegpu/memory/storage.hpp>

#include <fmt/ranges.h>

#include <charconv>
#include <ranges>

namespace flag {
namespace {

// A dimension's letter, or with none a number.
struct Quantity {
  char letter = 0;
  Dim number = 0;
};

// large ≥ small + gap
struct Inequality {
  Quantity large, small;
  Dim gap;
  std::size_t constraint;
};

std::optional<Quantity> quantity_in(std::string_view text, const Operation& operation) {
  const auto is_named = [&](const Parameter& each) { return each.rows == text[0] || each.cols == text[0]; };
  if (text.size() == 1 && text != "1" && std::ranges::any_of(operation.parameters, is_named)) return Quantity{text[0]};
  int number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number < 0) return {};
  return Quantity{.number = number};
}

std::vector<Inequality> inequalities_of(const Operation& operation, const Site& site = {}) {
  std::vector<Inequality> all;
  for (std::size_t index = 0; index < operation.constraints.size(); ++index) {
    std::string text = operation.constraints[index];
    std::erase(text, ' ');
    const std::size_t from = std::min(text.find_first_of("<=>"), text.size());
    const std::size_t to = std::min(text.find_first_not_of("<=>", from), text.size());
    const std::string relation = text.substr(from, to - from);
    const auto a = quantity_in(text.substr(0, from), operation), b = quantity_in(text.substr(to), operation);
    const std::size_t known = all.size();
    if (a && b && (a->letter != 0 || b->letter != 0)) {
      const Dim gap = relation.size() == 1 ? 1 : 0;
      if (relation == ">" || relation == ">=" || relation == "==") all.push_back({*a, *b, gap, index});
      if (relation == "<" || relation == "<=" || relation == "==") all.push_back({*b, *a, gap, index});
    }
    if (all.size() > known) continue;
    core::fail(FLAG_ERROR_ARGUMENT, site,
               "the constraint '{}' must compare two dimensions of {}, or one and a number, with <, <=, ==, >= or >",
               operation.constraints[index], operation.name);
  }
  return all;
}

bool is_broken(const Inequality& inequality, const Operation::Sizes& sizes) {
  const auto& [large, small, gap, constraint] = inequality;
  const auto is_known = [&](const Quantity& side) { return side.letter == 0 || sizes.contains(side.letter); };
  const auto size = [&](const Quantity& side) { return side.letter == 0 ? side.number : sizes.at(side.letter); };
  return is_known(large) && is_known(small) && size(large) - gap < size(small);
}

[[noreturn]] void reject_shape(const Call& call, const Inequality& broken) {
  std::vector<std::string> shapes, sizes;
  for (std::size_t i = 0; const Parameter& parameter : call.operation->parameters) {
    const char name = call.site.operands ? call.site.operands[i] : parameter.name;
    shapes.push_back(fmt::format("{} is {}", name, core::shape_of(call.operands[i++])));
  }
  for (const char letter : {broken.large.letter, broken.small.letter}) {
    if (letter != 0) sizes.push_back(fmt::format("{} = {}", letter, extent(call, letter)));
  }
  core::fail(FLAG_ERROR_SIZE, core::site_of(call), "sizes do not conform: {}; {} needs {}, but {}",
             fmt::join(shapes, ", "), call.operation->name, call.operation->constraints[broken.constraint],
             fmt::join(sizes, " and "));
}

[[noreturn]] void reject_type(const Call& call) {
  const auto names = call.operation->types | std::views::transform([](Type type) { return name_of(type); });
  core::fail(FLAG_ERROR_TYPE, core::site_of(call), "{} is {}, and {} takes only {}",
             call.site.operands ? call.site.operands[0] : call.operation->parameters[0].name,
             name_of(call.operands[0].type()), call.operation->name, fmt::join(names, " or "));
}

}  // namespace

std::string broken_constraint(const Operation& operation, const Operation::Sizes& sizes) {
  for (const Inequality& inequality : inequalities_of(operation)) {
    if (is_broken(inequality, sizes)) return operation.constraints[inequality.constraint];
  }
  return "";
}

Operation::Sizes allowed_sizes(const Operation& operation, Operation::Sizes sizes) {
  const std::vector<Inequality> all = inequalities_of(operation);
  // Sizes first grow to their lower bounds. Those that then pass a fixed upper bound shrink, and take others with them.
  for (const bool grows : {true, false}) {
    for (std::size_t pass = 0; pass < all.size(); ++pass) {
      for (const Inequality& inequality : all) {
        const auto& [large, small, gap, constraint] = inequality;
        if ((grows ? large : small).letter == 0 || !is_broken(inequality, sizes)) continue;
        const Quantity& bound = grows ? small : large;
        const Dim size = bound.letter == 0 ? bound.number : sizes.at(bound.letter);
        sizes[(grows ? large : small).letter] = grows ? size + gap : std::max<Dim>(size - gap, 0);
      }
    }
  }
  return sizes;
}

void core::add_domain_check(Operation& operation, const Site& site) {
  if (operation.constraints.empty() && operation.types.empty()) return;
  std::vector<Inequality> inequalities = inequalities_of(operation, site);
  Operation::Sizes least;
  for (const Parameter& parameter : operation.parameters) least[parameter.rows] = least[parameter.cols] = 0;
  if (!broken_constraint(operation, allowed_sizes(operation, least)).empty()) {
    fail(FLAG_ERROR_ARGUMENT, site, "no sizes keep the constraints of {}: {}", operation.name,
         fmt::join(operation.constraints, ", "));
  }
  operation.check = [inequalities = std::move(inequalities), further = std::move(operation.check)](const Call& call) {
    if (!call.operation->takes(checked_storage(call.operands[0]).type)) reject_type(call);
    const auto size = [&](const Quantity& side) { return side.letter == 0 ? side.number : extent(call, side.letter); };
    for (const Inequality& each : inequalities) {
      if (size(each.large) - each.gap < size(each.small)) reject_shape(call, each);
    }
    if (further) further(call);
  };
}

}  // namespace flag
