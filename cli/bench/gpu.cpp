// The factorizations on NVIDIA's cards, against cuSOLVER and the host's LAPACK, and with our GEMM against cuBLAS's.
#include <fmt/core.h>

#include "cli/bench/bench.hpp"
#include "cli/bench/targets.hpp"
#include "cli/command.hpp"
#include "cli/race/plans.hpp"
#include "cli/race/table.hpp"

namespace flag::bench {
namespace {

const std::vector<race::Column> columns{{"type", 14, true}, {"op", 4, true},    {"n", 6},       {"best plan", 11, true},
                                        {"FLAG", 7},        {"cuSOLVER"},       {"ratio", 6},   {"target"},
                                        {"", 6, true},      {"FLAG+transfers"}, {"CPU LAPACK"}, {"ratio", 7},
                                        {"target"},         {"", 6, true},      {"own GEMM"},   {"ratio", 6}};

race::Cells cells(const race::Case& setting, std::span<const race::Row> rows, Tally& tally) {
  const Dim n = rows.front().n;
  const auto fastest = [&](const auto& wanted) {
    const race::Row* row = race::fastest(rows, wanted);
    return row ? *row : race::Row{.entrant = {"none", rows.front().entrant.device}};
  };
  const auto on = [&](const char* backend) {
    return fastest([&](const race::Entrant& each) { return each.backend() == backend; });
  };
  const race::Row ours = on("cublas");
  race::Cells list{name_of(setting.type), setting.operation->name, std::to_string(n), ours.entrant.label()};
  const auto against = [&](double gflops, double peer, double target, bool has_target) {
    const bool applies = has_target && n >= smallest_gpu_size && setting.type == Type::float64;
    list.insert(list.end(),
                {race::figure(gflops), race::figure(peer), race::ratio(gflops / peer),
                 applies ? race::ratio(target) : "-", applies ? tally.verdict(gflops / peer >= target) : ""});
  };
  against(ours.gflops(), on("gpu").gflops(), over_cusolver, true);
  against(ours.gflops_with_transfers(), on("host").gflops(), over_cpu_lapack, setting.operation->name == "chol");
  list.insert(list.end(), {race::figure(on("cuda").gflops()), race::ratio(on("cuda").gflops() / ours.gflops())});
  return list;
}

// Every blocked plan on cublas for Cholesky. For the others and on our own GEMM, the likely winners, to save time.
std::vector<race::Entrant> plans_for(const Operation& operation, const Selection& selection) {
  const bool cholesky = operation.name == "chol";
  const char* right_looking = cholesky ? "var3" : operation.name == "lu" ? "var5" : "var1";
  const auto blocks = selection.quick ? std::vector<Dim>{32}
                      : cholesky      ? std::vector<Dim>{256, 512, 1024}
                                      : std::vector<Dim>{128, 512};
  std::vector<race::Entrant> entrants;
  for (const Device& device : {Device("cublas"), Device("cuda")}) {
    for (const race::Entrant& entrant : race::every_variant(operation, blocks, device)) {
      const bool likely = entrant.plan.is_default() || entrant.name == right_looking;
      const bool all = cholesky && device.backend_name() == "cublas";
      if (likely || (all && !race::is_unblocked(entrant.plan))) entrants.push_back(entrant);
    }
  }
  return entrants;
}

}  // namespace

void gpu_table(const Selection& selection, Tally& tally) {
  const Device gpu("cublas");
  set_threads(selection.threads);
  const std::vector peers{peers::host_peers(threads()).front(), peers::gpu_peer("chol")};
  cli::print(fmt::format(
      "\nGPU: factorizations on cublas, and with our own GEMM on cuda, in GFLOP/s\n  {:<10} {}, {}\n  {:<10} {}\n",
      "GPU", gpu.name(), race::description_of(gpu), "Processor", Device("cpu").name()));
  print_peers(peers);
  cli::print(fmt::format("\n{}", heading_line(columns)));

  for (const std::string name : {"chol", "lu", "qr"}) {
    if (!selection.operations.empty() && std::ranges::count(selection.operations, name) == 0) continue;
    const bool cholesky = name == "chol";
    for (const Type type : selection.types_or({Type::float64})) {
      const race::Case setting{.operation = &operation(name), .type = type};
      for (const Dim n : selection.sizes_or({4096, 8192, 16384})) {
        std::vector<race::Entrant> field = plans_for(*setting.operation, selection);
        for (const race::Entrant& peer : race::peer_entrants(setting, peers, gpu)) {
          // The host's LU and QR have no target, and would take most of the time.
          if (cholesky || !peer.peer->on_host || n < smallest_gpu_size) field.push_back(peer);
        }
        race::check_memory(setting, n, n, {&gpu, 1});
        const std::vector<race::Row> rows = race::run(race::Problem(setting, n), field, selection.schedule());
        tally.check(rows, setting);
        cli::print(line(columns, cells(setting, rows, tally)));
      }
    }
  }
}

}  // namespace flag::bench
