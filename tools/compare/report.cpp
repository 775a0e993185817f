// A report as a table, and as text for a terminal.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "tools/compare/compare.hpp"

namespace flag::compare {
namespace {

std::string count_or_dash(Dim count) { return count > 0 ? std::to_string(count) : "-"; }

// The host threads that a row was given; 0 on a GPU, or if its library does not say.
int threads_of(const Report& report, const Row& row) {
  if (!row.candidate.device.on_host()) return 0;
  return !row.candidate.peer       ? report.threads
         : row.setting.threads > 0 ? row.setting.threads
                                   : row.candidate.peer->threads;
}

}  // namespace

std::vector<std::pair<Column, std::string>> cells_of(const Report& report, const Row& row) {
  std::vector<std::pair<Column, std::string>> cells;
  const auto add = [&](const Column& column, const std::string& text) { cells.emplace_back(column, text); };
  const Candidate& candidate = row.candidate;
  add({"name", 9, true}, candidate.name);
  add({"back end", 0, true}, candidate.backend());
  add({"n", 5}, std::to_string(row.n));
  add({"block"}, count_or_dash(row.block()));
  if (report.tiling.wanted())
    add({"tile"}, candidate.blocks && candidate.tile() == 0 ? "auto" : count_or_dash(candidate.tile()));
  if (report.grid_rows > 0) add({"grid"}, grid_text(row.setting.grid_rows));
  if (report.threads > 1) add({"threads"}, count_or_dash(threads_of(report, row)));
  add({"ms", 9}, figure(1e3 * row.seconds));
  add({"GFLOP/s"}, figure(row.gflops()));
  add({"vs peer", 8}, ratio(row.over_peer));
  if (report.setting.operation->bytes) {
    add({"GB/s", 6}, figure(row.bandwidth()));
    add({"of streaming"}, figure(100 * row.share_of_streaming(), "%"));
  }
  if (report.times_transfers()) {
    add({"of peak"}, figure(100 * row.of_peak, "%"));
    add({"ms+transfers"}, figure(1e3 * row.seconds_with_transfers));
    add({"GFLOP/s+transfers"}, figure(row.gflops_with_transfers()));
    add({"vs CPU", 8}, ratio(row.over_cpu));
  }
  if (std::ranges::any_of(report.devices, [](const Device& device) { return counters_of(device).has_value(); })) {
    for (const auto& [key, heading, count] : shown_counters)
      add({heading}, row.counters ? std::to_string(*row.counters.*count) : "-");
  }
  add({"residual"}, row.info != 0 ? "-" : fmt::format("{:.2g}", row.residual));
  add({"", 0, true}, row.info != 0 ? fmt::format("FAILED at pivot {}", row.info) : row.passed() ? "" : "FAILED");
  return cells;
}

std::string title_of(const Report& report) {
  const Case& setting = report.setting;
  return fmt::format("{} ({}) in {}{}", setting.operation->name, setting.text(), name_of(setting.type),
                     report.matrix.empty() ? "" : ", on " + report.matrix);
}

std::vector<std::pair<std::string, std::string>> participants_of(const Report& report) {
  std::vector<std::pair<std::string, std::string>> list{
      {"Processor", Device("cpu").name() + ", " + threads_text(report.threads)}};
  const auto gpu = std::ranges::find_if_not(report.devices, &Device::on_host);
  if (gpu != report.devices.end()) list.emplace_back("GPU", gpu->name());
  if (report.grid_rows > 0) list.emplace_back("Ranks", describe_ranks(report.grid_rows));
  if (!report.tiling.devices.empty())
    list.emplace_back("Devices", fmt::to_string(fmt::join(report.tiling.devices, ", ")));
  for (const Device& device : report.devices)
    list.emplace_back("FLAG " + device.backend_name(), description_of(device));
  for (const peers::Peer& peer : report.peers) list.emplace_back(peer.name, describe(peer));
  return list;
}

std::string heading_text(const Report& report) {
  std::string text = title_of(report) + "\n";
  for (const auto& [name, description] : participants_of(report))
    text += fmt::format("  {:<12} {}\n", name, description);
  return text;
}

std::string table_text(const Report& report, std::span<const Row> rows) {
  std::vector<Column> columns;
  std::vector<Cells> lines;
  for (const Row& row : rows) {
    Cells& cells = lines.emplace_back();
    for (const auto& [column, cell] : cells_of(report, row)) {
      Column& known = lines.size() == 1 ? columns.emplace_back(column) : columns.at(cells.size());
      known.width = std::max(known.width, cells.emplace_back(cell).size());
    }
  }
  std::string text = "\n" + heading_line(columns);
  for (const Cells& cells : lines) text += line(columns, cells);
  const Result best = fastest(std::vector<Result>(rows.begin(), rows.end()), &Candidate::is_ours);
  if (!best.passed() || rows.size() == 1) return text;
  if (best.counters)
    return text + "The times of a simulated device say nothing about a real one. Compare the counts.\n";
  return text +
         fmt::format("Fastest plan at n = {}: {} on {}\n", best.n, best.candidate.label(), best.candidate.backend());
}

}  // namespace flag::compare
