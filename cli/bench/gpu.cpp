// The best Cholesky variant on cublas, against cuSOLVER and the host's LAPACK.
#include <fmt/core.h>

#include "cli/bench/bench.hpp"
#include "cli/bench/targets.hpp"
#include "cli/command.hpp"
#include "cli/race/plans.hpp"
#include "cli/race/table.hpp"

namespace flag::bench {
namespace {

const std::vector<race::Column> columns{
    {"type", 14, true}, {"n", 6},      {"best plan", 11, true}, {"FLAG", 7},    {"cuSOLVER"}, {"ratio", 6},
    {"target"},         {"", 6, true}, {"FLAG+transfers"},      {"CPU LAPACK"}, {"ratio", 7}, {"target"},
    {"", 0, true}};

race::Cells cells(const race::Case& setting, std::span<const race::Row> rows, Tally& tally) {
  const Dim n = rows.front().n;
  const auto fastest = [&](const auto& wanted) {
    const race::Row* row = race::fastest(rows, wanted);
    return row ? *row : race::Row{.entrant = {"none", rows.front().entrant.device}};
  };
  const race::Row ours = fastest([](const race::Entrant& each) { return !each.peer; });
  race::Cells list{name_of(setting.type), std::to_string(n), ours.entrant.label()};
  const auto against = [&](double gflops, bool on_host, double target) {
    const double peer =
        fastest([&](const race::Entrant& each) { return each.peer && each.peer->on_host == on_host; }).gflops();
    const bool applies = n >= smallest_gpu_size && setting.type == Type::float64;
    list.insert(list.end(),
                {race::figure(gflops), race::figure(peer), race::ratio(gflops / peer),
                 applies ? race::ratio(target) : "-", applies ? tally.verdict(gflops / peer >= target) : ""});
  };
  against(ours.gflops(), false, over_cusolver);
  against(ours.gflops_with_transfers(), true, over_cpu_lapack);
  return list;
}

}  // namespace

void gpu_table(const Selection& selection, Tally& tally) {
  const Device gpu("cublas");
  set_threads(selection.threads);
  const std::vector peers{peers::host_peers(threads()).front(), peers::gpu_peer("chol")};
  cli::print(fmt::format("\nGPU: lower Cholesky on cublas, in GFLOP/s\n  {:<10} {}, {}\n  {:<10} {}\n", "GPU",
                         gpu.name(), race::description_of(gpu), "Processor", Device("cpu").name()));
  print_peers(peers);
  cli::print(fmt::format("\n{}", heading_line(columns)));

  const auto blocks = selection.quick ? std::vector<Dim>{32} : std::vector<Dim>{256, 512, 1024};
  for (const Type type : selection.types_or({Type::float64})) {
    const race::Case setting{.operation = &operation("chol"), .type = type};
    std::vector<race::Entrant> entrants = race::every_variant(*setting.operation, blocks, gpu);
    std::erase_if(entrants, [](const race::Entrant& entrant) { return race::is_unblocked(entrant.plan); });
    for (const race::Entrant& peer : race::peer_entrants(setting, peers, gpu)) entrants.push_back(peer);
    for (const Dim n : selection.sizes_or({4096, 8192, 16384})) {
      race::check_memory(setting, n, n, {&gpu, 1});
      const std::vector<race::Row> rows = race::run(race::Problem(setting, n), entrants, selection.schedule());
      tally.check(rows, setting);
      cli::print(line(columns, cells(setting, rows, tally)));
    }
  }
}

}  // namespace flag::bench
