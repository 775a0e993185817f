// Our own GPU kernels against NVIDIA's libraries, and the timings from which the default back end chooses.
#include <fmt/format.h>

#include "bench/bench.hpp"
#include "tools/tune/tuner.hpp"

namespace flag::bench {
namespace {

struct Kernel {
  const char* operation;
  Type type;
  std::vector<Dim> sizes;
  Dim rank = 0;  // of an update; else the product is square
};

Cells time_kernel(const Kernel& kernel, Dim n, const Device& gpu, const Selection& selection, Tally& tally) {
  const Case setting = case_of(kernel.operation, kernel.type);
  compare::check_memory(setting, n, n, {&gpu, 1});
  Matrix panel(kernel.type, n, kernel.rank, Device("cpu"));
  randomize(panel, Structure::general, 1);
  const Problem problem = kernel.rank > 0 ? Problem(setting, std::move(panel)) : Problem(setting, n);
  std::vector<Candidate> ours{{"cuda", gpu}, {"cuda-fermi", Device("cuda-fermi")}};
  if (is_available("cublas")) ours.push_back({"cublas", Device("cublas")});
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

void kernels_table(const Selection& selection, Tally& tally) {
  const Device gpu("cuda");
  set_threads(selection.threads);
  const std::vector<Column> columns = joined({{"operation", 14, true},
                                              {"type", 14, true},
                                              {"n", 5},
                                              {"cuda", 7},
                                              {"of peak"},
                                              {"cuda-fermi"},
                                              {"of peak"},
                                              {"cublas", 7},
                                              {"NVIDIA's"}},
                                             verdict_columns);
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

void timings_table(const Selection& selection, Tally& tally) {
  set_threads(selection.threads);
  const compare::Listener listener{.text = print, .warning = std::bind_front(&Tally::complain, &tally)};
  for (const char* name : {"gemm", "herk", "trsm", "trmm", "gemv", "symv"}) {
    if (!selection.has(name)) continue;
    const auto usual = operation(name).bytes ? std::vector<Dim>{512, 4096} : std::vector<Dim>{128, 512, 2048};
    for (const Type type : selection.types_or({Type::float32, Type::float64, Type::complex64, Type::complex128})) {
      print("\n");
      tune::time_routines({.operation = name, .type = type, .sizes = selection.sizes_or(usual)}, listener);
    }
  }
  print(fmt::format("\nThese are now in {}, and the default back end follows them.\n", tuning::path().string()));
}

}  // namespace flag::bench
