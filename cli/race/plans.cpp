#include "cli/race/plans.hpp"

#include <algorithm>

namespace flag::race {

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
    entrants.push_back({name, device, std::string(name).insert(plan.variant().size(), ":" + std::to_string(block))});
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

}  // namespace flag::race
