// Cholesky on two MPI ranks against ScaLAPACK, as `flag compare --distributed` measures it.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "bench/bench.hpp"
#include "bench/targets.hpp"
#include "cli/command.hpp"
#include "tools/compare/table.hpp"

namespace flag::bench {
namespace {

using cli::Json;

// The object that the command prints, or one with only an `error`.
Json answer_of(std::vector<std::string> command) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> output(std::tmpfile(), std::fclose);
  if (!output) throw std::system_error(errno, std::generic_category(), "cannot make a temporary file");
  std::vector<char*> words;
  std::ranges::transform(command, std::back_inserter(words), [](std::string& word) { return word.data(); });
  words.push_back(nullptr);
  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(output.get()), STDOUT_FILENO);
  pid_t child = 0;
  const int code = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (code != 0) return {{"error", fmt::format("{}: {}", command[0], std::generic_category().message(code))}};
  waitpid(child, nullptr, 0);
  const Json answer = std::fseek(output.get(), 0, SEEK_SET) == 0 ? Json::parse(output.get(), nullptr, false) : Json();
  return answer.is_object() ? answer : Json{{"error", command[0] + " gave no report"}};
}

// Each rank has one core, and they talk through shared memory.
Json race_on_two_ranks(Dim n, int rounds) {
  const auto flag = std::filesystem::read_symlink("/proc/self/exe").replace_filename("flag");
  // Open MPI 5 ignores this variable, but would refuse the same setting as an option.
  std::vector<std::string> command{
      "env", "OMPI_MCA_oob_tcp_if_include=lo", "mpirun", "--allow-run-as-root", "--oversubscribe", "-np", "2"};
  for (const auto& [name, value] : {std::pair("pml", "ob1"), {"btl", "self,vader"}}) {
    command.insert(command.end(), {"--mca", name, value});
  }
  command.insert(command.end(), {flag, "compare", "chol", "--distributed", "--backend", "cpu", "--threads", "1"});
  command.insert(command.end(),
                 {"--plan", "default", "--n", std::to_string(n), "--rounds", std::to_string(rounds), "--json"});
  return answer_of(command);
}

double gflops_of(const Json& row) {
  return row.value("ok", false) ? row["gflops"].get<double>() : compare::not_measured;
}

std::string speed_and_setting(const Json& row, const char* size) {
  if (row.empty()) return "-";
  return fmt::format("{} ({}, {})", compare::figure(gflops_of(row)), row[size].get<Dim>(),
                     row["grid"].get<std::string>());
}

}  // namespace

void ranks_table(const Selection& selection, Tally& tally) {
  if (!selection.operations.empty() && std::ranges::count(selection.operations, "chol") == 0) return;
  cli::print(
      "\nRanks: double Cholesky on two MPI ranks of one thread, in GFLOP/s, with each one's block size and grid\n");
  const std::vector<compare::Column> columns{{"n", 5},     {"FLAG", 16}, {"ScaLAPACK", 16},
                                             {"ratio", 6}, {"target"},   {"", 0, true}};
  bool first = true;
  for (const Dim n : selection.sizes_or({two_rank_size})) {
    const int rounds = selection.schedule().rounds;
    const Json report = race_on_two_ranks(n, rounds > 0 ? rounds : 4);
    if (!report.contains("rows")) return cli::print(fmt::format("  Skipped: {}\n", report.value("error", "")));
    if (std::exchange(first, false)) {
      const Json& peer = report["peers"][0];
      const std::string description = peer[peer["available"] == true ? "version" : "reason"];
      cli::print(fmt::format("  ScaLAPACK  {}\n", description));
      if (!description.ends_with("OpenBLAS 0.3.34"))
        cli::print("  NOT THE FAIR PEER: that is ScaLAPACK on OpenBLAS 0.3.34.\n");
      cli::print(fmt::format("\n{}", heading_line(columns)));
    }
    if (report.contains("error")) ++tally.wrong_results;
    const Json& ours = report["rows"][0];
    const Json theirs = report["rows"].size() > 1 ? report["rows"][1] : Json::object();
    const double ratio = gflops_of(ours) / gflops_of(theirs);
    const bool has_target = n == two_rank_size;
    cli::print(line(columns, {std::to_string(n), speed_and_setting(ours, "tile"), speed_and_setting(theirs, "block"),
                              compare::ratio(ratio), has_target ? compare::ratio(over_scalapack) : "-",
                              has_target ? tally.verdict(ratio >= over_scalapack) : ""}));
  }
}

}  // namespace flag::bench
