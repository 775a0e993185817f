#include "tools/compare/candidates.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace flag::compare {

bool is_unblocked(const Plan& plan) { return plan.variant().starts_with("unb_"); }

std::vector<Entrant> with_blocks(const Operation& operation, const Plan& plan, std::span<const Dim> blocks,
                                 const Device& device) {
  check_plan(operation, plan);
  const std::string name = plan.text();
  const bool takes_block =
      !plan.is_default() && plan.variant() != "default" && plan.variant() != "leaf" && !is_unblocked(plan);
  if (blocks.empty() || !takes_block || plan.names_block()) return {{name, device, plan}};
  std::vector<Entrant> entrants;
  for (const Dim block : blocks) {
    entrants.push_back({name, device, std::string(name).insert(plan.variant().size(), fmt::format(":{}", block))});
  }
  return entrants;
}

std::vector<Entrant> every_variant(const Operation& operation, std::span<const Dim> blocks, const Device& device) {
  std::vector<Entrant> entrants{{"default", device}};
  for (const Variant& variant : operation.variants) {
    std::ranges::move(with_blocks(operation, variant.name, blocks, device), std::back_inserter(entrants));
  }
  if (!operation.pmes.empty()) entrants.push_back({"recursive", device, "recursive"});
  std::ranges::stable_partition(entrants, [](const Entrant& entrant) { return !is_unblocked(entrant.plan); });
  return entrants;
}

std::vector<Entrant> every_setting(const Operation& operation, const Device& device) {
  std::vector<Entrant> entrants{{"default", device}};
  if (device.on_host()) return entrants;
  std::vector<std::string> starts{"leaf["};
  for (const Setting& setting : operation.settings) {
    const char* end = &setting == &operation.settings.back() ? "]" : ",";
    for (const std::string& start : std::exchange(starts, {})) {
      for (const std::string& choice : setting.choices)
        starts.push_back(fmt::format("{}{}={}{}", start, setting.name, choice, end));
    }
  }
  for (const std::string& plan : starts) entrants.push_back({plan, device, plan});
  return entrants;
}

}  // namespace flag::compare
