// What a user gets on a GPU, the default plans on the default back end, beside NVIDIA's routines.
#include <fmt/format.h>

#include <cmath>

#include "bench/bench.hpp"

namespace flag::bench {
namespace {

Cells measurements(const Result& result) {
  return {figure(1e3 * result.seconds), figure(result.gflops()),
          std::isnan(result.seconds) ? "-" : fmt::format("{:.2g}", result.residual)};
}

// A case that is too large for the card loses its own line and no other.
Cells beside_nvidia(const Case& setting, Dim n, const Device& gpu, const Selection& selection, Tally& tally) try {
  compare::require_memory(gpu, bytes_needed(setting, n, n, gpu), n);
  // The host would take far longer to draw the operands than the GPU takes for the whole benchmark.
  const Problem problem(setting, n, [&](Type type, Dim rows, Dim cols) { return Matrix(type, rows, cols, gpu); });
  const std::vector<Result> results =
      tally.run(problem, {{"FLAG", gpu}}, peers::gpu_peers(setting.peer_call().routine), selection.schedule(1));
  const Result& ours = results.front();
  const auto target = has_weak_double(gpu) ? std::nullopt : gpu_target(setting.operation->name, setting.type, n);
  return joined(joined(measurements(ours), measurements(results.size() > 1 ? results.back() : Result())),
                tally.judge(fastest(results, &Candidate::is_peer).seconds / ours.seconds, target, ours.passed()));
} catch (const Error& error) {
  if (error.code() != FLAG_ERROR_MEMORY) throw;
  return {fmt::format("skipped: {}", cli::message_of(error))};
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
    return print("\nGPU: this table has only chol, lu, qr, trsm and gemm; flag compare times the rest\n");
  gpu.stream();  // a busy card fails here with its real cause, and does not seem to be out of memory
  set_threads(selection.threads);
  print(
      fmt::format("\nGPU: the default plans beside NVIDIA's routines; the targets are for an H100\n"
                  "  {:<10} {}\n  {:<10} {}: {}\n",
                  "GPU", gpu.name(), "Back end", gpu.backend_name(), compare::description_of(gpu)));
  std::vector<peers::Peer> peers =
      joined(peers::gpu_peers(peers::Routine::potrf), peers::gpu_peers(peers::Routine::gemm));
  for (peers::Peer& peer : peers) {
    if (!peers::is_nvidia(gpu)) peer.missing = "it cannot work in the memory of " + gpu.backend_name();
  }
  print_peers(peers);
  if (has_weak_double(gpu))
    print("  This card's FP64 is weak, so it has no targets, and --type s is the fairer comparison\n");

  const std::vector<Column> columns = joined(
      {{"op", 4, true}, {"n", 5}, {"FLAG ms", 8}, {"GFLOP/s"}, {"residual"}, {"NVIDIA ms"}, {"GFLOP/s"}, {"residual"}},
      verdict_columns);
  for (const Type type : selection.types_or({Type::float64})) {
    print(
        fmt::format("\nIn {}; a residual must be under {}\n{}", name_of(type), residual_limit, heading_line(columns)));
    // The small sizes go first, so that a run which is cut short has met every operation.
    for (const Dim n : selection.sizes_or({512, 1024, 2048, 4096, 8192})) {
      for (const char* name : names) {
        print(line(columns,
                   joined({name, std::to_string(n)}, beside_nvidia(case_of(name, type), n, gpu, selection, tally))));
      }
    }
  }
}

}  // namespace flag::bench
