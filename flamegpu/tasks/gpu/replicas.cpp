#include <flamegpu/tasks/gpu/replicas.hpp>

#include <flamegpu/tasks/gpu/spread.hpp>

namespace flag::tasks {
namespace {

bool contains(const core::Rectangle& outer, const core::Rectangle& inner) {
  return outer.row <= inner.row && inner.row + inner.m <= outer.row + outer.m && outer.col <= inner.col &&
         inner.col + inner.n <= outer.col + outer.n;
}

bool overlap(const TileRange& a, const TileRange& b) {
  return a.first_row < b.end_row && b.first_row < a.end_row && a.first_col < b.end_col && b.first_col < a.end_col;
}

// Adds a range, and merges it with all that it overlaps, so that the ranges stay disjoint.
void add_merging(std::vector<TileRange>& ranges, TileRange range) {
  const auto overlaps = [&](const TileRange& other) { return overlap(other, range); };
  for (auto found = std::ranges::find_if(ranges, overlaps); found != ranges.end();
       found = std::ranges::find_if(ranges, overlaps)) {
    range = {std::min(range.first_row, found->first_row), std::max(range.end_row, found->end_row),
             std::min(range.first_col, found->first_col), std::max(range.end_col, found->end_col)};
    ranges.erase(found);
  }
  ranges.push_back(range);
}

}  // namespace

Replicas::Replicas(const Graph& graph, std::span<const Device> devices, Dim tile) : tile_(tile) {
  for (const Task& task : graph.tasks) for_each_access(task.call, [&](const View& A, Access) { add_operand(A); });
  for (std::size_t i = 0; i < graph.tasks.size(); ++i) {
    for_each_access(graph.tasks[i].call, [&](const View& A, Access) {
      if (at_home(graph.tasks[i].call, A, devices[i])) return;
      add_merging(storages_.at(A.object().slot).wanted[devices[i].index()], tiles_of(A, tile));
    });
  }
  for (auto& [slot, replicas] : storages_) {
    const core::Storage& storage = core::checked_storage(replicas.any);
    for (const auto& [index, ranges] : replicas.wanted) {
      for (const TileRange& range : ranges) {
        replicas.copies.push_back({{storage.device.backend(), index}, area_of(slot, range), storage.type});
      }
    }
  }
}

void Replicas::add_operand(const View& A) {
  const core::Rectangle a = core::rectangle_of(A);
  const auto [replicas, is_new] = storages_.try_emplace(A.object().slot, A, a, layout_of(A));
  core::Rectangle& all = replicas->second.touched;
  const Dim row = std::min(all.row, a.row), col = std::min(all.col, a.col);
  all = {row, col, std::max(all.row + all.m, a.row + a.m) - row, std::max(all.col + all.n, a.col + a.n) - col};
}

core::Rectangle Replicas::area_of(std::uint32_t slot, const TileRange& tiles) const {
  const core::Rectangle& all = storages_.at(slot).touched;
  const Dim row = std::max(tiles.first_row * tile_, all.row), col = std::max(tiles.first_col * tile_, all.col);
  return {row, col, std::min(tiles.end_row * tile_, all.row + all.m) - row,
          std::min(tiles.end_col * tile_, all.col + all.n) - col};
}

Replica& Replicas::home_of(std::uint32_t slot, Dim tile_column) {
  StorageReplicas& replicas = storages_.at(slot);
  const Dim j = replicas.spread ? tile_column : 0;
  if (const auto known = replicas.homes.find(j); known != replicas.homes.end()) return known->second;
  const View base = core::base_of(replicas.any);
  const View elements = replicas.spread             ? replicas.spread->column(j)
                        : base.is(View::transposed) ? transpose(base)
                                                    : base;
  const core::Storage& storage = core::checked_storage(elements);
  const core::Rectangle area{0, j * tile_, elements.length(), elements.width()};
  return replicas.homes.try_emplace(j, storage.device, area, storage.type, true, elements).first->second;
}

Replica* Replicas::at_home(const Call& call, const View& A, Device device) {
  const std::uint32_t slot = A.object().slot;
  const TileRange tiles = tiles_of(A, tile_);
  Replica& home = home_of(slot, tiles.first_col);
  bool fits = home.device == device;
  // A task must not find one column of tiles in two replicas, since it might write to both.
  for_each_access(call, [&](const View& B, Access) {
    const TileRange other = tiles_of(B, tile_);
    if (B.object().slot != slot || other.first_col > tiles.first_col || other.end_col <= tiles.first_col) return;
    fits = fits && contains(home.area, core::rectangle_of(B));
  });
  return fits ? &home : nullptr;
}

Replica& Replicas::holding(const Call& call, const View& A, Device device) {
  if (Replica* home = at_home(call, A, device)) return *home;
  return *std::ranges::find_if(storages_.at(A.object().slot).copies, [&](const Replica& replica) {
    return replica.device == device && contains(replica.area, core::rectangle_of(A));
  });
}

}  // namespace flag::tasks
