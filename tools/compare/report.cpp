#include "cli/compare/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "cli/ranks.hpp"

namespace flag::cli {
namespace {

constexpr int tile_column = 4;  // after the block size

}  // namespace

bool Report::uses_gpu() const { return !std::ranges::all_of(devices, &Device::on_host); }

std::string Report::title() const {
  return fmt::format("{} ({}) in {}{}", setting.operation->name, setting.text(), name_of(setting.type),
                     matrix.empty() ? "" : ", on " + matrix);
}

std::vector<std::pair<std::string, std::string>> Report::participants() const {
  std::vector<std::pair<std::string, std::string>> list{
      {"Processor", fmt::format("{}, {} thread{}", Device("cpu").name(), threads, threads == 1 ? "" : "s")}};
  const auto gpu = std::ranges::find_if_not(devices, &Device::on_host);
  if (gpu != devices.end()) list.emplace_back("GPU", gpu->name());
  if (grid_rows > 0) list.emplace_back("Ranks", describe_ranks(grid_rows));
  if (!shared_among.empty()) list.emplace_back("Devices", fmt::to_string(fmt::join(shared_among, ", ")));
  for (const Device& device : devices)
    list.emplace_back("FLAG " + device.backend_name(), compare::description_of(device));
  for (const peers::Peer& peer : peers) list.emplace_back(peer.name, describe(peer));
  return list;
}

void Report::add(std::span<const compare::Row> rows) {
  const auto seconds_of = [&](const auto& wanted) {
    const compare::Row* row = compare::fastest(rows, wanted);
    return row ? row->seconds : compare::not_measured;
  };
  const double lapack =
      seconds_of([&](const compare::Entrant& each) { return each.peer && each.peer == peers.data(); });
  for (const compare::Row& row : rows) {
    const Device& device = row.entrant.device;
    const double peer = seconds_of([&](const compare::Entrant& each) {
      return each.peer && (each.peer->on_host ? device.on_host() : peers::is_nvidia(device.backend_name()));
    });
    const double cards = row.entrant.peer ? 1 : std::max(1.0, static_cast<double>(shared_among.size()));
    const double peak = device.on_host() || !times_transfers() ? 0 : device.peak_flops(setting.type) * cards;
    results.push_back({row, peer / row.seconds, lapack / row.seconds_with_transfers,
                       peak > 0 ? 1e9 * row.gflops() / peak : compare::not_measured});
  }
}

int Report::threads_of(const compare::Row& row) const {
  if (!row.entrant.device.on_host()) return 0;
  return !row.entrant.peer ? threads : row.setting.threads > 0 ? row.setting.threads : row.entrant.peer->threads;
}

std::vector<compare::Column> Report::columns() const {
  std::vector<compare::Column> list{{"name", 9, true}, {"back end", 0, true}, {"n", 5},      {"block"},
                                    {"ms", 9},         {"GFLOP/s"},           {"vs peer", 8}};
  if (threads > 1) list.insert(list.begin() + tile_column, {"threads"});
  if (grid_rows > 0) list.insert(list.begin() + tile_column, {"grid"});
  if (tiled) list.insert(list.begin() + tile_column, {"tile"});
  if (setting.operation->bytes) list.insert(list.end(), {{"GB/s", 6}, {"of streaming"}});
  if (times_transfers()) list.insert(list.end(), {{"of peak"}, {"ms+transfers"}, {"GFLOP/s+transfers"}, {"vs CPU", 8}});
  list.insert(list.end(), {{"residual"}, {"", 0, true}});
  return list;
}

compare::Cells Report::cells(const Result& result) const {
  using compare::figure;
  const compare::Entrant& entrant = result.entrant;
  compare::Cells list{entrant.name,
                      entrant.backend(),
                      std::to_string(result.n),
                      result.block() > 0 ? std::to_string(result.block()) : "-",
                      figure(1e3 * result.seconds),
                      figure(result.gflops()),
                      compare::ratio(result.over_peer)};
  if (threads > 1) {
    list.insert(list.begin() + tile_column, threads_of(result) > 0 ? std::to_string(threads_of(result)) : "-");
  }
  if (grid_rows > 0) list.insert(list.begin() + tile_column, grid_text(result.setting.grid_rows));
  if (tiled) {
    list.insert(list.begin() + tile_column, entrant.tile() > 0 ? std::to_string(entrant.tile())
                                            : entrant.blocks   ? "auto"
                                                               : "-");
  }
  if (setting.operation->bytes) {
    list.insert(list.end(), {figure(result.bandwidth()), figure(100 * result.share_of_streaming(), "%")});
  }
  if (times_transfers()) {
    list.insert(list.end(), {figure(100 * result.of_peak, "%"), figure(1e3 * result.seconds_with_transfers),
                             figure(result.gflops_with_transfers()), compare::ratio(result.over_cpu)});
  }
  if (result.info != 0) {
    list.insert(list.end(), {"-", fmt::format("FAILED at pivot {}", result.info)});
  } else {
    list.insert(list.end(), {fmt::format("{:.2g}", result.residual), result.passed() ? "" : "FAILED"});
  }
  return list;
}

std::string heading_text(const Report& report) {
  std::string text = report.title() + "\n";
  for (const auto& [name, description] : report.participants()) text += fmt::format("  {:<12} {}\n", name, description);
  return text;
}

std::string table_text(const Report& report, Dim n) {
  std::vector<compare::Column> columns = report.columns();
  std::vector<compare::Cells> lines;
  for (const Result& result : report.results) {
    if (result.n != n) continue;
    const compare::Cells& cells = lines.emplace_back(report.cells(result));
    for (std::size_t i = 0; i < cells.size(); ++i) columns[i].width = std::max(columns[i].width, cells[i].size());
  }
  std::string text = fmt::format("\n{}", heading_line(columns));
  for (const compare::Cells& cells : lines) text += line(columns, cells);

  const Result* best = nullptr;
  for (const Result& result : report.results) {
    if (result.n == n && !result.entrant.peer && result.passed() && (!best || result.seconds < best->seconds))
      best = &result;
  }
  if (best && lines.size() > 1) {
    text += fmt::format("Fastest plan at n = {}: {} on {}\n", n, best->entrant.label(), best->entrant.backend());
  }
  return text;
}

}  // namespace flag::cli
