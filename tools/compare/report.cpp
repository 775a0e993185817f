// The forms of a report: text for a terminal, JSON, CSV and a page.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cmath>
#include <set>

#include "tools/compare/compare.hpp"
#include "tools/csv.hpp"
#include "tools/pages/pages.hpp"

namespace flag::compare {
namespace {

using Json = nlohmann::ordered_json;

// The counters that a row shows, each with its JSON key and its heading.
constexpr std::tuple<const char*, const char*, std::int64_t Counters::*> shown_counters[]{
    {"launches", "launches", &Counters::launches},
    {"host_waits", "host waits", &Counters::host_waits},
    {"allocations", "allocations", &Counters::allocations},
    {"bytes_moved", "bytes moved", &Counters::bytes_moved}};

// ---- The table, which the terminal and the page show ----

std::string count_or_dash(Dim count) { return count > 0 ? std::to_string(count) : "-"; }

// The host threads that a row was given; 0 on a GPU, or if its library does not say.
int threads_of(const Report& report, const Row& row) {
  if (!row.candidate.device.on_host()) return 0;
  return !row.candidate.peer       ? report.threads
         : row.setting.threads > 0 ? row.setting.threads
                                   : row.candidate.peer->threads;
}

// Those of Operation::errors that any row has.
std::set<std::string> error_names(const Report& report) {
  std::set<std::string> names;
  for (const Row& row : report.rows) {
    for (const auto& [name, error] : row.errors) names.insert(name);
  }
  return names;
}

// Each cell of a line of a table, with the cell's column.
using Line = std::vector<std::pair<Column, std::string>>;

std::string aligned(const std::vector<Line>& lines) {
  std::vector<Column> columns;
  std::vector<Cells> texts;
  for (const Line& each : lines) {
    Cells& cells = texts.emplace_back();
    for (const auto& [column, cell] : each) {
      Column& known = cells.size() == columns.size() ? columns.emplace_back(column) : columns.at(cells.size());
      known.width = std::max(known.width, cells.emplace_back(cell).size());
    }
  }
  std::string text = heading_line(columns);
  for (const Cells& cells : texts) text += line(columns, cells);
  return text;
}

Line cells_of(const Report& report, const Row& row) {
  Line cells;
  const auto add = [&](const Column& column, const std::string& text) { cells.emplace_back(column, text); };
  const Candidate& candidate = row.candidate;
  add({"name", 9, true}, candidate.name);
  add({"back end", 0, true}, candidate.backend());
  add({"n", 5}, row.n.text());
  if (!report.conditions.empty()) add({"cond"}, fmt::format("{:g}", row.condition));
  add({"block"}, count_or_dash(row.block()));
  if (report.tiling.wanted())
    add({"tile"}, candidate.blocks && candidate.tile() == 0 ? "auto" : count_or_dash(candidate.tile()));
  if (report.grid_rows > 0) add({"grid"}, grid_text(row.setting.grid_rows));
  if (report.threads > 1) add({"threads"}, count_or_dash(threads_of(report, row)));
  add({"ms", 9}, milliseconds(row.seconds));
  add({"GFLOP/s"}, figure(row.gflops()));
  add({"vs peer", 8}, ratio(row.over_peer) + mark(row.unfair_peer));
  if (report.setting.operation->bytes) {
    add({"GB/s", 6}, figure(row.bandwidth()));
    add({"of streaming"}, figure(100 * row.share_of_streaming(), "%"));
  }
  if (report.times_transfers()) {
    add({"of peak"}, figure(100 * row.of_peak, "%"));
    add({"ms+transfers"}, milliseconds(row.seconds_with_transfers));
    add({"GFLOP/s+transfers"}, figure(row.gflops_with_transfers()));
    add({"vs CPU", 8}, ratio(row.over_cpu) + mark(row.unfair_cpu));
  }
  if (std::ranges::any_of(report.devices, [](const Device& device) { return counters_of(device).has_value(); })) {
    for (const auto& [key, heading, count] : shown_counters)
      add({heading}, row.counters ? std::to_string(*row.counters.*count) : "-");
  }
  add({"residual"}, row.info != 0 || !row.refusal.empty() ? "-" : fmt::format("{:.2g}", row.residual));
  for (const std::string& name : error_names(report))
    add({name}, row.errors.contains(name) ? fmt::format("{:.2g}", row.errors.at(name)) : "-");
  add({"", 0, true}, row.info != 0   ? fmt::format("FAILED at pivot {}", row.info)
                     : !row.passed() ? "FAILED"
                     : row.disturbed ? "DISTURBED"
                                     : "");
  return cells;
}

// A line for each candidate, with its best time and a column for each condition number.
std::string table_by_condition(const Report& report, std::span<const Row> rows,
                               const std::function<double(const Row&)>& error) {
  std::vector<Line> lines;
  for (const Row& first : rows) {
    if (first.condition != report.conditions.front()) break;
    const Candidate& candidate = first.candidate;
    Line& cells =
        lines.emplace_back(Line{{{"plan", 9, true}, candidate.label()}, {{"back end", 0, true}, candidate.backend()}});
    double seconds = not_measured;
    for (const Row& row : rows) {
      if (row.candidate.label() != candidate.label() || row.candidate.backend() != candidate.backend()) continue;
      cells.emplace_back(Column{fmt::format("{:g}", row.condition), 9},
                         row.info != 0          ? fmt::format("pivot {}", row.info)
                         : !row.refusal.empty() ? "stopped"
                                                : fmt::format("{:.2g}", error(row)));
      if (!row.disturbed) seconds = std::fmin(seconds, row.seconds);
    }
    cells.emplace_back(Column{"ms", 9}, milliseconds(seconds));
  }
  return aligned(lines);
}

bool has_mark(const Row& row) { return row.unfair_peer || row.unfair_cpu; }

// Such as "chol (lower) in double".
std::string title_of(const Report& report) {
  const Case& setting = report.setting;
  return fmt::format("{} ({}) in {}{}{}", setting.operation->name, setting.text(), name_of(setting.type),
                     setting.batch > 0 ? fmt::format(", in a batch of {}", setting.batch) : "",
                     report.matrix.empty() ? "" : ", on " + report.matrix);
}

// The machine and the libraries, as pairs of a name and a description.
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

// ---- The records of JSON and CSV ----

Json measured(double value) { return std::isfinite(value) ? Json(value) : Json(); }

Json record(const Row& result) {
  const Candidate& candidate = result.candidate;
  Json object{{"name", candidate.name},
              {"peer", candidate.is_peer()},
              {"backend", candidate.backend()},
              {"n", result.n[1]},
              {"block", result.block() > 0 ? Json(result.block()) : Json()},
              {"seconds", measured(result.seconds)},
              {"gflops", measured(result.gflops())},
              {"residual", measured(result.residual)},
              {"ok", result.passed()},
              {"info", result.info},
              {"plan", candidate.peer ? Json() : Json(candidate.plan.text())},
              {"speedup_over_peer", measured(result.over_peer)},
              {"seconds_with_transfers", measured(result.seconds_with_transfers)},
              {"gflops_with_transfers", measured(result.gflops_with_transfers())},
              {"speedup_over_cpu", measured(result.over_cpu)},
              {"share_of_peak", measured(result.of_peak)},
              {"tile", candidate.tile() > 0 ? Json(candidate.tile()) : Json()},
              {"peer_threads", result.setting.threads > 0 ? Json(result.setting.threads) : Json()},
              {"gb_per_second", measured(result.bandwidth())},
              {"streaming_gb_per_second", measured(result.streaming)},
              {"share_of_streaming", measured(result.share_of_streaming())}};
  for (const auto& [key, heading, count] : shown_counters)
    object[key] = result.counters ? Json(*result.counters.*count) : Json();
  add_rank_keys(object, result.setting.grid_rows);
  return object;
}

Json known(const std::string& text) { return text.empty() ? Json() : Json(text); }

// In CSV these come last, so that the other columns keep their places.
Json further_keys(const Report& report, const Row& row) {
  Json object{{"unfair_peer", has_mark(row)},
              {"disturbed", row.disturbed},
              {"m", row.n[0]},
              {"size", row.n.text()},
              {"batch", report.setting.batch > 0 ? Json(report.setting.batch) : Json()},
              {"cond", measured(row.condition)},
              {"refusal", known(row.refusal)},
              {"errors", Json::object()}};
  for (const std::string& name : error_names(report))
    object["errors"][name] = measured(row.errors.contains(name) ? row.errors.at(name) : not_measured);
  return object;
}

Json record(const peers::Peer& peer) {
  return {{"name", peer.name},
          {"available", peer.missing.empty()},
          {"reason", peer.missing},
          {"library", known(peer.library)},
          {"version", known(peer.version)},
          {"kernels", known(peer.kernels)},
          {"threads", peer.threads > 0 ? Json(peer.threads) : Json()},
          {"warning", known(peer.warning)}};
}

Json problem_record(const Report& report) {
  return {{"operation", report.setting.operation->name},
          {"type", name_of(report.setting.type)},
          {"case", report.setting.text()},
          {"matrix", known(report.matrix)},
          {"threads", report.threads},
          {"devices", report.tiling.devices.empty() ? Json() : Json(report.tiling.devices)}};
}

// ---- Escaping and markup ----

std::string replaced(std::string text, std::string_view part, std::string_view by) {
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + by.size())) {
    text.replace(at, part.size(), by);
  }
  return text;
}

