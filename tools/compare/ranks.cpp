// Benchmarks on several ranks.
#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cmath>

#include "tools/compare/benchmark.hpp"

namespace flag::compare {
namespace {

using distributed::Layout;

double on_slowest_rank(const std::function<void()>& work) {
  distributed::exchange("");
  const Stopwatch watch;
  work();
  double longest = 0;
  for (const std::string& seconds : distributed::exchange(fmt::format("{}", watch.seconds()))) {
    longest = std::max(longest, std::stod(seconds));
  }
  return longest;
}

// This rank's tiles of a whole matrix, side by side in one array, which is how ScaLAPACK holds them.
class LocalArray {
 public:
  LocalArray(const View& A, const Layout& layout)
      : A_(A), tile_(layout.tile), rows_(layout.grid_rows), columns_(distributed::ranks() / layout.grid_rows) {
    const auto local_size = [&](Dim size, Dim places) { return std::min(size, (size / (tile_ * places) + 1) * tile_); };
    array_ = Matrix(A.type(), local_size(A.length(), rows_), local_size(A.width(), columns_), Device("cpu"));
    distributed::for_each_own_tile(A, [&](const View& tile, Dim i, Dim j) { copy(tile, place_of(tile, i, j)); });
  }

  peers::Operand operand(char trans) const {
    return {array_.data(), A_.length(), A_.width(), array_.col_stride(), trans};
  }
  void copy_back() const {
    distributed::for_each_own_tile(A_, [&](const View& tile, Dim i, Dim j) { copy(place_of(tile, i, j), tile); });
  }

 private:
  View place_of(const View& tile, Dim i, Dim j) const {
    return array_.block(i / tile_ / rows_ * tile_, j / tile_ / columns_ * tile_, tile.length(), tile.width());
  }

  View A_;
  Dim tile_, rows_, columns_;
  Matrix array_;
};

// Block sizes on the grids that are not far from square. There are none if a rank's part would overflow ScaLAPACK's
// int.
std::vector<peers::Setting> peer_settings(Dim n) {
  const int ranks = distributed::ranks();
  const int squarest = distributed::completed({}).grid_rows;
  std::vector<peers::Setting> settings;
  if (1.25 * std::pow(n, 2) / ranks > INT_MAX) return settings;
  for (int rows = 1; rows <= ranks; ++rows) {
    if (ranks % rows != 0 || 2 * std::min(rows, ranks / rows) < squarest) continue;
    for (const Dim block : {64, 96, 128, 192, 256, 384, 512}) {
      if (block == 64 || 4 * block <= n) settings.push_back({.block = block, .grid_rows = rows});
    }
  }
  return settings;
}

// Holds one block-cyclic copy of the problem at a time, and makes another when a candidate needs another layout.
class DistributedRunner {
 public:
  DistributedRunner(const Case& setting, Size n, const std::optional<FromFirstRank>& first)
      : setting_(setting), n_(std::move(n)), first_(first) {}

  double take_turn(Result& result, bool checks) {
    const Candidate& candidate = result.candidate;
    const Layout layout{candidate.peer ? result.setting.block : candidate.tile(), result.setting.grid_rows};
    const Problem& problem = problem_for(layout, candidate.device);
    std::vector<View> operands = problem.inputs();
    std::vector<Matrix> outputs;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (setting_.operation->parameters[i].access != Access::read)
        operands[i] = outputs.emplace_back(copy_of(operands[i]));
    }
    Call call = setting_.call(operands);
    call.plan = candidate.plan;
    const double seconds = candidate.peer ? time_peer(*candidate.peer, result, operands, layout)
                                          : on_slowest_rank([&] { result.info = submit(call); });
    result.flops = problem.flops();
    if (checks && result.info == 0)
      result.residual = setting_.operation->residual(setting_.call(problem.inputs()), call);
    return seconds;
  }

 private:
  const Problem& problem_for(const Layout& layout, const Device& device) {
    // The ranks may have different back ends, but must all decide alike.
    const bool suits = problem_ && layout == layout_ && problem_->inputs().front().device() == device;
    if (std::ranges::count(distributed::exchange(suits ? "" : "anew"), "anew") == 0 && problem_) return *problem_;
    problem_.reset();
    layout_ = layout;
    const auto create = [&](Type type, Dim m, Dim n) { return distributed::create(type, m, n, layout, device); };
    return first_ ? problem_.emplace(setting_, first_->scattered(layout, device), create)
                  : problem_.emplace(setting_, n_, create);
  }

  double time_peer(const peers::Peer& peer, Result& result, std::span<const View> operands,
                   const Layout& layout) const {
    peers::PeerCall call = setting_.peer_call();
    call.setting = result.setting;
    std::vector<LocalArray> arrays;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      call.operands.at(i) = arrays.emplace_back(operands[i], layout).operand(setting_.trans_of(i));
    }
    const double seconds = on_slowest_rank([&] {
      const peers::Outcome outcome = peer.run(call);
      if (outcome.error) throw Error(FLAG_ERROR_BACKEND, peer.name + " failed: " + outcome.error);
      result.info = outcome.info;
    });
    result.info = std::stoll(distributed::exchange(std::to_string(result.info)).front());
    arrays.back().copy_back();
    return seconds;
  }

  const Case& setting_;
  Size n_;
  const std::optional<FromFirstRank>& first_;
  Layout layout_;
  std::optional<Problem> problem_;
};

}  // namespace

std::vector<Result> benchmark_on_ranks(const Case& setting, const Size& n, const std::optional<FromFirstRank>& first,
                                       int grid_rows, std::span<const Candidate> candidates, Schedule schedule) {
  // A residual costs more than a turn, so only the last round is checked, and only a peer's best setting reaches it.
  if (schedule.rounds == 0) schedule.rounds = 2;
  schedule.margins.assign(schedule.rounds, 1.1);
  schedule.margins.back() = 1;
  DistributedRunner runner(setting, n, first);
  const auto turn = [&](Result& result, int round) { return runner.take_turn(result, round == schedule.rounds); };
  std::vector<std::vector<Timed>> groups;
  for (const Candidate& candidate : candidates) {
    std::vector<Timed>& group = groups.emplace_back();
    for (const peers::Setting& each :
         candidate.peer ? peer_settings(n.largest()) : std::vector{peers::Setting{.grid_rows = grid_rows}}) {
      group.push_back({{.candidate = candidate, .n = n, .setting = each}, turn});
    }
  }
  return run_rounds(std::move(groups), schedule);
}

}  // namespace flag::compare
