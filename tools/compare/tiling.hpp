// How a tool is asked to run by blocks: on which tiles, on which GPUs, and on which ranks.
#pragma once

#include <flamegpu/distributed/distributed.hpp>
#include <flamegpu/flag.hpp>

#include <nlohmann/json_fwd.hpp>

namespace flag::compare {

// The messages of its errors name the command's options: --tile, --devices, --distributed and --grid.
struct Tiling {
  std::vector<Dim> tiles{}, devices{};
  bool distributed = false;
  std::string grid{};  // such as "2x2"; empty for the squarest

  bool wanted() const { return !tiles.empty() || !devices.empty() || distributed; }
  // The rows of the grid of ranks, or 0 unless distributed. Throws if the grid does not suit the ranks.
  int grid_rows() const;
  // Where the operands go: on the first of `devices`. Throws unless the back end has them all.
  Device home(const Device& backend) const;
  // One for each tile size, ascending; one with the back end's default if only devices are named; none if not wanted.
  std::vector<Blocks> each() const;
  // The same, where at most one size may be given.
  std::optional<Blocks> only() const;
};

// A matrix that rank 0 has read. All ranks make one, and only rank 0 calls `read`.
struct FromFirstRank {
  explicit FromFirstRank(const std::function<Matrix()>& read);

  // A block-cyclic copy.
  Matrix scattered(const distributed::Layout& layout, Device device) const;

  Matrix whole;  // on rank 0 only
  Type type = Type::float64;
  Dim length = 0, width = 0;
};

// Such as "2x2", and "4, on a 2x2 grid".
std::string grid_text(int grid_rows);
std::string describe_ranks(int grid_rows);
// Adds the keys `ranks` and `grid`, unless `grid_rows` is 0.
void add_rank_keys(nlohmann::ordered_json& object, int grid_rows);

}  // namespace flag::compare