std::string element(std::string_view tag, const std::string& text, std::string_view attributes = "") {
  return fmt::format("<{0}{1}>{2}</{0}>", tag, attributes, replaced(replaced(text, "&", "&amp;"), "<", "&lt;"));
}

std::string html_table(const Report& report) {
  std::string headings, body;
  for (const Row& row : report.rows) {
    body += fmt::format("<tr class='{} {}'>", row.candidate.peer ? "peer" : "",
                        row.passed() && !row.disturbed ? "" : "failed");
    for (const auto& [column, cell] : cells_of(report, row)) {
      const char* style = column.is_text ? " class=text" : "";
      if (&row == &report.rows.front()) headings += element("th", column.heading, style);
      body += element("td", cell, style);
    }
    body += "</tr>\n";
  }
  return fmt::format("<thead><tr>{}</tr></thead>\n<tbody>\n{}</tbody>", headings, body);
}

}  // namespace

std::string heading_text(const Report& report) {
  std::string text = title_of(report) + "\n";
  for (const auto& [name, description] : participants_of(report))
    text += fmt::format("  {:<12} {}\n", name, description);
  return text;
}

std::string stability_text(const Report& report, std::span<const Row> rows) {
  const std::string size = rows.front().n.text();
  std::string text = fmt::format("\nThe scaled residual at n = {}, by condition number; a stable loop stays under {}\n",
                                 size, residual_limit);
  text += table_by_condition(report, rows, [](const Row& row) { return row.residual; });
  for (const std::string& name : error_names(report)) {
    text += fmt::format("\nThe {} at n = {}, by condition number\n", name, size);
    text += table_by_condition(
        report, rows, [&](const Row& row) { return row.errors.contains(name) ? row.errors.at(name) : not_measured; });
  }
  return text;
}

