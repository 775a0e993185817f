// GEMV, SYMV and HEMV beyond the last cache: against a peer, against streaming, and over the kernels' settings.
#include <fmt/format.h>

#include <algorithm>

#include "bench/bench.hpp"
#include "bench/targets.hpp"
#include "cli/command.hpp"
#include "tools/compare/streaming.hpp"
#include "tools/compare/table.hpp"

namespace flag::bench {
namespace {

using compare::Case, compare::figure, compare::Row;

// With `both_triangles` in double, and else the lower one.
std::vector<Case> chosen_cases(const Selection& selection, const std::vector<Type>& usual_types, bool both_triangles) {
  std::vector<Case> cases;
  for (const Type type : selection.types_or(usual_types)) {
    const Operation* general = &operation("gemv");
    const Operation* symmetric = &operation(is_complex(type) ? "hemv" : "symv");
    cases.push_back({.operation = general, .type = type});
    cases.push_back({.operation = general, .type = type, .trans = "c"});
    cases.push_back({.operation = symmetric, .type = type});
    if (selection.every_case || (both_triangles && type == Type::float64)) {
      cases.push_back({.operation = symmetric, .type = type, .upper = true});
    }
  }
  std::erase_if(cases, [&](const Case& each) { return !selection.has(each.operation->name); });
  return cases;
}

std::vector<Dim> sizes_for(const Case& setting, const Device& device, const Selection& selection) {
  return selection.sizes_or({compare::sizes_beyond_cache(setting, {&device, 1}).back()});
}

std::vector<Row> race_on(const Case& setting, Dim n, const std::vector<compare::Entrant>& entrants,
                         compare::Schedule schedule, Tally& tally) {
  compare::check_memory(setting, n, n, {&entrants.front().device, 1});
  schedule.with_transfers = false;
  schedule.seconds = entrants.front().device.on_host() ? 2 : 0.2;
  return tally.run(compare::Problem(setting, n), entrants, schedule);
}

compare::Cells problem_cells(const Case& setting, Dim n) {
  return {setting.operation->name, setting.text(), name_of(setting.type), std::to_string(n)};
}

const std::vector<compare::Column> problem_columns{{"op", 4, true}, {"case", 12, true}, {"type", 14, true}, {"n", 5}};

// The ratio is to the first peer.
void print_table(const Device& device, std::span<const peers::Peer> peers, const Selection& selection, Tally& tally) {
  std::vector<compare::Column> columns = problem_columns;
  columns.push_back({"FLAG", 6});
  if (!device.on_host()) columns.push_back({"atomic"});
  for (const peers::Peer& peer : peers) columns.push_back({peer.name});
  for (const char* heading : {"ratio", "of streaming", "odd offset"})
    columns.insert(columns.end(), {{heading, 6}, {"target", 12, true}});
  cli::print(fmt::format("\n{}", heading_line(columns)));

  constexpr std::array types{Type::float64, Type::float32, Type::complex64, Type::complex128};
  for (const Case& setting : chosen_cases(selection, {types.begin(), types.end()}, true)) {
    std::vector<compare::Entrant> entrants{{"FLAG", device}, {.name = "FLAG", .device = device, .offset = 1}};
    if (!device.on_host()) entrants.push_back({"FLAG", device, "leaf[sum=atomic]"});
    std::ranges::move(compare::peer_entrants(setting, peers, device), std::back_inserter(entrants));
    const VectorTargets targets = vector_targets(setting.operation->name, device.on_host());
    for (const Dim n : sizes_for(setting, device, selection)) {
      const std::vector<Row> rows = race_on(setting, n, entrants, selection.schedule(), tally);
      const auto bandwidth_of = [&](const peers::Peer& peer) {
        const Row* row = compare::fastest(rows, [&](const compare::Entrant& each) { return each.peer == &peer; });
        return row ? row->bandwidth() : compare::not_measured;
      };
      compare::Cells cells = problem_cells(setting, n);
      const auto judge = [&](double measured, std::optional<double> target) {
        cells.push_back(compare::ratio(measured));
        cells.push_back(target ? compare::ratio(*target) + " " + tally.verdict(rows[0], measured, target) : "-");
      };
      cells.push_back(figure(rows[0].bandwidth()));
      if (!device.on_host()) cells.push_back(figure(rows[2].bandwidth()));
      for (const peers::Peer& peer : peers) cells.push_back(figure(bandwidth_of(peer)));
      judge(rows[0].bandwidth() / bandwidth_of(peers.front()), targets.over_peer);
      judge(rows[0].share_of_streaming(), targets.of_streaming);
      judge(rows[0].seconds / rows[1].seconds, odd_offset_target);
      cli::print(line(columns, cells));
    }
  }
}

// The default first.
std::vector<compare::Entrant> every_setting(Type type, const Device& gpu, bool few) {
  std::vector<compare::Entrant> entrants{{"default", gpu}};
  for (const std::size_t lanes : few ? std::vector<std::size_t>{8} : std::vector<std::size_t>{8, 16, 32, 64, 128}) {
    // A thread takes 64 bytes of a column, and a block has at most 256 threads.
    for (const std::size_t threads : {256, 128}) {
      for (const char* blocks : {"", ",blocks=8", ",blocks=32", ",blocks=128"}) {
        for (const char* sum : {"", ",sum=atomic"}) {
          const std::string plan =
              fmt::format("leaf[tile={},columns={}{}{}]", lanes * 64 / size_of(type), threads / lanes, blocks, sum);
          entrants.push_back({plan, gpu, plan});
        }
      }
    }
  }
  return entrants;
}

}  // namespace

void vectors_table(const Selection& selection, Tally& tally) {
  for (const int threads : selection.threads > 0 ? std::vector{selection.threads} : std::vector{1, 2}) {
    set_threads(threads);
    const std::vector peers{peers::host_peers(threads).front()};
    cli::print(fmt::format("\nMatrix times vector on cpu, {} thread{}, in GB/s\n", threads, threads == 1 ? "" : "s"));
    print_peers(peers);
    print_table(Device("cpu"), peers, selection, tally);
  }
}

void gpu_vectors_table(const Selection& selection, Tally& tally) {
  const Device gpu("cuda");
  set_threads(selection.threads);
  cli::print(
      fmt::format("\nMatrix times vector on cuda, in GB/s; the ratio is to cuBLAS without atomics\n  {:<10} {}\n",
                  "GPU", gpu.name()));
  print_table(gpu, peers::gpu_peers("symv"), selection, tally);
}

void vector_sweep_table(const Selection& selection, Tally& tally) {
  const Device gpu("cuda");
  set_threads(selection.threads);
  std::vector<compare::Column> columns = problem_columns;
  columns.insert(columns.end(), {{"plan", 48, true}, {"GB/s", 6}, {"of streaming"}, {"over default"}});
  cli::print(
      fmt::format("\nThe best settings of the matrix-vector kernels on {}\n\n{}", gpu.name(), heading_line(columns)));
  compare::Schedule schedule = selection.schedule();
  schedule.rounds = std::max(schedule.rounds, 1);
  for (const Case& setting : chosen_cases(selection, {Type::float64, Type::float32, Type::complex128}, false)) {
    for (const Dim n : selection.sizes_or({compare::sizes_beyond_cache(setting, {&gpu, 1}).front()})) {
      std::vector<Row> rows = race_on(setting, n, every_setting(setting.type, gpu, selection.quick), schedule, tally);
      const Row usual = rows.front();
      std::ranges::sort(rows, {}, &Row::seconds);
      const auto print = [&](const Row& row) {
        compare::Cells cells = problem_cells(setting, n);
        cells.insert(cells.end(), {row.entrant.name, figure(row.bandwidth()), compare::ratio(row.share_of_streaming()),
                                   compare::ratio(usual.seconds / row.seconds)});
        cli::print(line(columns, cells));
      };
      print(usual);
      for (const bool atomic : {false, true}) {
        int left = 3;
        for (const Row& row : rows) {
          if (row.passed() && row.entrant.name.ends_with("atomic]") == atomic && left-- > 0) print(row);
        }
      }
    }
  }
}

}  // namespace flag::bench
