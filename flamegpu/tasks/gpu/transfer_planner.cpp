// The graph already orders a tile's readers and writers. So a copy waits only for the step that wrote its source, and a
// task only for the copies of its own tiles.
#include <flamegpu/tasks/gpu/transfer_planner.hpp>

namespace flag::tasks {
namespace {

// The source and the target of a tile's copy. Both are null if the tile is not copied.
using Route = std::pair<Replica*, Replica*>;

Position position_in(const Replica& replica, const core::Rectangle& area) {
  return {replica.device, &replica.elements, area.row - replica.area.row, area.col - replica.area.col};
}

void for_each_tile(const TileRange& tiles, const auto& visit) {
  for (Dim j = tiles.first_col; j < tiles.end_col; ++j) {
    for (Dim i = tiles.first_row; i < tiles.end_row; ++i) visit(i, j);
  }
}

// Merges the tiles that have the same route into rectangles: first down each column, and then across.
std::vector<std::pair<Route, TileRange>> merged_copies(const TileRange& tiles, const auto& route_of) {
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

TransferPlanner::TransferPlanner(const Graph& graph, std::span<const Device> devices, Dim tile, Steps& steps)
    : graph_(graph),
      devices_(devices),
      tile_(tile),
      steps_(steps),
      peer_copies_(steps),
      replicas_(graph, devices, tile) {
  for (Index i = 0; i < graph.tasks.size(); ++i) {
    for_each_access(graph.tasks[i].call, [&](const View& A, Access) { ++lifetimes_[&replica_of(i, A)].uses_left; });
  }
}

std::vector<TransferPlanner::Holder>& TransferPlanner::holders_of(std::uint32_t slot, Dim row, Dim col) {
  std::vector<Holder>& holders = holders_[{slot, col, row}];
  if (holders.empty()) {
    Replica& home = replicas_.home_of(slot, col);
    holders.push_back({&home, steps_.start_of(home.device)});
  }
  return holders;
}

void TransferPlanner::copy(StreamClass stream_class, std::uint32_t slot, const TileRange& tiles, const auto& route_of) {
  for (const auto& [route, range] : merged_copies(tiles, route_of)) {
    const auto [from, to] = route;
    std::vector<Index> after;
    if (const std::optional<Index> allocation = lifetimes_[to].allocation) after.push_back(*allocation);
    for_each_tile(range, [&](Dim i, Dim j) {
      after.push_back(std::ranges::find(holders_of(slot, i, j), from, &Holder::replica)->since);
    });
    const core::Rectangle area = replicas_.area_of(slot, range);
    const Index step = peer_copies_.add(stream_class, position_in(*from, area), position_in(*to, area), area.m, area.n,
                                        size_of(to->type), std::move(after));
    lifetimes_[from].users.push_back(step);
    for_each_tile(range, [&](Dim i, Dim j) { holders_of(slot, i, j).push_back({to, step}); });
  }
}

// A release delays the fetches behind it until the replica's last task has run. So the most recently retired replica is
// kept, which lets the next panel arrive while the one before is still in use.
void TransferPlanner::allocate(Replica& replica) {
  for (auto& retired = retired_[replica.device.index()]; retired.size() > 1; retired.pop_front())
    release(*retired.front());
  const Site& site = steps_.site();
  Stream& stream = stream_of(replica.device, StreamClass::fetch, site);
  lifetimes_[&replica].allocation = steps_.add(stream, {}, [&replica, &stream, &site] {
    replica.elements = static_cast<View&>(replica.buffer) =
        core::create_owned(replica.type, replica.area.m, replica.area.n, replica.device, site, &stream.queue());
  });
}

void TransferPlanner::release(Replica& replica) {
  const Site& site = steps_.site();
  Stream& stream = stream_of(replica.device, StreamClass::fetch, site);
  steps_.add(stream, std::move(lifetimes_[&replica].users),
             [&replica, &stream, &site] { core::free_storage(replica.buffer.release(), site, &stream.queue()); });
}

void TransferPlanner::release_all() {
  for (const auto& [device, retired] : retired_) {
    for (Replica* replica : retired) release(*replica);
  }
}

void TransferPlanner::fetch_for(Index task, std::vector<Index>& after) {
  for_each_access(graph_.tasks[task].call, [&](const View& A, Access access) {
    const std::uint32_t slot = A.object().slot;
    const TileRange tiles = tiles_of(A, tile_);
    Replica& replica = replica_of(task, A);
    if (!replica.is_home && !lifetimes_[&replica].allocation) allocate(replica);
    copy(StreamClass::fetch, slot, tiles, [&](Dim i, Dim j) {
      const std::vector<Holder>& holders = holders_of(slot, i, j);
      if (std::ranges::count(holders, &replica, &Holder::replica) > 0) return Route{};
      const auto near =
          std::ranges::find(holders, replica.device, [](const Holder& holder) { return holder.replica->device; });
      return Route{(near == holders.end() ? holders.front() : *near).replica, &replica};
    });
    // A writer also waits for any write-back of an older version, which the new version must not overtake.
    for_each_tile(tiles, [&](Dim i, Dim j) {
      for (const Holder& holder : holders_of(slot, i, j)) {
        if (holder.replica == &replica || access != Access::read) after.push_back(holder.since);
      }
    });
  });
}

void TransferPlanner::record_step(Index task, Index step) {
  const Call& call = graph_.tasks[task].call;
  for_each_access(call, [&](const View& A, Access access) {
    Replica& replica = replica_of(task, A);
    lifetimes_[&replica].users.push_back(step);
    if (access == Access::read) return;
    for_each_tile(tiles_of(A, tile_), [&](Dim i, Dim j) { holders_of(A.object().slot, i, j) = {{&replica, step}}; });
  });
  for_each_access(call, [&](const View& A, Access) {
    Replica& replica = replica_of(task, A);
    if (--lifetimes_[&replica].uses_left == 0 && !replica.is_home) retire(A.object().slot, replica);
  });
}

// Writes back the tiles that no other replica holds, and marks the buffer for release.
void TransferPlanner::retire(std::uint32_t slot, Replica& replica) {
  const TileRange tiles = tiles_of(replica.area, tile_);
  copy(StreamClass::write_back, slot, tiles, [&](Dim i, Dim j) {
    const std::vector<Holder>& holders = holders_of(slot, i, j);
    return holders.size() == 1 && holders[0].replica == &replica ? Route{&replica, &replicas_.home_of(slot, j)}
                                                                 : Route{};
  });
  for_each_tile(tiles, [&](Dim i, Dim j) {
    std::erase_if(holders_of(slot, i, j), [&](const Holder& holder) { return holder.replica == &replica; });
  });
  retired_[replica.device.index()].push_back(&replica);
}

core::ProxyCall TransferPlanner::proxy_for(Index task) {
  return core::ProxyCall(graph_.tasks[task].call, devices_[task], [&](const View& A, Access) {
    const Replica& replica = replica_of(task, A);
    return core::Place{position_in(replica, core::rectangle_of(A)).address(),
                       core::checked_storage(replica.elements).ld};
  });
}

}  // namespace flag::tasks