std::string table_text(const Report& report, std::span<const Row> rows) {
  std::vector<Line> lines;
  for (const Row& row : rows) lines.push_back(cells_of(report, row));
  std::string text = "\n" + aligned(lines);
  if (std::ranges::any_of(rows, has_mark)) text += fmt::format("{}\n", mark_legend);
  const Result best = fastest(std::vector<Result>(rows.begin(), rows.end()), &Candidate::is_ours);
  if (!best.passed() || rows.size() == 1) return text;
  if (best.counters)
    return text + "The times of a simulated device say nothing about a real one. Compare the counts.\n";
  if (rows.front().disturbed)
    return text + fmt::format("No winner at n = {}: other programs took the cores during the timing.\n", best.n.text());
  return text + fmt::format("Fastest plan at n = {}: {} on {}\n", best.n.text(), best.candidate.label(),
                            best.candidate.backend());
}

Json as_json(const Report& report) {
  Json object = problem_record(report);
  object["processor"] = Device("cpu").name();
  for (const Device& device : report.devices) {
    object["backends"].push_back(
        {{"name", device.backend_name()}, {"device", device.name()}, {"description", description_of(device)}});
  }
  for (std::size_t i = 0; i < report.launches.size(); ++i) {
    object["backends"][i]["dispatch_seconds"] = measured(report.launches[i].queued);
    object["backends"][i]["dispatch_and_wait_seconds"] = measured(report.launches[i].awaited);
  }
  for (const auto& [topic, n, figures] : report.findings) object[topic].emplace_back(Json{{"n", n[1]}}).update(figures);
  for (const peers::Peer& peer : report.peers) object["peers"].push_back(record(peer));
  for (const Row& result : report.rows)
    object["rows"].emplace_back(record(result)).update(further_keys(report, result));
  object["conditions"] = report.conditions;
  object["disturbed"] = report.disturbed();
  object["notes"] = report.notes;
  if (!report.failure.empty()) object["error"] = report.failure;
  return object;
}

