// A report as JSON, as CSV and as a page, all from the same records.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "tools/compare/compare.hpp"
#include "tools/pages/pages.hpp"

namespace flag::compare {
namespace {

using Json = nlohmann::ordered_json;

Json measured(double value) { return std::isfinite(value) ? Json(value) : Json(); }

Json record(const Row& result) {
  const Candidate& candidate = result.candidate;
  Json object{{"name", candidate.name},
              {"peer", candidate.is_peer()},
              {"backend", candidate.backend()},
              {"n", result.n},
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

Json record(const peers::Peer& peer) {
  return {{"name", peer.name},
          {"available", peer.missing.empty()},
          {"reason", peer.missing},
          {"library", known(peer.library)},
          {"version", known(peer.version)},
          {"kernels", known(peer.kernels)},
          {"threads", peer.threads > 0 ? Json(peer.threads) : Json()}};
}

Json problem_record(const Report& report) {
  return {{"operation", report.setting.operation->name},
          {"type", name_of(report.setting.type)},
          {"case", report.setting.text()},
          {"matrix", known(report.matrix)},
          {"threads", report.threads},
          {"devices", report.tiling.devices.empty() ? Json() : Json(report.tiling.devices)}};
}

std::string replaced(std::string text, std::string_view part, std::string_view by) {
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + by.size())) {
    text.replace(at, part.size(), by);
  }
  return text;
}

std::string csv_cell(const Json& value) {
  if (value.is_array()) return fmt::to_string(fmt::join(value.get<std::vector<Dim>>(), " "));
  if (!value.is_string()) return value.is_null() ? "" : value.dump();
  std::string text = value;
  // A spreadsheet would run such a cell as a formula.
  if (text.find_first_of("=+-@\t\r\n") <= text.find_first_not_of(' ')) text.insert(0, 1, '\'');
  return text.find_first_of(",;\"\t\r\n") == std::string::npos ? text : '"' + replaced(text, "\"", "\"\"") + '"';
}

std::string element(std::string_view tag, const std::string& text, std::string_view attributes = "") {
  return fmt::format("<{0}{1}>{2}</{0}>", tag, attributes, replaced(replaced(text, "&", "&amp;"), "<", "&lt;"));
}

std::string html_table(const Report& report) {
  std::string headings, body;
  for (const Row& row : report.rows) {
    body += fmt::format("<tr class='{} {}'>", row.candidate.peer ? "peer" : "", row.passed() ? "" : "failed");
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
  for (const auto& [topic, n, figures] : report.findings) object[topic].emplace_back(Json{{"n", n}}).update(figures);
  for (const peers::Peer& peer : report.peers) object["peers"].push_back(record(peer));
  for (const Row& result : report.rows) object["rows"].push_back(record(result));
  object["notes"] = report.notes;
  if (!report.failure.empty()) object["error"] = report.failure;
  return object;
}

std::string as_csv(const Report& report) {
  std::string csv;
  for (const Row& result : report.rows) {
    Json row = record(result);
    row.update(problem_record(report));
    Cells keys, cells;
    for (const auto& item : row.items()) {
      keys.push_back(item.key());
      cells.push_back(csv_cell(item.value()));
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
