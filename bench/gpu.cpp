// Factorizations and matrix products on a GPU, beside NVIDIA's libraries.
#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "bench/bench.hpp"
#include "tools/tune/tuner.hpp"

namespace flag::bench {
namespace {

// ---- What a user gets: the default plans on the default back end ----

Cells measurements(const Result& result) {
  return {milliseconds(result.seconds), figure(result.gflops()),
          std::isnan(result.seconds) ? "-" : fmt::format("{:.2g}", result.residual)};
}

// A case that is too large for the card loses its own line and no other.
Cells beside_nvidia(const Case& setting, Dim n, const Device& gpu, const Selection& selection, Tally& tally) try {
  compare::require_memory(gpu, bytes_needed(setting, n, gpu), n);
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

// ---- Cholesky by blocks, over a sweep of tile sizes ----

// One for each line of the sweep. Their tile sizes are filled in later.
std::vector<Candidate> ways_to_run() {
  std::vector<Candidate> all;
  for (const std::string name : {"cublas", "cuda"}) {
    if (name == "cublas" && !status_of(name).available) continue;
    all.push_back({name, Device(name)});
    all.push_back({.name = name + ", replayed", .device = Device(name), .replayed = true});
  }
  std::vector<int> devices(status_of(all.front().name).devices);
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
  Cells list{results.front().n.text(), way,
             best_with([](auto& each) { return !each.blocks && each.plan.is_default(); }),
             best_with([](auto& each) { return !each.plan.is_default(); })};
  for (const Dim tile : tiles) list.push_back(best_with([&](auto& each) { return each.tile() == tile; }));
  const double peer = fastest(results, &Candidate::is_peer).gflops();
  return joined(list, {figure(peer), ratio(named(results, way).gflops() / peer)});
}

// ---- Our own kernels ----

struct Kernel {
  const char* operation;
  Type type;
  std::vector<Dim> sizes;
  Dim rank = 0;  // of an update; else the product is square
};

Cells time_kernel(const Kernel& kernel, Dim n, const Device& gpu, const Selection& selection, Tally& tally) {
  const Case setting = case_of(kernel.operation, kernel.type);
  compare::check_memory(setting, n, {&gpu, 1});
  Matrix panel(kernel.type, n, kernel.rank, Device("cpu"));
  randomize(panel, Structure::general, 1);
  const Problem problem = kernel.rank > 0 ? Problem(setting, std::move(panel)) : Problem(setting, n);
  std::vector<Candidate> ours{{"cuda", gpu}, {"cuda-fermi", Device("cuda-fermi")}};
  if (status_of("cublas").available) ours.push_back({"cublas", Device("cublas")});
  const std::vector<Result> results =
      tally.run(problem, ours, peers::gpu_peers(setting.peer_call().routine), selection.schedule(0.2));

  const double peak = gpu.peak_flops(kernel.type) / 1e9;
  const double peer = fastest(results, &Candidate::is_peer).gflops();
  Cells cells{kernel.rank > 0 ? fmt::format("{}, k = {}", kernel.operation, kernel.rank) : kernel.operation,
              name_of(kernel.type), std::to_string(n)};
  for (const Result& result : std::span(results).first(2)) {
    cells.insert(cells.end(), {figure(result.gflops()), peak > 0 ? figure(100 * result.gflops() / peak, "%") : "-"});
  }
  cells.insert(cells.end(), {figure(named(results, "cublas").gflops()), figure(peer)});
  return joined(cells, tally.judge(results[0].gflops() / peer,
                                   kernel_target(kernel.operation, kernel.type, n, kernel.rank), results[0].passed()));
}

}  // namespace

void gpu_table(const Selection& selection, Tally& tally) {
  const Device gpu = default_device();
  if (gpu.on_host())
    reject("the default back end is {}, which has no GPU; see flag info and FLAG_BACKEND", gpu.backend_name());
  std::vector<const char*> names{"chol", "lu", "qr", "trsm", "gemm"};
  std::erase_if(names, [&](const char* name) { return !selection.has(name); });
  if (names.empty())
    return print("\nGPU: this table has only chol, lu, qr, trsm and gemm; flag compare times the rest\n");
  gpu.stream();  // a busy card fails here with its real cause, and does not seem to be out of memory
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

void kernels_table(const Selection& selection, Tally& tally) {
  const Device gpu("cuda");
  std::vector<Column> columns{{"operation", 14, true}, {"type", 14, true}, {"n", 5}};
  for (const char* name : {"cuda", "cuda-fermi"}) columns.insert(columns.end(), {{name, 7}, {"of peak"}});
  columns = joined(joined(columns, {{"cublas", 7}, {"NVIDIA's"}}), verdict_columns);
  print(fmt::format("\nGPU kernels, in GFLOP/s; the ratio is cuda's to cuBLAS or cuSOLVER\n  {:<10} {}, {}\n\n{}",
                    "GPU", gpu.name(), compare::description_of(gpu), heading_line(columns)));
  constexpr Type d = Type::float64, z = Type::complex128;
  const Kernel kernels[] = {
      {"gemm", d, {2048, 4096}},      {"gemm", d, {4096}, 256},        {"gemm", z, {2048}},
      {"gemm", z, {4096}, 256},       {"gemm", Type::float32, {4096}}, {"herk", d, {4096}, 256},
      {"trsm", d, {256, 1024, 4096}}, {"trmm", d, {256, 1024, 4096}},  {"chol", d, {512, 2048, 8192}}};
  for (const Kernel& each : kernels) {
    if (!selection.has(each.operation) || std::ranges::count(selection.types_or({each.type}), each.type) == 0) continue;
    for (const Dim n : selection.sizes_or(each.sizes))
      print(line(columns, time_kernel(each, n, gpu, selection, tally)));
  }
}

// NVIDIA's routines join in if `cuda` has the same card. GEMM always runs, since TRSM and TRMM are set against it.
void vulkan_table(const Selection& selection, Tally& tally) {
  const Device gpu("vulkan");
  std::vector<Candidate> ours{{"vulkan", gpu}};
  if (status_of("cuda").available && Device("cuda").name() == gpu.name()) ours.push_back({"cuda", Device("cuda")});
  if (ours.size() == 1) print("\nNVIDIA's routines cannot run on this GPU; flag compare sets it against the CPU.\n");
  const std::vector<Column> columns =
      joined({{"op", 4, true}, {"n", 5}, {"FLAG ms", 8}, {"GFLOP/s"}, {"residual"}, {"against", 12, true}, {"GFLOP/s"}},
             verdict_columns);
  for (const Type type : selection.types_or({Type::float32})) {
    print(fmt::format("\nVulkan, in {}\n  {:<10} {}, {}\n\n{}", name_of(type), "GPU", gpu.name(),
                      compare::description_of(gpu), heading_line(columns)));
    for (const Dim n : selection.sizes_or({4096, 8192})) {
      double own_gemm = NAN;
      for (const std::string name : {"gemm", "trsm", "trmm", "chol", "lu", "qr"}) {
        const bool is_triangular = name.starts_with("tr");
        if (!selection.has(name) && name != "gemm") continue;
        const Case setting = case_of(name, type);
        const std::vector<Result> results =
            tally.run(problem_for(setting, n, gpu), is_triangular ? std::vector{ours.front()} : ours,
                      peers::gpu_peers(setting.peer_call().routine), selection.schedule(1));
        const Result& result = results.front();
        if (name == "gemm") own_gemm = result.gflops();
        const double other = is_triangular ? own_gemm : fastest(results, &Candidate::is_peer).gflops();
        const Cells cells = joined(joined({name, std::to_string(n)}, measurements(result)),
                                   {is_triangular ? "its own GEMM" : "NVIDIA's", figure(other)});
        print(line(columns,
                   joined(cells, tally.judge(result.gflops() / other, vulkan_target(name, type, n), result.passed()))));
      }
    }
  }
}

// Stores the timings from which the default back end chooses.
void timings_table(const Selection& selection, Tally& tally) {
  const compare::Listener listener{.text = print, .warning = std::bind_front(&Tally::complain, &tally)};
  for (const char* name : {"gemm", "herk", "trsm", "trmm", "gemv", "symv"}) {
    if (!selection.has(name)) continue;
    const auto usual = operation(name).bytes ? std::vector<Dim>{512, 4096} : std::vector<Dim>{128, 512, 2048};
    for (const Type type : selection.types_or({Type::float32, Type::float64, Type::complex64, Type::complex128})) {
      const std::vector<Dim> sizes = selection.sizes_or(usual);
      print("\n");
      tune::time_routines({.operation = name, .type = type, .sizes = {sizes.begin(), sizes.end()}}, listener);
    }
  }
  print(fmt::format("\nThese are now in {}, and the default back end follows them.\n", tuning::path().string()));
}

}  // namespace flag::bench
