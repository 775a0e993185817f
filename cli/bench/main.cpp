// flag_bench: FLAG's speed targets, each beside what this machine measures.
#include <fmt/format.h>

#include <algorithm>

#include "cli/bench/bench.hpp"
#include "cli/command.hpp"

namespace flag::bench {

void Tally::check(std::span<const race::Row> rows, const race::Case& setting) {
  for (const race::Row& row : rows) {
    if (row.passed()) continue;
    ++wrong_results;
    cli::complain(fmt::format("{} got {} ({}) in {} wrong at n = {}: info {}, residual {:.3g}", row.entrant.label(),
                              setting.operation->name, setting.text(), name_of(setting.type), row.n, row.info,
                              row.residual));
  }
}

void print_peers(std::span<const peers::Peer> peers) {
  for (const peers::Peer& peer : peers) cli::print(fmt::format("  {:<10} {}\n", peer.name, describe(peer)));
  const peers::Peer& lapack = peers.front();
  if (lapack.name != "OpenBLAS" || lapack.version != "0.3.34") {
    cli::print("  NOT THE FAIR PEER: the targets are set against OpenBLAS 0.3.34, so these ratios may flatter FLAG.\n");
  }
  if (!lapack.warning.empty()) cli::print(fmt::format("  {}\n", lapack.warning));
}

namespace {

using Names = std::vector<std::string>;

// The place of `name` among the choices.
std::size_t choice(const std::string& name, const Names& choices, const char* what) {
  const auto found = std::ranges::find(choices, name);
  if (found != choices.end()) return found - choices.begin();
  throw std::invalid_argument(fmt::format("'{}' is not {}; choose from {}", name, what, fmt::join(choices, ", ")));
}

bool has_gpu() {
  return std::ranges::any_of(backends(), [](auto& backend) { return backend.name == "cublas" && backend.available; });
}

struct Arguments {
  Names tables, types;
  Selection selection;
};

cli::Status benchmark(Arguments arguments) {
  Selection& selection = arguments.selection;
  for (const std::string& letter : arguments.types) {
    constexpr std::array types{Type::float32, Type::float64, Type::complex64, Type::complex128};
    selection.types.push_back(types.at(choice(letter, {"s", "d", "c", "z"}, "a type")));
  }
  for (const std::string& name : selection.operations) {
    choice(name, {"chol", "trsm", "gemm", "trmm", "herk", "lu", "qr", "trinv", "spdinv"},
           "an operation of the benchmark");
  }
  if (std::ranges::any_of(selection.sizes, [](Dim n) { return n < 1; })) {
    throw std::invalid_argument("--n must be at least 1");
  }
  if (selection.threads < 0 || selection.rounds < 0) {
    throw std::invalid_argument("--threads and --rounds must not be negative");
  }

  const bool skips_gpu = arguments.tables.empty() && !has_gpu();
  const Names names{"speed", "cases", "overhead", "gpu", "kernels", "timings"};
  // The last writes a file, so it runs only when it is named.
  const Names usual(names.begin(), names.end() - (skips_gpu ? 3 : 1));
  std::vector<void (*)(const Selection&, Tally&)> tables;
  for (const std::string& name : arguments.tables.empty() ? usual : arguments.tables) {
    constexpr std::array all{speed_table, cases_table, overhead_table, gpu_table, kernels_table, timings_table};
    tables.push_back(all.at(choice(name, names, "a table")));
  }

  const Device cpu("cpu");
  cli::print(fmt::format("FLAG {} on {}: {}\n", version(), cpu.name(), race::description_of(cpu)));
  Tally tally;
  for (const auto table : tables) table(selection, tally);
  if (skips_gpu) cli::print("\nThe GPU tables were skipped, since cublas is unavailable (see flag info).\n");
  cli::print(fmt::format("\n{} of {} targets met.\n", tally.met, tally.targets));
  return tally.wrong_results == 0 ? cli::Status::success : cli::Status::failed;
}

cli::Action declare(cli::Options& options) {
  const auto arguments = std::make_shared<Arguments>();
  Selection& selection = arguments->selection;
  options.positionals("TABLE", arguments->tables,
                      "speed, cases, overhead, gpu, kernels or timings (default: all that can run, but timings)");
  options.option("--op", "OP,...", selection.operations,
                 "Only these of chol, trsm, gemm, trmm, herk, lu, qr, trinv and spdinv");
  options.option("--n", "N,...", selection.sizes, "Sizes, in place of the table's own");
  options.option("--type", "s|d|c|z,...", arguments->types, "Types, in place of the table's own");
  options.option("--threads", "T", selection.threads, "Host threads (default: 1, and all cores beside a GPU)");
  options.option("--rounds", "R", selection.rounds, "Rounds after the warm-up (default: 2 to 12, by their length)");
  options.flag("--every-case", selection.every_case, "In `cases`, try every side and triangle in every type");
  options.flag("--quick", selection.quick, "One small size and one round, to see that everything runs");
  options.footer(
      "A missed target is reported, and is no failure. Exits with 1 if a residual fails.\n"
      "Example: flag_bench speed --op chol,trsm --n 250,1000");
  return [arguments](const cli::Common&) { return benchmark(*arguments); };
}

}  // namespace
}  // namespace flag::bench

int main(int argc, char** argv) {
  const flag::cli::Subcommand program{"flag_bench", "FLAG's speed targets, each beside what this machine measures",
                                      flag::bench::declare};
  return static_cast<int>(flag::cli::run(program, argc, argv));
}
