// The tables of flag_bench. Each prints its lines as it measures them.
#pragma once

#include <algorithm>
#include <map>

#include "bench/targets.hpp"
#include "cli/command.hpp"
#include "tools/compare/benchmark.hpp"
#include "tools/compare/table.hpp"

namespace flag::bench {

using cli::print, cli::reject;
using compare::Candidate, compare::Case, compare::Problem, compare::Result, compare::Schedule, compare::status_of;
using compare::Cells, compare::Column, compare::figure, compare::milliseconds, compare::ratio, compare::threads_text;
using compare::Size;

// What the command line has picked. An empty list, or 0, leaves the choice to the table.
struct Selection {
  std::vector<std::string> operations;
  std::vector<Size> shapes;  // all that --n gives
  std::vector<Dim> sizes;    // the squares among them
  std::vector<Type> types;
  int threads = 0;
  int rounds = 0;
  bool every_case = false;
  bool quick = false;

  bool has(std::string_view operation) const {
    return operations.empty() || std::ranges::count(operations, operation) > 0;
  }
  std::vector<Dim> sizes_or(const std::vector<Dim>& usual) const {
    return !sizes.empty() ? sizes : quick ? std::vector<Dim>{96} : usual;
  }
  std::vector<Size> shapes_or(const std::vector<Size>& usual, const Size& when_quick) const {
    return !shapes.empty() ? shapes : quick ? std::vector{when_quick} : usual;
  }
  std::vector<Type> types_or(const std::vector<Type>& usual) const { return types.empty() ? usual : types; }
  std::vector<std::string> operations_or(const std::vector<std::string>& usual) const {
    return operations.empty() ? usual : operations;
  }
  int rounds_or(int usual) const { return rounds > 0 ? rounds : quick ? 1 : usual; }
  // Rounds that take about that long, with the data in place.
  Schedule schedule(double seconds) const { return {rounds_or(0), seconds, false}; }
};

// What the tables found, all together.
struct Tally {
  int targets = 0, met = 0;
  int wrong_results = 0;
  std::map<Type, double> peaks;  // of one core: the best so far, so that a busy moment cannot raise a share

  // Counts a target, and gives the word for it.
  const char* verdict(bool is_met);
  // The cells for a measured ratio, its target and the verdict. Without a ratio or a target, nothing is counted. A
  // result that has not passed its residual misses its target.
  Cells judge(double measured, std::optional<double> target, bool passed = true);
  // Counts and reports a wrong result.
  void complain(const std::string& message);
  // Times our candidates and then the peers, and complains of wrong results. A peer that fails is left out.
  std::vector<Result> run(const Problem& problem, const std::vector<Candidate>& ours,
                          std::span<const peers::Peer> peers, const Schedule& schedule);
};

using Table = void(const Selection& selection, Tally& tally);
Table speed_table, cases_table, cores_table, model_table, ranks_table, mixed_table, overhead_table;
Table factorizations_table, batches_table, gpu_factorizations_table, gpu_batches_table;
Table small_table, shapes_table, busy_table, primitives_table, python_table;
Table gpu_table, gpu_tiles_table, kernels_table, vulkan_table, timings_table;
Table vectors_table, qgemv_table, gpu_vectors_table, gpu_qgemv_table, vector_sweep_table;

// The left, lower, untransposed case.
inline Case case_of(std::string_view name, Type type) { return compare::usual_case(operation(name), {.type = type}); }

// Random operands on the host. Throws if a benchmark on the device would not fit.
inline Problem problem_for(const Case& setting, const Size& n, const Device& device) {
  compare::check_memory(setting, n, {&device, 1});
  return {setting, n};
}

// The fastest result of the candidates with that name.
inline Result named(std::span<const Result> results, const std::string& name) {
  return fastest(results, [&](const Candidate& each) { return each.name == name; });
}

template <class T>
std::vector<T> joined(std::vector<T> first, const std::vector<T>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// The columns of the cells that Tally::judge gives.
inline const std::vector<Column> verdict_columns{{"ratio", 6}, {"target"}, {"", 0, true}};

// Describes each peer, and says so if the host's LAPACK is not the one that the targets are set against.
void print_peers(std::span<const peers::Peer> peers);

// The GFLOP/s of one core on multiply-adds in registers, in the type's precision: the best of a few short bursts.
double measure_peak(Type type);

// The width of the vectors that this uses.
std::size_t peak_vector_bits();

}  // namespace flag::bench
