// The graph already orders a tile's readers and writers. So a copy follows only the step that made its source, and a
// task only the copies of its own tiles.
#include <flamegpu/tasks/gpu/transfer_planner.hpp>

namespace flag::blocks {
namespace {

// Which boxes a tile goes from and to. Null if it stays.
using Route = std::pair<Box*, Box*>;

Corner corner_in(const Box& box, const core::Rectangle& area) {
  return {box.device, &box.elements, area.row - box.area.row, area.col - box.area.col};
}

void for_each_tile(const TileRange& tiles, const auto& visit) {
  for (Dim j = tiles.first_col; j < tiles.end_col; ++j) {
    for (Dim i = tiles.first_row; i < tiles.end_row; ++i) visit(i, j);
  }
}

// Gathers the tiles that go the same way into rectangles: first down each column, and then across.
std::vector<std::pair<Route, TileRange>> shipments(const TileRange& tiles, const auto& route_of) {
  std::vector<std::pair<Route, TileRange>> all;
  for (Dim j = tiles.first_col; j < tiles.end_col; ++j) {
    for (Dim first = tiles.first_row, end = 0; first < tiles.end_row; first = end) {
      const Route route = route_of(first, j);
      for (end = first + 1; end < tiles.end_row && route_of(end, j) == route;) ++end;
      if (!route.first) continue;
      const auto beside = std::ranges::find_if(all, [&](const auto& other) {
        const TileRange& range = other.second;
        return other.first == route && range.first_row == first && range.end_row == end && range.end_col == j;
      });
      if (beside == all.end()) {
        all.emplace_back(route, TileRange{first, end, j, j + 1});
      } else {
        ++beside->second.end_col;
      }
    }
  }
  return all;
}

}  // namespace

Traffic::Traffic(const Graph& graph, std::span<const Device> devices, Dim tile, Steps& steps)
    : graph_(graph), devices_(devices), tile_(tile), steps_(steps), crossings_(steps), boxes_(graph, devices, tile) {
  for (Index i = 0; i < graph.tasks.size(); ++i) {
    for_each_access(graph.tasks[i].call, [&](const View& A, Access) { ++lives_[&box_of(i, A)].uses_left; });
  }
}

std::vector<Traffic::Holder>& Traffic::holders_of(std::uint32_t slot, Dim row, Dim col) {
  std::vector<Holder>& holders = holders_[{slot, col, row}];
  if (holders.empty()) {
    Box& home = boxes_.home_of(slot, col);
    holders.push_back({&home, steps_.start_of(home.device)});
  }
  return holders;
}

void Traffic::copy(Role role, std::uint32_t slot, const TileRange& tiles, const auto& route_of) {
  for (const auto& [route, range] : shipments(tiles, route_of)) {
    const auto [from, to] = route;
    std::vector<Index> after;
    if (const std::optional<Index> allocation = lives_[to].allocation) after.push_back(*allocation);
    for_each_tile(range, [&](Dim i, Dim j) {
      after.push_back(std::ranges::find(holders_of(slot, i, j), from, &Holder::box)->since);
    });
    const core::Rectangle area = boxes_.area_of(slot, range);
    const Index step = crossings_.add(role, corner_in(*from, area), corner_in(*to, area), area.m, area.n,
                                      size_of(to->type), std::move(after));
    lives_[from].users.push_back(step);
    for_each_tile(range, [&](Dim i, Dim j) { holders_of(slot, i, j).push_back({to, step}); });
  }
}

// A release holds up the fetches behind it until the box's last task has run. So the newest retired box is left, which
// lets the next panel arrive while the one before is still in use.
void Traffic::allocate(Box& box) {
  for (auto& retired = retired_[box.device.index()]; retired.size() > 1; retired.pop_front()) release(*retired.front());
  const Site& site = steps_.site();
  Lane& lane = lane_of(box.device, Role::fetch, site);
  lives_[&box].allocation = steps_.add(lane, {}, [&box, &lane, &site] {
    box.elements = static_cast<View&>(box.buffer) =
        core::create_owned(box.type, box.area.m, box.area.n, box.device, site, &lane.queue());
  });
}

void Traffic::release(Box& box) {
  const Site& site = steps_.site();
  Lane& lane = lane_of(box.device, Role::fetch, site);
  steps_.add(lane, std::move(lives_[&box].users),
             [&box, &lane, &site] { core::free_storage(box.buffer.release(), site, &lane.queue()); });
}

void Traffic::release_all() {
  for (const auto& [device, retired] : retired_) {
    for (Box* box : retired) release(*box);
  }
}

void Traffic::fetch_for(Index task, std::vector<Index>& after) {
  for_each_access(graph_.tasks[task].call, [&](const View& A, Access access) {
    const std::uint32_t slot = A.object().slot;
    const TileRange tiles = tiles_of(A, tile_);
    Box& box = box_of(task, A);
    if (!box.is_home && !lives_[&box].allocation) allocate(box);
    copy(Role::fetch, slot, tiles, [&](Dim i, Dim j) {
      const std::vector<Holder>& holders = holders_of(slot, i, j);
      if (std::ranges::count(holders, &box, &Holder::box) > 0) return Route{};
      const auto near = std::ranges::find(holders, box.device, [](const Holder& holder) { return holder.box->device; });
      return Route{(near == holders.end() ? holders.front() : *near).box, &box};
    });
    // A writer also follows an old version that is on its way home, which the new one must not overtake.
    for_each_tile(tiles, [&](Dim i, Dim j) {
      for (const Holder& holder : holders_of(slot, i, j)) {
        if (holder.box == &box || access != Access::read) after.push_back(holder.since);
      }
    });
  });
}

void Traffic::note(Index task, Index step) {
  const Call& call = graph_.tasks[task].call;
  for_each_access(call, [&](const View& A, Access access) {
    Box& box = box_of(task, A);
    lives_[&box].users.push_back(step);
    if (access == Access::read) return;
    for_each_tile(tiles_of(A, tile_), [&](Dim i, Dim j) { holders_of(A.object().slot, i, j) = {{&box, step}}; });
  });
  for_each_access(call, [&](const View& A, Access) {
    Box& box = box_of(task, A);
    if (--lives_[&box].uses_left == 0 && !box.is_home) retire(A.object().slot, box);
  });
}

// Sends home what no other box has.
void Traffic::retire(std::uint32_t slot, Box& box) {
  const auto [row, col, m, n] = box.area;
  const TileRange tiles{row / tile_, (row + m - 1) / tile_ + 1, col / tile_, (col + n - 1) / tile_ + 1};
  copy(Role::send_home, slot, tiles, [&](Dim i, Dim j) {
    const std::vector<Holder>& holders = holders_of(slot, i, j);
    return holders.size() == 1 && holders[0].box == &box ? Route{&box, &boxes_.home_of(slot, j)} : Route{};
  });
  for_each_tile(tiles, [&](Dim i, Dim j) {
    std::erase_if(holders_of(slot, i, j), [&](const Holder& holder) { return holder.box == &box; });
  });
  retired_[box.device.index()].push_back(&box);
}

core::ProxyCall Traffic::proxy_for(Index task) {
  return core::ProxyCall(graph_.tasks[task].call, devices_[task], [&](const View& A, Access) {
    const Box& box = box_of(task, A);
    return core::Place{corner_in(box, core::rectangle_of(A)).address(), core::checked_storage(box.elements).ld};
  });
}

}  // namespace flag::blocks
