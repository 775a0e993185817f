// Cholesky by blocks on NVIDIA's cards, over a sweep of tile sizes, against cuSOLVER.
#include <fmt/format.h>

#include <numeric>

#include "bench/bench.hpp"

namespace flag::bench {
namespace {

// One for each line of the sweep. Their tile sizes are filled in later.
std::vector<Candidate> ways_to_run() {
  std::vector<Candidate> all;
  for (const std::string name : {"cublas", "cuda"}) {
    if (name == "cublas" && !is_available(name)) continue;
    all.push_back({name, Device(name)});
    all.push_back({.name = name + ", replayed", .device = Device(name), .replayed = true});
  }
  const std::vector<BackendStatus> known = backends();
  std::vector<int> devices(std::ranges::find(known, all.front().name, &BackendStatus::name)->devices);
  std::iota(devices.begin(), devices.end(), 0);
  if (devices.size() > 1) {
    all.push_back({.name = fmt::format("{}, {} GPUs", all.front().name, devices.size()),
                   .device = all.front().device,
                   .blocks = Blocks{.devices = devices}});
  }
  return all;
}

std::vector<Candidate> on_each_tile(const std::vector<Candidate>& ways, const std::vector<Dim>& tiles, Dim n) {
  std::vector<Candidate> candidates;
  for (const Candidate& way : ways) {
    for (const char* plan : {"", "leaf"}) {
      if (!way.blocks) candidates.emplace_back(way).plan = plan;
    }
    for (const Dim tile : tiles) {
      // More block columns than this take too long to be of interest.
      if (tile < n && n <= 64 * tile)
        candidates.emplace_back(way).blocks.emplace(way.blocks.value_or(Blocks())).tile = tile;
    }
  }
  return candidates;
}

Cells speeds_by_tile(const std::string& way, const std::vector<Dim>& tiles, std::span<const Result> results) {
  const auto best_with = [&](const auto& wanted) {
    return figure(fastest(results, [&](const Candidate& each) { return each.name == way && wanted(each); }).gflops());
  };
  Cells list{std::to_string(results.front().n), way,
             best_with([](auto& each) { return !each.blocks && each.plan.is_default(); }),
             best_with([](auto& each) { return !each.plan.is_default(); })};
  for (const Dim tile : tiles) list.push_back(best_with([&](auto& each) { return each.tile() == tile; }));
  const double peer = fastest(results, &Candidate::is_peer).gflops();
  return joined(list, {figure(peer), ratio(named(results, way).gflops() / peer)});
}

}  // namespace

void gpu_tiles_table(const Selection& selection, Tally& tally) {
  const Device gpu("cuda");
  const std::vector<peers::Peer> peers = peers::gpu_peers(peers::Routine::potrf);
  const std::vector<Candidate> ways = ways_to_run();
  const auto tiles = selection.quick ? std::vector<Dim>{16} : std::vector<Dim>{128, 256, 512, 1024, 2048};
  std::vector<Column> columns{{"n", 5}, {"way", 16, true}, {"default"}, {"leaf", 6}};
  for (const Dim tile : tiles) columns.push_back({std::to_string(tile), 6});
  columns.insert(columns.end(), {{"cuSOLVER"}, {"ratio", 6}});

  for (const Type type : selection.types_or({Type::float64})) {
    print(fmt::format("\nGPU tiles: {} Cholesky by tile size on {}, in GFLOP/s\n  {}\n\n{}", name_of(type), gpu.name(),
                      describe(peers.front()), heading_line(columns)));
    for (const Dim n : selection.sizes_or({512, 1024, 2048, 4096, 8192, 16384, 32768})) {
      const std::vector<Result> results = tally.run(problem_for(case_of("chol", type), n, gpu),
                                                    on_each_tile(ways, tiles, n), peers, selection.schedule(1));
      for (const Candidate& way : ways) print(line(columns, speeds_by_tile(way.name, tiles, results)));
    }
  }
}

}  // namespace flag::bench
