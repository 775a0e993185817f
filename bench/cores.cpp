// The default plans on several cores, against each threaded peer at its best setting.
#include <fmt/format.h>

#include <algorithm>
#include <thread>

#include "bench/bench.hpp"
#include "bench/targets.hpp"
#include "cli/command.hpp"
#include "tools/compare/table.hpp"

namespace flag::bench {
namespace {

// Such as "61.2 (2 x 192)", for two threads and tiles of 192.
std::string speed_and_setting(const compare::Row* row) {
  if (!row) return "-";
  const auto [threads, block, grid_rows] = row->setting;
  if (threads == 0) return compare::figure(row->gflops());
  return fmt::format("{} ({}{})", compare::figure(row->gflops()), threads,
                     block > 0 ? fmt::format(" x {}", block) : "");
}

// FLAG's row comes first.
compare::Cells cells(const compare::Case& setting, std::span<const compare::Row> rows,
                     std::span<const peers::Peer> peers, int cores, Tally& tally) {
  const compare::Row& ours = rows.front();
  compare::Cells list{setting.operation->name, name_of(setting.type), std::to_string(ours.n),
                      compare::figure(ours.gflops())};
  for (const peers::Peer& peer : peers) {
    list.push_back(speed_and_setting(compare::fastest(rows, [&](auto& each) { return each.peer == &peer; })));
  }
  const compare::Row* best = compare::fastest(rows, [](const compare::Entrant& each) { return each.peer != nullptr; });
  const double ratio = best && ours.passed() ? best->seconds / ours.seconds : compare::not_measured;
  const bool has_target = cores == 2 && setting.type == Type::float64;
  const auto target = has_target ? two_core_target(setting.operation->name, ours.n) : std::nullopt;
  const double peak = tally.peaks.at(real_type(setting.type)) * cores;
  std::ranges::move(tally.judge(target, ratio, ours.gflops(), peak), std::back_inserter(list));
  return list;
}

}  // namespace

void cores_table(const Selection& selection, Tally& tally) {
  const int cores = selection.threads > 0 ? selection.threads : 2;
  set_threads(cores);
  const Device cpu("cpu");
  const std::vector<peers::Peer> peers = peers::host_peers(cores);
  cli::print(
      fmt::format("\nCores: the default plan on cpu, {} thread{}, in GFLOP/s, with each peer's best threads x tile\n",
                  cores, cores == 1 ? "" : "s"));
  print_peers(peers);
  if (std::cmp_less(std::thread::hardware_concurrency(), cores))
    cli::print("  This machine has fewer cores than that.\n");
  std::vector<compare::Column> columns{{"op", 6, true}, {"type", 14, true}, {"n", 5}, {"FLAG", 6}};
  for (const peers::Peer& peer : peers) columns.push_back({peer.name, 14});
  columns.insert(columns.end(), target_columns.begin(), target_columns.end());
  cli::print(fmt::format("\n{}", heading_line(columns)));

  // The first rounds also try the peers' slower settings.
  compare::Schedule schedule = selection.schedule();
  if (schedule.rounds == 0) schedule.rounds = 8;
  const std::vector<std::string> usual{"chol", "lu", "qr"};
  for (const Type type : selection.types_or({Type::float64})) {
    for (const std::string& name : selection.operations.empty() ? usual : selection.operations) {
      compare::Case setting{.operation = &operation(name), .type = type};
      setting.trans.assign(setting.transposable(), 'n');
      std::vector<compare::Entrant> entrants = compare::peer_entrants(setting, peers, cpu);
      entrants.insert(entrants.begin(), {"FLAG", cpu});
      for (const Dim n :
           selection.sizes_or(name == "chol" ? std::vector<Dim>{1000, 2000, 4000} : std::vector<Dim>{2000})) {
        compare::check_memory(setting, n, n, {&cpu, 1});
        const std::vector<compare::Row> rows =
            compare::run(compare::Problem(setting, n), entrants, tally.measuring_peak(schedule, type));
        tally.check(rows, setting);
        cli::print(line(columns, cells(setting, rows, peers, cores, tally)));
      }
    }
  }
}

}  // namespace flag::bench