std::string as_csv(const Report& report) {
  std::string csv;
  for (const Row& result : report.rows) {
    Json row = record(result);
    row.update(problem_record(report));
    row.update(further_keys(report, result));
    const Json errors = row["errors"];
    row.erase("errors");
    for (const auto& item : errors.items()) row.emplace(replaced(item.key(), " ", "_"), Json(item.value()));
    Cells keys, cells;
    for (const auto& item : row.items()) {
      keys.push_back(tools::csv_cell(item.key()));
      const Json& value = item.value();
      cells.push_back(value.is_array() ? fmt::to_string(fmt::join(value.get<std::vector<Dim>>(), " "))
                                       : tools::csv_cell(value));
    }
    if (csv.empty()) csv = fmt::format("{}\n", fmt::join(keys, ","));
    csv += fmt::format("{}\n", fmt::join(cells, ","));
  }
  return csv;
}

std::string as_html(const Report& report) {
  std::string participants;
  for (const auto& [name, description] : participants_of(report)) {
    participants += element("dt", name) + element("dd", description);
  }
  std::string notes = report.failure.empty() ? "" : element("li", report.failure, " class=failed");
  if (report.disturbed())
    notes += element("li", "DISTURBED: some timings cannot be trusted, and are left out of the plots of speed.",
                     " class=failed");
  if (std::ranges::any_of(report.rows, has_mark)) notes += element("li", mark_legend, " class=failed");
  for (const std::string& note : report.notes) notes += element("li", note);
  const std::string data = as_json(report).dump(-1, ' ', false, Json::error_handler_t::replace);

  // Every '<' in the text that goes in has been escaped, so it cannot pass for a later placeholder or end the script.
  std::string page(tools::compare_page);
  for (const auto& [placeholder, html] : {std::pair{"<!--title-->", element("title", "FLAG: " + title_of(report))},
                                          {"<!--heading-->", element("h1", title_of(report))},
                                          {"<!--participants-->", participants},
                                          {"<!--notes-->", notes},
                                          {"<!--table-->", html_table(report)},
                                          {"<!--data-->", replaced(data, "<", "\\u003c")}}) {
    page = replaced(page, placeholder, html);
  }
  return page;
}

}  // namespace flag::compare
