// What follows for a call from its operation's parameters and attributes.
#include <flamegpu/dispatch/parameters.hpp>

#include <flamegpu/core/context.hpp>

namespace flag {

Dim extent(const Call& call, char dimension) {
  for (std::size_t i = 0; i < call.operation->parameters.size(); ++i) {
    const auto [rows, cols] = core::dimensions_of(call.operation->parameters[i], call.side);
    if (rows == dimension) return call.operands[i].length();
    if (cols == dimension) return call.operands[i].width();
  }
  core::fail(FLAG_ERROR_ARGUMENT, core::site_of(call), "the operation has no dimension '{}'", dimension);
}

Call reduced(Call call) {
  if (std::exchange(call.side, left) == right) {
    for (View& operand : std::span(call.operands.data(), call.operation->parameters.size()))
      operand = transpose(operand);
  }
  if (call.operation->reduce) call.operation->reduce(call);
  return call;
}

AttributeValue attribute_of(const Call& call, std::string_view name) {
  for (std::size_t i = 0; const Operation::Attribute& attribute : call.operation->attributes) {
    const AttributeValue& given = call.attributes.at(i++);
    if (attribute.name == name) return given.index() == 0 ? attribute.default_value : given;
  }
  core::fail(FLAG_ERROR_ARGUMENT, core::site_of(call), "the operation has no attribute '{}'", name);
}

Matrix output_for(const Call& call, std::size_t index) {
  const Site site = call.site.in("output_for");
  if (!call.operation || index >= call.operation->parameters.size()) {
    core::fail(FLAG_ERROR_ARGUMENT, site, "the call's operation has no operand {}", index);
  }
  const auto& parameters = call.operation->parameters;
  std::size_t model = 0;
  while (model < parameters.size() && (model == index || parameters[model].shape)) ++model;
  if (model == parameters.size()) core::fail(FLAG_ERROR_ARGUMENT, site, "no other operand gives the output its type");
  const View& first = call.operands[model];
  const Parameter& parameter = parameters[index];
  if (index == 1 && call.operation->companion) {
    Matrix companion = call.operation->companion(first);
    if (parameter.access == Access::write) set(0, companion, site);
    return companion;
  }
  const auto size_of = [&](char letter) -> Dim {
    const auto has_letter = [&](const Parameter& other) { return other.rows == letter || other.cols == letter; };
    if (letter == '1') return 1;
    if (std::ranges::any_of(std::span(parameters).first(index), has_letter)) return extent(call, letter);
    core::fail(FLAG_ERROR_ARGUMENT, site, "{} has no shape rule, and no operand before it has its dimension '{}'",
               parameter.name, letter);
  };
  const auto [down, across] = core::dimensions_of(parameter, call.side);
  const auto [rows, cols] =
      parameter.shape ? core::shape_for(parameter, call) : Parameter::Shape{size_of(down), size_of(across)};
  const auto chosen = [](Dim size) { return size == Parameter::Shape::any ? 1 : size; };
  const Type type = parameter.elements == Elements::pivots ? Type::int32
                    : parameter.elements == Elements::real ? real_type(first.type(site))
                                                           : first.type(site);
  Matrix output(type, chosen(rows), chosen(cols), first.device(site), site);
  set(0, output, site);
  return output;
}

}  // namespace flag
