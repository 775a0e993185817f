// What a user gets on a GPU, the default plans on the default back end, beside NVIDIA's routines.
#include <fmt/format.h>

#include <cmath>

#include "bench/bench.hpp"
#include "bench/targets.hpp"
#include "cli/command.hpp"
#include "tools/compare/table.hpp"

namespace flag::bench {
namespace {

const std::vector<compare::Column> columns{{"op", 4, true}, {"n", 5},      {"FLAG ms", 8}, {"GFLOP/s"},
                                           {"residual"},    {"NVIDIA ms"}, {"GFLOP/s"},    {"residual"},
                                           {"ratio", 6},    {"target"},    {"", 0, true}};

peers::Peer peer_on(const Device& gpu, std::string_view operation) {
  peers::Peer peer = peers::gpu_peer(operation);
  if (!peers::is_nvidia(gpu.backend_name())) peer.missing = "it cannot work in the memory of " + gpu.backend_name();
  return peer;
}

compare::Cells measurements(const compare::Row& row) {
  return {compare::figure(1e3 * row.seconds), compare::figure(row.gflops()),
          std::isnan(row.seconds) ? "-" : fmt::format("{:.2g}", row.residual)};
}

compare::Cells race_vendor(const compare::Case& setting, Dim n, const Device& gpu, const Selection& selection,
                           Tally& tally) {
  // The host would take far longer to draw the operands than the GPU takes for the whole race.
  const compare::Problem problem(setting, n,
                                 [&](Type type, Dim rows, Dim cols) { return Matrix(type, rows, cols, gpu); });
  const peers::Peer peer = peer_on(gpu, setting.operation->name);
  std::vector<compare::Entrant> entrants = compare::peer_entrants(setting, {&peer, 1}, gpu);
  entrants.insert(entrants.begin(), {"FLAG", gpu});
  const std::vector<compare::Row> rows = tally.run(problem, entrants, selection.gpu_schedule(1));

  const compare::Row& ours = rows.front();
  const compare::Row theirs = rows.size() > 1 ? rows.back() : compare::Row{.entrant = {peer.name, gpu}};
  const double ratio = theirs.passed() ? theirs.seconds / ours.seconds : compare::not_measured;
  const std::optional<double> target =
      has_weak_double(gpu) ? std::nullopt : gpu_target(setting.operation->name, setting.type, n);
  compare::Cells cells{setting.operation->name, std::to_string(n)};
  for (const compare::Row& row : {ours, theirs}) std::ranges::move(measurements(row), std::back_inserter(cells));
  cells.insert(cells.end(),
               {compare::ratio(ratio), target ? compare::ratio(*target) : "-", tally.verdict(ours, ratio, target)});
  return cells;
}

// A case that is too large for the card loses its own line and no other.
std::string line_for(const compare::Case& setting, Dim n, const Device& gpu, const Selection& selection,
                     Tally& tally) try {
  compare::require_memory(gpu, compare::bytes_of_race(setting, n, n), n);
  return line(columns, race_vendor(setting, n, gpu, selection, tally));
} catch (const Error& error) {
  if (error.code() != FLAG_ERROR_MEMORY) throw;
  return line(columns,
              {setting.operation->name, std::to_string(n), fmt::format("skipped: {}", cli::message_of(error))});
}

}  // namespace

void gpu_table(const Selection& selection, Tally& tally) {
  const Device gpu = default_device();
  if (gpu.on_host()) {
    throw std::runtime_error(fmt::format("the default back end is {}, which has no GPU; see flag info and FLAG_BACKEND",
                                         gpu.backend_name()));
  }
  std::vector<const char*> names{"chol", "lu", "qr", "trsm", "gemm"};
  std::erase_if(names, [&](const char* name) { return !selection.has(name); });
  if (names.empty())
    return cli::print("\nGPU: this table has only chol, lu, qr, trsm and gemm; flag compare races the rest\n");
  gpu.stream();  // a busy card fails here with its real cause, and does not seem to be out of memory
  set_threads(selection.threads);
  cli::print(
      fmt::format("\nGPU: the default plans beside NVIDIA's routines; the targets are for an H100\n"
                  "  {:<10} {}\n  {:<10} {}: {}\n",
                  "GPU", gpu.name(), "Back end", gpu.backend_name(), compare::description_of(gpu)));
  for (const peers::Peer& peer : {peer_on(gpu, "chol"), peer_on(gpu, "gemm")})
    cli::print(fmt::format("  {:<10} {}\n", peer.name, describe(peer)));
  if (has_weak_double(gpu))
    cli::print("  This card's FP64 is weak, so it has no targets, and --type s is the fairer comparison\n");

  for (const Type type : selection.types_or({Type::float64})) {
    cli::print(
        fmt::format("\nIn {}; a residual must be under {}\n{}", name_of(type), residual_limit, heading_line(columns)));
    // The small sizes go first, so that a run which is cut short has met every operation.
    for (const Dim n : selection.sizes_or({512, 1024, 2048, 4096, 8192})) {
      for (const char* name : names)
        cli::print(line_for({.operation = &operation(name), .type = type}, n, gpu, selection, tally));
    }
  }
}

}  // namespace flag::bench
