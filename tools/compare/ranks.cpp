#include "tools/compare/ranks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cmath>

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
    const auto share = [&](Dim size, Dim places) { return std::min(size, (size / (tile_ * places) + 1) * tile_); };
    array_ = Matrix(A.type(), share(A.length(), rows_), share(A.width(), columns_), Device("cpu"));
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

// On grids that are not far from square, unless there are no others. ScaLAPACK indexes a rank's part with an int.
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

class Track {
 public:
  explicit Track(const Deal& deal) : deal_(deal) {}

  void take_turn(Row& row, bool checks) {
    if (row.info != 0) return;
    const Entrant& entrant = row.entrant;
    const Layout layout{entrant.peer ? row.setting.block : entrant.tile(), row.setting.grid_rows};
    const Problem& problem = problem_for(layout, entrant.device);
    const Case& setting = problem.setting();
    std::vector<View> operands = problem.inputs();
    std::vector<Matrix> outputs;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (setting.operation->parameters[i].access != Access::read)
        operands[i] = outputs.emplace_back(copy_of(operands[i]));
    }
    Call call = setting.call(operands);
    call.plan = entrant.plan;
    const double seconds =
        entrant.peer ? time_peer(row, setting, operands, layout) : on_slowest_rank([&] { row.info = submit(call); });
    row.flops = problem.flops();
    if (row.info != 0) return;
    row.seconds = std::fmin(row.seconds, seconds);
    if (checks) row.residual = setting.operation->residual(setting.call(problem.inputs()), call);
  }

 private:
  const Problem& problem_for(const Layout& layout, const Device& device) {
    // Whether to deal again must not depend on a rank's own back end.
    const bool has_it = problem_ && layout == layout_ && problem_->inputs().front().device() == device;
    if (std::ranges::count(distributed::exchange(has_it ? "" : "deal"), "deal") > 0 || !problem_) {
      problem_.reset();
      problem_.emplace(deal_(layout, device));
      layout_ = layout;
    }
    return *problem_;
  }

  static double time_peer(Row& row, const Case& setting, std::span<const View> operands, const Layout& layout) {
    peers::PeerCall call = setting.peer_call({});
    call.setting = row.setting;
    std::vector<LocalArray> arrays;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      call.operands.at(i) = arrays.emplace_back(operands[i], layout).operand(setting.trans_of(i));
    }
    const double seconds = on_slowest_rank([&] {
      const peers::Outcome outcome = row.entrant.peer->run(call);
      if (outcome.error) throw Error(FLAG_ERROR_BACKEND, row.entrant.name + " failed: " + outcome.error);
      row.info = outcome.info;
    });
    row.info = std::stoll(distributed::exchange(std::to_string(row.info)).front());
    arrays.back().copy_back();
    return seconds;
  }

  const Deal& deal_;
  Layout layout_;
  std::optional<Problem> problem_;
};

// Keeps a peer's settings that are within `margin` of its best, or with none the best alone.
void narrow(std::vector<Row>& settings, double margin) {
  std::ranges::stable_sort(settings, {}, [](const Row& row) { return row.info != 0 ? 0 : row.seconds; });
  const double limit = margin * settings.front().seconds;
  settings.erase(std::find_if_not(settings.begin() + 1, settings.end(), [&](auto& row) { return row.seconds < limit; }),
                 settings.end());
}

}  // namespace

std::vector<Row> run_on_ranks(Dim n, const Deal& deal, int grid_rows, std::span<const Entrant> entrants,
                              const Schedule& schedule) {
  std::vector<std::vector<Row>> field;  // each entrant at each of its settings
  for (const Entrant& entrant : entrants) {
    std::vector<Row> rows;
    for (const peers::Setting& setting :
         entrant.peer ? peer_settings(n) : std::vector{peers::Setting{.grid_rows = grid_rows}}) {
      rows.push_back({.entrant = entrant, .n = n, .setting = setting});
    }
    if (!rows.empty()) field.push_back(std::move(rows));
  }

  // A residual costs more than a turn, so only each entrant's last is checked.
  Track track(deal);
  const int rounds = schedule.rounds > 0 ? schedule.rounds : 2;
  for (int round = 0; round <= rounds; ++round) {
    for (std::vector<Row>& settings : field) {
      if (round > 0) narrow(settings, round < rounds ? 1.1 : 0);
      for (Row& row : settings) {
        if (schedule.before_turn) schedule.before_turn(row.entrant, round, rounds);
        track.take_turn(row, round == rounds);
      }
    }
  }
  std::vector<Row> rows;
  std::ranges::transform(field, std::back_inserter(rows), [](const auto& settings) { return settings.front(); });
  return rows;
}

}  // namespace flag::compare
