#include "cli/tiling.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

namespace flag::cli {

void Tiling::declare(Options& options, bool several) {
  options.option("--tile", several ? "NB,..." : "NB", tiles,
                 several ? "Run by blocks, on tiles of each of these orders" : "Run by blocks, on tiles of this order");
  options.option("--devices", "D,...", devices, "Run by blocks, shared among these GPUs of the back end (from 0)");
}

void Tiling::declare_distributed(Options& options) {
  options.flag("--distributed", distributed, "Spread the tiles over the ranks that mpirun has started");
  options.option("--grid", "PxQ", grid, "With --distributed, the rows and columns of ranks (default: the squarest)");
}

void Tiling::start() const {
  if (!distributed && !grid.empty()) reject("--grid needs --distributed");
  if (!distributed) return;
  join_ranks();
  if (devices.size() > 1) reject("with --distributed, --devices names one GPU for each rank");
  grid_rows();
}

std::string describe(const Blocks& blocks) {
  std::string tiles = blocks.tile > 0 ? fmt::format("tiles of {}", blocks.tile) : "tiles of the default order";
  if (blocks.devices.empty()) return tiles;
  return fmt::format("{} on device{} {}", tiles, blocks.devices.size() > 1 ? "s" : "", fmt::join(blocks.devices, ", "));
}

void add_keys(Json& object, const std::optional<Blocks>& blocks) {
  object["tile"] = blocks && blocks->tile > 0 ? Json(blocks->tile) : Json();
  object["devices"] = blocks && !blocks->devices.empty() ? Json(blocks->devices) : Json();
}

Dim by_blocks(const std::optional<Blocks>& blocks, const std::function<void()>& work) {
  Scope scope = blocks ? Scope(*blocks) : Scope();
  work();
  return scope.end();
}

}  // namespace flag::cli
