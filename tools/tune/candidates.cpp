// What a search tries, and in which order.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <map>

#include "tools/derive/derivation.hpp"
#include "tools/tune/search.hpp"
#include "tools/tune/stability.hpp"

namespace flag::tune {
namespace {

using Choices = std::vector<Choice>;

// Of the sizes up to n / 2, the `count` that are nearest to `wanted` by ratio, with the nearest first.
std::vector<Dim> nearest(std::vector<Dim> sizes, Dim n, double wanted, std::size_t count) {
  std::erase_if(sizes, [&](Dim size) { return 2 * size > n; });
  std::ranges::stable_sort(sizes, {}, [&](Dim size) { return std::abs(std::log(static_cast<double>(size) / wanted)); });
  sizes.resize(std::min(count, sizes.size()));
  return sizes;
}

// On the host, these are multiples of the height of the kernels' micro-panels.
std::vector<Dim> block_sizes(const Space& space) {
  const double root = std::sqrt(space.n);
  if (space.on_host) return nearest({16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 576}, space.n, 4.5 * root, 6);
  return nearest({16, 32, 64, 128, 256, 384, 512, 768, 1024, 2048}, space.n, 6 * root, 5);
}

std::vector<Dim> tile_sizes(const Space& space) {
  const Operation& operation = *space.operation;
  // Tasks pay only where they can run side by side, and where arithmetic is the limit.
  if ((space.on_host && space.threads == 1) || operation.bytes) return {};
  if (operation.pmes.empty() && !operation.by_blocks && operation.variants.empty()) return {};
  if (!space.on_host) return block_sizes(space);
  return nearest({24, 48, 72, 96, 120, 144, 192, 240, 288, 384, 480}, space.n, 4.5 * std::sqrt(space.n), 6);
}

Choice blocked(std::string_view variant, Dim block) { return {fmt::format("{}:{}", variant, block)}; }

bool is_blocked(const Choice& choice) { return choice.tile == 0 && Plan(choice.plan).names_block(); }
bool is_tiled(const Choice& choice) { return choice.tile > 0; }
bool is_leaf(const Choice& choice) {
  return choice.tile == 0 && !choice.vendor && Plan(choice.plan).variant() == "leaf";
}

// A stage that varies the fastest choice of one kind, if there is any.
Stage varying(bool (*is_of_kind)(const Choice&), std::function<Choices(const Choice&)> vary) {
  return [is_of_kind, vary = std::move(vary)](const Ranking& ranking) {
    const auto best = std::ranges::find_if(ranking, is_of_kind, &Measured::choice);
    return best == ranking.end() ? Choices{} : vary(best->choice);
  };
}

Stage fixed(Choices choices) {
  return [choices = std::move(choices)](const Ranking&) { return choices; };
}

Choices seeds(const Space& space) {
  Choices choices{space.earlier};
  if (space.operation->leaf && is_as_stable_as_default(*space.operation, "leaf")) choices.push_back({"leaf"});
  if (space.has_vendor && space.operation->scalars != Scalars::none) choices.push_back({.vendor = true});
  return choices;
}

// Right-looking variants have the higher numbers, and are the likelier winners.
Choices variants(const Space& space) {
  const std::vector<Dim> blocks = block_sizes(space);
  Choices choices;
  if (blocks.empty()) return choices;
  const Operation& operation = *space.operation;
  const auto is_stable = [&](std::string_view variant) {
    return is_as_stable_as_default(operation, blocked(variant, 8).plan);
  };
  for (const Variant& variant : operation.variants) {
    // A program that follows the tuning file does not have the derived loops.
    if (tools::loops::is_derived(operation, variant)) continue;
    if (!variant.name.starts_with("unb_")) {
      if (is_stable(variant.name)) choices.insert(choices.begin(), blocked(variant.name, blocks.front()));
    } else if (operation.pmes.empty() && !operation.by_blocks && is_as_stable_as_default(operation, variant.name)) {
      // With no PME, an unblocked variant may be an algorithm of its own.
      choices.push_back({variant.name});
    }
  }
  if (!operation.pmes.empty() && is_stable("recursive")) choices.push_back(blocked("recursive", blocks.front()));
  return choices;
}

Choices other_blocks(const Space& space, const Choice& best) {
  Choices choices;
  for (const Dim block : block_sizes(space)) choices.push_back(blocked(Plan(best.plan).variant(), block));
  return choices;
}

Choices other_tiles(const Space& space, const Choice& best) {
  Choices choices;
  for (const Dim tile : tile_sizes(space)) choices.push_back({.tile = tile, .merge = best.merge});
  return choices;
}

Choices other_merges(const Space& space, const Choice& best) {
  Choices choices;
  for (const Dim merge : {2, 3, 5, 8}) {
    if (2 * merge * best.tile <= space.n) choices.push_back({best.plan, best.tile, merge});
  }
  return choices;
}

// The best variant, run by blocks on the best tiles.
Choices variant_by_blocks(const Ranking& ranking) {
  const auto loop = std::ranges::find_if(ranking, is_blocked, &Measured::choice);
  const auto tiles = std::ranges::find_if(ranking, is_tiled, &Measured::choice);
  if (loop == ranking.end() || tiles == ranking.end()) return {};
  const Plan plan(loop->choice.plan);
  const Choice& best = tiles->choice;
  return {{blocked(plan.variant(), best.tile).plan, best.tile, best.merge},
          {blocked(plan.variant(), 2 * best.tile).plan, best.tile, best.merge}};
}

// Atomic sums are left out, because a call with no plan must give the same bits in every run.
std::vector<std::string> values_of(const Setting& setting) {
  constexpr int max_tried = 256;
  std::vector<std::string> values = setting.choices;
  std::erase(values, "atomic");
  if (!setting.choices.empty()) return values;
  for (int value = 1; value <= std::min(setting.most, max_tried); value *= 2) values.push_back(std::to_string(value));
  return values;
}

Choices other_values(const Operation& operation, const Setting& varied, const Choice& best) {
  const Plan plan(best.plan);
  std::map<std::string, std::string> values(plan.settings().begin(), plan.settings().end());
  Choices choices;
  for (const std::string& value : values_of(varied)) {
    values[varied.name] = value;
    std::vector<std::string> parts;
    for (const Setting& setting : operation.settings) {
      if (values.contains(setting.name)) parts.push_back(setting.name + "=" + values[setting.name]);
    }
    choices.push_back({fmt::format("leaf[{}]", fmt::join(parts, ","))});
  }
  return choices;
}

// The best loop, with the matrix products that it calls on each value of their kernel's first setting.
Choices other_products(const Choice& best) {
  if (!Plan(best.plan).overrides().empty()) return {};
  std::map<std::size_t, std::vector<std::string>> overrides;  // by the place of the value among the choices
  for (const Operation* product : operations()) {
    if (product->kind != Operation::Kind::matrix_matrix || product->settings.empty()) continue;
    const Setting& setting = product->settings.front();
    for (std::size_t place = 0; const std::string& value : setting.choices) {
      overrides[place++].push_back(fmt::format("{}=leaf[{}={}]", product->name, setting.name, value));
    }
  }
  Choices choices;
  for (const auto& [place, list] : overrides)
    choices.push_back({fmt::format("{}{{{}}}", best.plan, fmt::join(list, ","))});
  return choices;
}

}  // namespace

std::vector<Stage> stages_for(const Space& space) {
  const auto in_space = [&](auto vary) { return std::bind_front(vary, space); };
  std::vector<Stage> stages{fixed(seeds(space))};
  // Settings are for a GPU's kernels. The best value of one depends on the others, so each has a second turn.
  for (int pass = 0; pass < 2 && !space.on_host; ++pass) {
    for (const Setting& setting : space.operation->settings) {
      stages.push_back(varying(is_leaf, [&operation = *space.operation, &setting](const Choice& best) {
        return other_values(operation, setting, best);
      }));
    }
  }
  stages.push_back(fixed(variants(space)));
  stages.push_back(fixed(other_tiles(space, {})));
  stages.push_back(varying(is_tiled, in_space(other_merges)));
  stages.push_back(varying(is_blocked, in_space(other_blocks)));
  stages.push_back(varying(is_tiled, in_space(other_tiles)));
  stages.emplace_back(variant_by_blocks);
  if (!space.on_host && !space.operation->bytes) stages.push_back(varying(is_blocked, other_products));
  return stages;
}

}  // namespace flag::tune
