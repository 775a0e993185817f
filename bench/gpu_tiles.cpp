// Cholesky by blocks on NVIDIA's cards, over a sweep of tile sizes, against cuSOLVER.
#include <fmt/format.h>

#include <numeric>

#include "bench/bench.hpp"
#include "cli/command.hpp"
#include "tools/compare/table.hpp"

namespace flag::bench {
namespace {

// One line of the sweep.
struct Way {
  std::string name;
  Device device;
  bool replayed = false;
  std::vector<int> devices{};
};

std::vector<Way> ways() {
  std::vector<Way> all;
  for (const std::string name : {"cublas", "cuda"}) {
    if (name == "cublas" && !is_available(name)) continue;
    all.push_back({name, Device(name)});
    all.push_back({name + ", replayed", Device(name), true});
  }
  const std::vector<BackendStatus> known = backends();
  std::vector<int> devices(std::ranges::find(known, all.front().name, &BackendStatus::name)->devices);
  std::iota(devices.begin(), devices.end(), 0);
  if (devices.size() > 1)
    all.push_back({fmt::format("{}, {} GPUs", all.front().name, devices.size()), all.front().device, false, devices});
  return all;
}

// Many more block columns than this take too long to be of interest.
bool is_worth_trying(Dim tile, Dim n) { return tile < n && n <= 64 * tile; }

std::vector<compare::Entrant> entrants_for(const std::vector<Way>& ways, const std::vector<Dim>& tiles, Dim n) {
  std::vector<compare::Entrant> entrants;
  for (const auto& [name, device, replayed, devices] : ways) {
    for (const char* plan : {"", "leaf"}) {
      if (devices.empty()) entrants.push_back({.name = name, .device = device, .plan = plan, .replayed = replayed});
    }
    for (const Dim tile : tiles) {
      if (!is_worth_trying(tile, n)) continue;
      entrants.push_back(
          {.name = name, .device = device, .blocks = Blocks{.tile = tile, .devices = devices}, .replayed = replayed});
    }
  }
  return entrants;
}

double best_gflops(std::span<const compare::Row> rows, const std::function<bool(const compare::Entrant&)>& wanted) {
  const compare::Row* row = compare::fastest(rows, wanted);
  return row ? row->gflops() : compare::not_measured;
}

compare::Cells cells(const Way& way, const std::vector<Dim>& tiles, std::span<const compare::Row> rows, double peer) {
  const auto best_with = [&](const auto& wanted) {
    return best_gflops(rows, [&](const compare::Entrant& each) { return each.name == way.name && wanted(each); });
  };
  compare::Cells list{std::to_string(rows.front().n), way.name};
  list.push_back(compare::figure(best_with([](auto& each) { return !each.blocks && each.plan.is_default(); })));
  list.push_back(compare::figure(best_with([](auto& each) { return !each.plan.is_default(); })));
  for (const Dim tile : tiles)
    list.push_back(compare::figure(best_with([&](auto& each) { return each.tile() == tile; })));
  list.insert(list.end(), {compare::figure(peer), compare::ratio(best_with([](auto&) { return true; }) / peer)});
  return list;
}

}  // namespace

void gpu_tiles_table(const Selection& selection, Tally& tally) {
  const Device gpu("cuda");
  const std::vector peers{peers::gpu_peer("chol")};
  const std::vector<Way> all_ways = ways();
  const auto tiles = selection.quick ? std::vector<Dim>{16} : std::vector<Dim>{128, 256, 512, 1024, 2048};
  std::vector<compare::Column> columns{{"n", 5}, {"way", 16, true}, {"default"}, {"leaf", 6}};
  for (const Dim tile : tiles) columns.push_back({std::to_string(tile), 6});
  columns.insert(columns.end(), {{"cuSOLVER"}, {"ratio", 6}});

  for (const Type type : selection.types_or({Type::float64})) {
    cli::print(fmt::format("\nGPU tiles: {} Cholesky by tile size on {}, in GFLOP/s\n  {}\n\n{}", name_of(type),
                           gpu.name(), describe(peers.front()), heading_line(columns)));
    const compare::Case setting{.operation = &operation("chol"), .type = type};
    for (const Dim n : selection.sizes_or({512, 1024, 2048, 4096, 8192, 16384, 32768})) {
      std::vector<compare::Entrant> field = entrants_for(all_ways, tiles, n);
      std::ranges::copy(compare::peer_entrants(setting, peers, gpu), std::back_inserter(field));
      compare::check_memory(setting, n, n, {&gpu, 1});
      const std::vector<compare::Row> rows = tally.run(compare::Problem(setting, n), field, selection.gpu_schedule(1));
      const double peer = best_gflops(rows, [](auto& each) { return each.peer != nullptr; });
      for (const Way& way : all_ways) cli::print(line(columns, cells(way, tiles, rows, peer)));
    }
  }
}

}  // namespace flag::bench
