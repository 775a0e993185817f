#include <flamegpu/api/operation.hpp>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "tools/derive/derivation.hpp"

namespace flag::cli {

namespace {

Status list(const std::string& name, const Common& common) {
  Json listed = Json::array();
  std::string text;
  bool has_derived = false;
  for (const Operation* definition : name.empty() ? operations() : std::vector{&operation(name)}) {
    text += fmt::format("{:<14}{}\n", definition->name + " ", definition->summary);
    Json variants = Json::array();
    const auto add_variant = [&](const std::string& variant, const std::string& invariant, bool derived = false) {
      variants.push_back(
          {{"name", variant}, {"invariant", invariant.empty() ? Json() : Json(invariant)}, {"derived", derived}});
      text += invariant.empty() ? fmt::format("  {}\n", variant)
                                : fmt::format("  {:<12}{}\n", variant + (derived ? "* " : " "), invariant);
      has_derived |= derived;
    };
    for (const Variant& variant : definition->variants)
      add_variant(variant.name, variant.invariant, tools::loops::is_derived(*definition, variant));
    for (const Variant& loop : tools::loops::derived_loops(*definition)) add_variant(loop.name, loop.invariant, true);
    if (!definition->pmes.empty()) add_variant("recursive", "");
    Json settings = Json::array();
    for (const Setting& setting : definition->settings) {
      const std::string values = setting.choices.empty() ? fmt::format("1..{}", setting.most)
                                                         : fmt::to_string(fmt::join(setting.choices, "|"));
      settings.push_back({{"name", setting.name}, {"summary", setting.summary}, {"values", values}});
      text += fmt::format("  leaf[{}={}]  {}\n", setting.name, values, setting.summary);
    }
    listed.push_back(
        {{"name", definition->name}, {"summary", definition->summary}, {"variants", variants}, {"settings", settings}});
  }
  if (has_derived) text += "\n* " + tools::loops::how_to_use_derived_loops(name.empty() ? "OP" : name) + "\n";
  common.json ? print_json({{"operations", listed}}) : print(text);
  return Status::success;
}

}  // namespace

Action declare_list(Options& options) {
  const auto name = std::make_shared<std::string>();
  options.positional("OP", *name, "One operation, such as chol (default: all)", false);
  options.footer("Each variant is shown with its loop invariant. A plan names variants: --plan var3:256/unb_var2");
  return [name](const Common& common) { return list(*name, common); };
}

}  // namespace flag::cli
