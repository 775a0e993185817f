#include "tools/compare/tiling.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <climits>
#include <set>
#include <sstream>

#include "tools/reject.hpp"

namespace flag::compare {

using tools::reject;

int Tiling::grid_rows() const {
  if (!distributed) return 0;
  if (grid.empty()) return distributed::completed({}).grid_rows;
  const int ranks = distributed::ranks();
  std::vector<std::string> grids;
  for (int rows = 1; rows <= ranks; ++rows) {
    if (ranks % rows == 0 && grids.emplace_back(grid_text(rows)) == grid) return rows;
  }
  reject("--grid is '{}'; for {} rank{} choose from {}", grid, ranks, ranks == 1 ? "" : "s", fmt::join(grids, ", "));
}

Device Tiling::home(const Device& backend) const {
  Device first = backend;
  for (const Dim index : devices) {
    if (std::ranges::count(devices, index) > 1) reject("--devices names {} twice", index);
    const Device device(backend.backend_name(), static_cast<int>(std::clamp<Dim>(index, -INT_MAX, INT_MAX)));
    if (index == devices.front()) first = device;
  }
  return first;
}

std::vector<Blocks> Tiling::each() const {
  const auto indices = distributed ? std::vector<int>() : std::vector<int>(devices.begin(), devices.end());
  if (tiles.empty() && distributed) return {{.tile = distributed::completed({}).tile}};
  if (tiles.empty() && wanted()) return {{.devices = indices}};
  std::vector<Blocks> list;
  for (const Dim tile : std::set(tiles.begin(), tiles.end())) {
    if (tile < 1 || tile > INT_MAX) reject("--tile must lie between 1 and {}, and is {}", INT_MAX, tile);
    list.push_back({.tile = tile, .devices = indices});
  }
  return list;
}

std::optional<Blocks> Tiling::only() const {
  const std::vector<Blocks> list = each();
  if (list.size() > 1) reject("--tile takes one size here; only flag compare takes several");
  return list.empty() ? std::nullopt : std::optional(list.front());
}

FromFirstRank::FromFirstRank(const std::function<Matrix()>& read) {
  std::string shape;
  if (distributed::rank() == 0) {
    whole = read();
    if (whole.is(View::transposed)) whole = copy_of(whole);
    shape = fmt::format("{} {} {}", static_cast<int>(whole.type()), whole.length(), whole.width());
  }
  int code = 0;
  std::istringstream(distributed::exchange(shape).front()) >> code >> length >> width;
  type = static_cast<Type>(code);
}

Matrix FromFirstRank::scattered(const distributed::Layout& layout, Device device) const {
  Matrix A = distributed::create(type, length, width, layout, device);
  const bool first_rank = distributed::rank() == 0;
  distributed::scatter(first_rank ? whole.data() : nullptr, first_rank ? whole.col_stride() : 0, A);
  return A;
}

std::string grid_text(int grid_rows) { return fmt::format("{}x{}", grid_rows, distributed::ranks() / grid_rows); }

std::string describe_ranks(int grid_rows) {
  return fmt::format("{}, on a {} grid", distributed::ranks(), grid_text(grid_rows));
}

void add_rank_keys(nlohmann::ordered_json& object, int grid_rows) {
  if (grid_rows == 0) return;
  object["ranks"] = distributed::ranks();
  object["grid"] = grid_text(grid_rows);
}

}  // namespace flag::compare
