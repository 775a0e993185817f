#include "cli/tiling.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <limits>
#include <set>

#include "cli/ranks.hpp"

namespace flag::cli {
namespace {

constexpr Dim largest = std::numeric_limits<int>::max();

}  // namespace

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
  if (!distributed && !grid.empty()) throw std::invalid_argument("--grid needs --distributed");
  if (!distributed) return;
  join_ranks();
  if (devices.size() > 1) throw std::invalid_argument("with --distributed, --devices names one GPU for each rank");
  grid_rows();
}

int Tiling::grid_rows() const {
  if (!distributed) return 0;
  if (grid.empty()) return distributed::completed({}).grid_rows;
  const int ranks = distributed::ranks();
  std::vector<std::string> grids;
  for (int rows = 1; rows <= ranks; ++rows) {
    if (ranks % rows == 0 && grids.emplace_back(grid_text(rows)) == grid) return rows;
  }
  throw std::invalid_argument(fmt::format("--grid is '{}'; for {} rank{} choose from {}", grid, ranks,
                                          ranks == 1 ? "" : "s", fmt::join(grids, ", ")));
}

Device Tiling::home(const Device& backend) const {
  if (devices.empty()) return backend;
  std::vector<Device> named;
  for (const Dim index : devices) {
    if (std::ranges::count(devices, index) > 1) {
      throw std::invalid_argument(fmt::format("--devices names {} twice", index));
    }
    const Device device(backend.backend_name(), static_cast<int>(std::clamp(index, -largest, largest)));
    named.push_back(device);
  }
  return named.front();
}

std::vector<Blocks> Tiling::each() const {
  const auto indices = distributed ? std::vector<int>() : std::vector<int>(devices.begin(), devices.end());
  if (tiles.empty() && distributed) return {{.tile = distributed::completed({}).tile}};
  if (tiles.empty() && wanted()) return {{.devices = indices}};
  std::vector<Blocks> list;
  for (const Dim tile : std::set(tiles.begin(), tiles.end())) {
    if (tile < 1 || tile > largest) {
      throw std::invalid_argument(fmt::format("--tile must lie between 1 and {}, and is {}", largest, tile));
    }
    list.push_back({.tile = tile, .devices = indices});
  }
  return list;
}

std::optional<Blocks> Tiling::only() const {
  const std::vector<Blocks> list = each();
  if (list.size() > 1) throw std::invalid_argument("--tile takes one size here; flag compare races several");
  return list.empty() ? std::nullopt : std::optional(list.front());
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
