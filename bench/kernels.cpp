// Our own GPU kernels against NVIDIA's libraries, and the timings from which the default back end chooses.
#include <fmt/format.h>

#include <algorithm>

#include "bench/bench.hpp"
#include "bench/targets.hpp"
#include "cli/command.hpp"
#include "tools/compare/table.hpp"
#include "tools/tune/results.hpp"
#include "tools/tune/routines.hpp"

namespace flag::bench {
namespace {

using Rows = std::vector<compare::Row>;

// The default plan on each back end, and then the peer. Without cuBLAS, the last two are not measured.
Rows race_backends(const compare::Problem& problem, const Selection& selection, Tally& tally) {
  const Device gpu("cuda");
  const peers::Peer peer = peers::gpu_peer(problem.setting().operation->name);
  std::vector<compare::Entrant> entrants{{"default", gpu}, {"default", Device("cuda-fermi")}};
  const bool has_cublas = is_available("cublas");
  if (has_cublas) entrants.push_back({"default", Device("cublas")});
  std::ranges::copy(compare::peer_entrants(problem.setting(), {&peer, 1}, gpu), std::back_inserter(entrants));
  Rows rows = tally.run(problem, entrants, selection.gpu_schedule(0.2));
  const compare::Row unmeasured{.entrant = {"none", gpu}};
  if (!has_cublas) rows.insert(rows.begin() + 2, unmeasured);
  rows.resize(4, unmeasured);
  return rows;
}

struct Line {
  const char* operation;
  Type type;
  std::vector<Dim> sizes;
  Dim rank = 0;  // of an update; else the product is square
};

const std::vector<compare::Column> columns{
    {"operation", 14, true}, {"type", 14, true}, {"n", 5},     {"cuda", 7}, {"of peak"},  {"cuda-fermi"}, {"of peak"},
    {"cublas", 7},           {"NVIDIA's"},       {"ratio", 6}, {"target"},  {"", 0, true}};

compare::Problem problem_of(const Line& line, Dim n) {
  const compare::Case setting{.operation = &operation(line.operation), .type = line.type};
  const Device gpu("cuda");
  compare::check_memory(setting, n, n, {&gpu, 1});
  if (line.rank == 0) return {setting, n};
  Matrix A(line.type, n, line.rank, Device("cpu"));
  randomize(A, Structure::general, 1);
  return {setting, std::move(A)};
}

compare::Cells cells(const Line& line, const Rows& rows, Tally& tally) {
  using compare::figure;
  const Dim n = rows[0].n;
  const double peak = rows[0].entrant.device.peak_flops(line.type) / 1e9;
  const auto share = [&](const compare::Row& row) {
    return figure(peak > 0 ? 100 * row.gflops() / peak : compare::not_measured, "%");
  };
  const double peer = rows[3].gflops();
  const double ratio = rows[0].gflops() / peer;
  const std::optional<double> target = kernel_target(line.operation, line.type, n, line.rank);
  return {line.rank > 0 ? fmt::format("{}, k = {}", line.operation, line.rank) : line.operation,
          name_of(line.type),
          std::to_string(n),
          figure(rows[0].gflops()),
          share(rows[0]),
          figure(rows[1].gflops()),
          share(rows[1]),
          figure(rows[2].gflops()),
          figure(peer),
          compare::ratio(ratio),
          target ? compare::ratio(*target) : "-",
          tally.verdict(rows[0], ratio, target)};
}

}  // namespace

void kernels_table(const Selection& selection, Tally& tally) {
  const Device gpu("cuda");
  set_threads(selection.threads);
  cli::print(fmt::format("\nGPU kernels, in GFLOP/s; the ratio is cuda's to cuBLAS or cuSOLVER\n  {:<10} {}, {}\n\n{}",
                         "GPU", gpu.name(), compare::description_of(gpu), heading_line(columns)));
  constexpr Type d = Type::float64;
  constexpr Type z = Type::complex128;
  const Line lines[] = {
      {"gemm", d, {2048, 4096}},      {"gemm", d, {4096}, 256},        {"gemm", z, {2048}},
      {"gemm", z, {4096}, 256},       {"gemm", Type::float32, {4096}}, {"herk", d, {4096}, 256},
      {"trsm", d, {256, 1024, 4096}}, {"trmm", d, {256, 1024, 4096}},  {"chol", d, {512, 2048, 8192}}};
  for (const Line& each : lines) {
    if (!selection.has(each.operation)) continue;
    if (std::ranges::count(selection.types_or({each.type}), each.type) == 0) continue;
    for (const Dim n : selection.sizes_or(each.sizes)) {
      const Rows rows = race_backends(problem_of(each, n), selection, tally);
      cli::print(line(columns, cells(each, rows, tally)));
    }
  }
}

void timings_table(const Selection& selection, Tally& tally) {
  const std::string card = Device("cuda").name();
  const std::filesystem::path file = tune::file_for_results();
  set_threads(selection.threads);
  const std::vector<compare::Column> headings{{"routine", 0, true}, {"type", 14, true}, {"n", 5},
                                              {"cuda", 8},          {"cublas", 8},      {"faster", 0, true}};
  cli::print(fmt::format("\nMilliseconds on {}\n\n{}", card, heading_line(headings)));

  for (const char* name : tune::routine_names) {
    if (!selection.has(name)) continue;
    const auto usual = operation(name).bytes ? std::vector<Dim>{512, 4096} : std::vector<Dim>{128, 512, 2048};
    for (const Type type : selection.types_or({Type::float32, Type::float64, Type::complex64, Type::complex128})) {
      tune::RoutineRace race(name, type);
      for (const Dim n : selection.sizes_or(usual)) {
        const std::optional<tuning::Timing> timing = race.run(n, tune::Budget::unlimited());
        if (!timing) throw Error(FLAG_ERROR_MEMORY, fmt::format("there is too little memory for n = {}", n));
        if (std::isinf(timing->ours + timing->vendor)) {
          ++tally.wrong_results;
          cli::complain(fmt::format("{} in {} failed its residual at n = {}", name, name_of(type), n));
          continue;
        }
        tuning::add(file, {.routines = {*timing}});
        cli::print(
            line(headings, {name, name_of(type), std::to_string(n), compare::figure(1e3 * timing->ours),
                            compare::figure(1e3 * timing->vendor), timing->ours_is_faster() ? "cuda" : "cublas"}));
      }
    }
  }
  cli::print(fmt::format("\nThese are now in {}, and the default back end follows them.\n", file.string()));
}

}  // namespace flag::bench
