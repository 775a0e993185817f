// Our own GPU kernels against NVIDIA's libraries, and the timings from which the default back end chooses.
#include <fmt/core.h>
#include <flamegpu/backends/cuda-tuned/timings.hpp>

#include <algorithm>
#include <fstream>

#include "cli/bench/bench.hpp"
#include "cli/bench/targets.hpp"
#include "cli/command.hpp"
#include "cli/race/table.hpp"

namespace flag::bench {
namespace {

using Rows = std::vector<race::Row>;

bool is_selected(const Selection& selection, const std::string& name) {
  return selection.operations.empty() || std::ranges::count(selection.operations, name) > 0;
}

// The default plan on each back end, and then the peers.
Rows race_backends(const race::Problem& problem, std::initializer_list<const char*> names,
                   std::span<const peers::Peer> peers, const Selection& selection, Tally& tally) {
  std::vector<race::Entrant> entrants;
  for (const char* name : names) entrants.push_back({"default", Device(name)});
  for (const race::Entrant& peer : race::peer_entrants(problem.setting(), peers, Device("cuda")))
    entrants.push_back(peer);
  race::Schedule schedule = selection.schedule();
  schedule.seconds = 0.2;
  schedule.with_transfers = false;
  const Rows rows = race::run(problem, entrants, schedule);
  tally.check(rows, problem.setting());
  return rows;
}

struct Line {
  const char* operation;
  Type type;
  std::vector<Dim> sizes;
  Dim rank = 0;  // of an update; else the product is square
};

const std::vector<race::Column> columns{
    {"operation", 14, true}, {"type", 14, true}, {"n", 5},     {"cuda", 7}, {"of peak"},  {"cuda-fermi"}, {"of peak"},
    {"cublas", 7},           {"NVIDIA's"},       {"ratio", 6}, {"target"},  {"", 0, true}};

race::Problem problem_of(const Line& line, Dim n) {
  const race::Case setting{.operation = &operation(line.operation), .type = line.type};
  const Device gpu("cuda");
  race::check_memory(setting, n, n, {&gpu, 1});
  if (line.rank == 0) return {setting, n};
  Matrix A(line.type, n, line.rank, Device("cpu"));
  randomize(A, Structure::general, 1);
  return {setting, std::move(A)};
}

race::Cells cells(const Line& line, const Rows& rows, Tally& tally) {
  using race::figure;
  const Dim n = rows[0].n;
  const double peak = rows[0].entrant.device.peak_flops(line.type) / 1e9;
  const auto share = [&](const race::Row& row) {
    return figure(peak > 0 ? 100 * row.gflops() / peak : race::not_measured, "%");
  };
  const double peer = rows.back().entrant.peer ? rows.back().gflops() : race::not_measured;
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
          race::ratio(ratio),
          target ? race::ratio(*target) : "-",
          target ? tally.verdict(rows[0].passed() && ratio >= *target) : ""};
}

// The lines of the file that new timings do not replace.
std::string timings_to_keep(const std::vector<timings::Line>& fresh) {
  std::string kept;
  std::ifstream in(timings::path());
  for (std::string text; std::getline(in, text);) {
    const auto old = timings::parse(text);
    const auto replaces = [&](const timings::Line& line) {
      return line.card == old->card && line.routine == old->routine && line.type == old->type && line.n == old->n;
    };
    if (old && std::ranges::none_of(fresh, replaces)) kept += text + "\n";
  }
  return kept;
}

}  // namespace

void kernels_table(const Selection& selection, Tally& tally) {
  const Device gpu("cuda");
  set_threads(selection.threads);
  cli::print(fmt::format("\nGPU kernels, in GFLOP/s; the ratio is cuda's to cuBLAS or cuSOLVER\n  {:<10} {}, {}\n\n{}",
                         "GPU", gpu.name(), race::description_of(Device("cublas")), heading_line(columns)));
  constexpr Type d = Type::float64;
  constexpr Type z = Type::complex128;
  const Line lines[] = {
      {"gemm", d, {2048, 4096}},      {"gemm", d, {4096}, 256},        {"gemm", z, {2048}},
      {"gemm", z, {4096}, 256},       {"gemm", Type::float32, {4096}}, {"herk", d, {4096}, 256},
      {"trsm", d, {256, 1024, 4096}}, {"trmm", d, {256, 1024, 4096}},  {"chol", d, {512, 2048, 8192}}};
  for (const Line& each : lines) {
    if (!is_selected(selection, each.operation)) continue;
    if (std::ranges::count(selection.types_or({each.type}), each.type) == 0) continue;
    const std::vector peers{peers::gpu_peer(each.operation)};
    for (const Dim n : selection.sizes_or(each.sizes)) {
      const Rows rows = race_backends(problem_of(each, n), {"cuda", "cuda-fermi", "cublas"}, peers, selection, tally);
      cli::print(line(columns, cells(each, rows, tally)));
    }
  }
}

void timings_table(const Selection& selection, Tally& tally) {
  const std::string card = Device("cuda").name();
  const std::filesystem::path file = timings::path();
  set_threads(selection.threads);
  if (file.has_parent_path()) std::filesystem::create_directories(file.parent_path());
  io::OutputFile output(file);
  const std::vector<race::Column> headings{{"routine", 0, true}, {"type", 14, true}, {"n", 5},
                                           {"cuda", 8},          {"cublas", 8},      {"faster", 0, true}};
  cli::print(fmt::format("\nMilliseconds on {}\n\n{}", card, heading_line(headings)));

  std::vector<timings::Line> fresh;
  for (const char* name : timings::routines) {
    if (!is_selected(selection, name)) continue;
    for (const Type type : selection.types_or({Type::float32, Type::float64, Type::complex64, Type::complex128})) {
      for (const Dim n : selection.sizes_or({128, 512, 2048})) {
        const Rows rows = race_backends(problem_of({name, type, {}}, n), {"cuda", "cublas"}, {}, selection, tally);
        if (!rows[0].passed() || !rows[1].passed()) continue;
        const double ours = rows[0].seconds;
        const double cublas = rows[1].seconds;
        fresh.push_back(
            {name, "sdcz"[static_cast<int>(type) - FLAG_FLOAT], static_cast<double>(n), ours, cublas, card});
        cli::print(line(headings, {name, name_of(type), std::to_string(n), race::figure(1e3 * ours),
                                   race::figure(1e3 * cublas), ours < cublas ? "cuda" : "cublas"}));
      }
    }
  }
  output.write(timings_to_keep(fresh));
  for (const timings::Line& each : fresh) {
    output.write(
        fmt::format("{} {} {} {:.4g} {:.4g} {}\n", each.routine, each.type, each.n, each.ours, each.cublas, each.card));
  }
  output.commit();
  cli::print(fmt::format("\nThese are now in {}, and the default back end follows them.\n", file.string()));
}

}  // namespace flag::bench
