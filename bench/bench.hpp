// The tables of flag_bench. Each prints its lines as it measures them.
#pragma once

#include <algorithm>
#include <map>

#include "bench/targets.hpp"
#include "tools/compare/benchmark.hpp"
#include "tools/compare/table.hpp"

namespace flag::bench {

// An empty list, or 0, leaves the choice to the table.
struct Selection {
  std::vector<std::string> operations;
  std::vector<Dim> sizes;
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
  std::vector<Type> types_or(const std::vector<Type>& usual) const { return types.empty() ? usual : types; }
  compare::Schedule schedule() const { return {.rounds = rounds == 0 && quick ? 1 : rounds, .seconds = 4}; }
  // With the data in place.
  compare::Schedule gpu_schedule(double seconds) const {
    return {.rounds = schedule().rounds, .seconds = seconds, .with_transfers = false};
  }
};

inline const std::vector<compare::Column> target_columns{{"ratio", 6}, {"target"},   {"peak", 5},
                                                         {"share"},    {"or share"}, {"", 0, true}};

// What the tables found, all together.
struct Tally {
  int targets = 0, met = 0;
  int wrong_results = 0;
  std::map<Type, double> peaks;  // of one core: the best so far, so that a busy moment cannot raise a share

  // Counts a target, and gives the word for it.
  const char* verdict(bool is_met) {
    ++targets;
    met += is_met;
    return is_met ? "met" : "MISSED";
  }
  // The same for a row's ratio to a peer. Without the peer, or a target, there is nothing to count.
  const char* verdict(const compare::Row& row, double ratio, std::optional<double> target);
  // Keeps `peaks` up to date through a race.
  compare::Schedule measuring_peak(compare::Schedule schedule, Type type);
  // The cells under `target_columns`.
  compare::Cells judge(const std::optional<Target>& target, double ratio, double gflops, double peak);
  // Counts and reports the rows whose residuals fail.
  void check(std::span<const compare::Row> rows, const compare::Case& setting);
  // Runs a race and checks it. If a peer fails, it says so and runs the race again with no peers.
  std::vector<compare::Row> run(const compare::Problem& problem, std::vector<compare::Entrant> entrants,
                                const compare::Schedule& schedule);
};

void speed_table(const Selection& selection, Tally& tally);
void cases_table(const Selection& selection, Tally& tally);
void cores_table(const Selection& selection, Tally& tally);
void model_table(const Selection& selection, Tally& tally);
void ranks_table(const Selection& selection, Tally& tally);
void mixed_table(const Selection& selection, Tally& tally);
void overhead_table(const Selection& selection, Tally& tally);
void gpu_table(const Selection& selection, Tally& tally);
void gpu_tiles_table(const Selection& selection, Tally& tally);
void kernels_table(const Selection& selection, Tally& tally);
void vectors_table(const Selection& selection, Tally& tally);
void qgemv_table(const Selection& selection, Tally& tally);
void gpu_qgemv_table(const Selection& selection, Tally& tally);
void gpu_vectors_table(const Selection& selection, Tally& tally);
void vector_sweep_table(const Selection& selection, Tally& tally);
void timings_table(const Selection& selection, Tally& tally);

// Whether the back end starts.
bool is_available(std::string_view backend);

// Names each peer, and says so if it is not the one that the targets are set against.
void print_peers(std::span<const peers::Peer> peers);

}  // namespace flag::bench
