// flag compare --distributed
#include <fmt/format.h>

#include <algorithm>

#include "cli/compare/progress.hpp"
#include "cli/compare/request.hpp"
#include "cli/ranks.hpp"
#include "tools/compare/ranks.hpp"

namespace flag::cli {
namespace {

// It races only if every rank has it.
peers::Peer scalapack_on_all_ranks(int threads) {
  peers::Peer peer = peers::scalapack_peer(threads);
  for (const std::string& reason : distributed::exchange(peer.missing)) {
    if (peer.missing.empty()) peer.missing = reason;
  }
  return peer;
}

}  // namespace

void compare_on_ranks(const CompareRequest& request, std::optional<Type> type, Report& report,
                      const std::function<void(const std::string&)>& show) {
  if (report.setting.operation->bytes) {
    throw std::invalid_argument(fmt::format("--distributed does not apply to {}", request.operation));
  }
  report.threads = distributed::workers();
  report.tiled = true;
  report.grid_rows = request.tiling.grid_rows();
  report.peers = {scalapack_on_all_ranks(report.threads)};
  for (const Device& backend : requested_devices(request)) report.devices.push_back(request.tiling.home(backend));

  std::optional<FromFirstRank> file;
  if (!request.matrix.empty()) {
    file.emplace([&] { return requested_matrix(request, type, report); });
    report.setting.type = file->type();
    report.setting.upper = distributed::exchange(report.setting.upper ? "upper" : "").front() == "upper";
  }

  std::vector<compare::Entrant> entrants = requested_entrants(request, report);
  const peers::Peer& peer = report.peers.front();
  std::ranges::move(compare::peer_entrants(report.setting, report.peers, Device("cpu")), std::back_inserter(entrants));
  if (!peer.warning.empty()) report.notes.push_back(peer.warning);
  if (!peers::serves(peer, report.setting.peer_call({}))) {
    report.notes.emplace_back("ScaLAPACK is raced only in Cholesky, TRSM, TRMM and GEMM.");
  }

  show(heading_text(report));
  Progress progress;
  for (const Dim n : file ? std::vector{file->length()} : requested_sizes(request, report)) {
    const auto deal = [&](const distributed::Layout& layout, const Device& device) {
      const auto create = [&](Type each, Dim rows, Dim columns) {
        return distributed::create(each, rows, columns, layout, device);
      };
      return file ? compare::Problem(report.setting, file->scattered(layout, device), create)
                  : compare::Problem(report.setting, n, create);
    };
    const auto announce = [&](const compare::Entrant& next, int round, int rounds) {
      if (is_first_rank()) progress.show(n, next, round, rounds);
    };
    report.add(compare::run_on_ranks(n, deal, report.grid_rows, entrants,
                                     {.rounds = request.rounds, .before_turn = announce}));
    progress.clear();
    show(table_text(report, n));
  }
}

}  // namespace flag::cli
