#include <flamegpu/tasks/gpu/replicas.hpp>

#include <flamegpu/tasks/gpu/spread.hpp>

namespace flag::blocks {
namespace {

bool contains(const core::Rectangle& outer, const core::Rectangle& inner) {
  return outer.row <= inner.row && inner.row + inner.m <= outer.row + outer.m && outer.col <= inner.col &&
         inner.col + inner.n <= outer.col + outer.n;
}

bool share_tiles(const TileRange& a, const TileRange& b) {
  return a.first_row < b.end_row && b.first_row < a.end_row && a.first_col < b.end_col && b.first_col < a.end_col;
}

// Keeps the ranges apart, by joining all that the new one meets.
void absorb(std::vector<TileRange>& ranges, TileRange range) {
  const auto meets = [&](const TileRange& other) { return share_tiles(other, range); };
  for (auto met = std::ranges::find_if(ranges, meets); met != ranges.end(); met = std::ranges::find_if(ranges, meets)) {
    range = {std::min(range.first_row, met->first_row), std::max(range.end_row, met->end_row),
             std::min(range.first_col, met->first_col), std::max(range.end_col, met->end_col)};
    ranges.erase(met);
  }
  ranges.push_back(range);
}

}  // namespace

Boxes::Boxes(const Graph& graph, std::span<const Device> devices, Dim tile) : tile_(tile) {
  for (const Task& task : graph.tasks) for_each_access(task.call, [&](const View& A, Access) { meet(A); });
  for (std::size_t i = 0; i < graph.tasks.size(); ++i) {
    for_each_access(graph.tasks[i].call, [&](const View& A, Access) {
      if (at_home(graph.tasks[i].call, A, devices[i])) return;
      absorb(families_.at(A.object().slot).wanted[devices[i].index()], tiles_of(A, tile));
    });
  }
  for (auto& [slot, family] : families_) {
    const core::Storage& storage = core::checked_storage(family.any);
    for (const auto& [index, ranges] : family.wanted) {
      for (const TileRange& range : ranges) {
        family.copies.push_back({{storage.device.backend(), index}, area_of(slot, range), storage.type});
      }
    }
  }
}

void Boxes::meet(const View& A) {
  const core::Rectangle a = core::rectangle_of(A);
  const auto [family, is_new] = families_.try_emplace(A.object().slot, A, a, layout_of(A));
  core::Rectangle& all = family->second.touched;
  const Dim row = std::min(all.row, a.row), col = std::min(all.col, a.col);
  all = {row, col, std::max(all.row + all.m, a.row + a.m) - row, std::max(all.col + all.n, a.col + a.n) - col};
}

core::Rectangle Boxes::area_of(std::uint32_t slot, const TileRange& tiles) const {
  const core::Rectangle& all = families_.at(slot).touched;
  const Dim row = std::max(tiles.first_row * tile_, all.row), col = std::max(tiles.first_col * tile_, all.col);
  return {row, col, std::min(tiles.end_row * tile_, all.row + all.m) - row,
          std::min(tiles.end_col * tile_, all.col + all.n) - col};
}

Box& Boxes::home_of(std::uint32_t slot, Dim tile_column) {
  Family& family = families_.at(slot);
  const Dim j = family.spread ? tile_column : 0;
  if (const auto known = family.homes.find(j); known != family.homes.end()) return known->second;
  const View base = core::base_of(family.any);
  const View elements = family.spread ? family.spread->column(j) : base.is(View::transposed) ? transpose(base) : base;
  const core::Storage& storage = core::checked_storage(elements);
  const core::Rectangle area{0, j * tile_, elements.length(), elements.width()};
  return family.homes.try_emplace(j, storage.device, area, storage.type, true, elements).first->second;
}

Box* Boxes::at_home(const Call& call, const View& A, Device device) {
  const std::uint32_t slot = A.object().slot;
  const TileRange tiles = tiles_of(A, tile_);
  Box& home = home_of(slot, tiles.first_col);
  bool fits = home.device == device;
  // A task must not find one column of tiles in two boxes, since it might write to both.
  for_each_access(call, [&](const View& B, Access) {
    const TileRange other = tiles_of(B, tile_);
    if (B.object().slot != slot || other.first_col > tiles.first_col || other.end_col <= tiles.first_col) return;
    fits = fits && contains(home.area, core::rectangle_of(B));
  });
  return fits ? &home : nullptr;
}

Box& Boxes::holding(const Call& call, const View& A, Device device) {
  if (Box* home = at_home(call, A, device)) return *home;
  return *std::ranges::find_if(families_.at(A.object().slot).copies, [&](const Box& box) {
    return box.device == device && contains(box.area, core::rectangle_of(A));
  });
}

}  // namespace flag::blocks
