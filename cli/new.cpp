#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "tools/derive/source.hpp"
#include "cli/target.hpp"

namespace flag::cli {
namespace {

struct Request {
  Target target;
  std::string variant, language = "cpp";
};

// Variants that differ only in their workspace share an invariant, so each gives it under its own number.
std::vector<derive::Invariant> invariants_of(const Operation& operation) {
  const derive::Derivation& derivation = derive::derivation_of(operation);
  if (derivation.invariants.empty()) {
    throw std::invalid_argument(derivation.obstacle + ", and no variant states its invariant as code");
  }
  std::vector<derive::Invariant> invariants = derivation.invariants;
  for (const Variant& variant : operation.variants) {
    const std::string name = derive::variant_number_in(variant.name);
    const auto shared = std::ranges::find(derivation.invariants, variant.invariant, &derive::Invariant::text);
    if (name.empty() || shared == derivation.invariants.end()) continue;
    if (std::ranges::count(invariants, name, &derive::Invariant::name) == 0)
      invariants.emplace_back(*shared).name = name;
  }
  return invariants;
}

derive::Invariant invariant_named(const Operation& operation, const std::string& name) {
  std::string known;
  for (const derive::Invariant& invariant : invariants_of(operation)) {
    if (invariant.name == name || invariant.name == "var" + name) return invariant;
    known += fmt::format("\n  {:<7}{}", invariant.name + " ", invariant.text);
  }
  throw std::invalid_argument(
      fmt::format("{}; give --variant and one of these:{}",
                  name.empty() ? "a variant is required" : operation.name + " has no variant " + name, known));
}

Status skeleton(const Request& request, const Common& common) {
  const bool c = request.language == "c";
  if (!c && request.language != "cpp" && request.language != "c++") {
    throw std::invalid_argument(fmt::format("--lang is c or cpp, and not '{}'", request.language));
  }
  const Selection selection = load(request.target, common.type);
  const Operation& operation = *selection.operation;
  const std::string prefix = request.variant.starts_with("unb_") ? "unb_" : "";
  const derive::Invariant invariant = invariant_named(operation, request.variant.substr(prefix.size()));
  const SourceFile file{.operation = operation,
                        .invariant = invariant,
                        .function = fmt::format("my_{}_{}{}", operation.name, prefix, invariant.name),
                        .blocked = prefix.empty(),
                        .definition = selection.defined_in,
                        .square_t = operation.name == "qr" && invariant.name != "var1"};
  const std::string code = c ? in_c(file) : in_cpp(file);
  if (invariant.iterate && !invariant.updates()) complain("warning: a loop with this invariant has to undo work");
  common.json ? print_json({{"function", file.function}, {"invariant", invariant.text}, {"source", code}})
              : print(code);
  return Status::success;
}

}  // namespace

Action declare_new(Options& options) {
  const auto request = std::make_shared<Request>();
  request->target.declare(options);
  options.option("--variant", "K", request->variant, "Which invariant: 3 or var3, or unb_var3 for an unblocked loop");
  options.option("--lang", "c|cpp", request->language, "The language (default: cpp)");
  options.footer("Example: flag new chol --variant 3 --lang c > my_chol.c");
  return [request](const Common& common) { return skeleton(*request, common); };
}

}  // namespace flag::cli
