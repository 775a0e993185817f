// The tuner's report as text and as JSON.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "tools/tune/tuner.hpp"

namespace flag::tune {
namespace {

using compare::milliseconds, tools::Json;

const std::vector<compare::Column> timing_columns{
    {"routine", 9, true}, {"n", 5}, {"ours, ms", 9}, {"cuBLAS, ms"}, {"choice", 0, true}};
const std::vector<compare::Column> plan_columns{{"operation", 9, true}, {"n", 5},    {"sizes", 11},    {"default, ms"},
                                                {"tuned, ms"},          {"gain", 6}, {"plan", 0, true}};

Json json_of(const Row& row) {
  const auto& [key, from, to, choice, n, gain] = row.entry;
  const auto or_null = [](Dim size) { return size > 0 ? Json(size) : Json(); };
  Json wrong = Json::array();
  for (const Choice& each : row.verdict.wrong) wrong.push_back(each.text());
  return {{"operation", key.operation},
          {"type", key.type},
          {"form", key.form},
          {"n", n},
          {"from", from},
          {"to", to},
          {"plan", choice.plan},
          {"tile", or_null(choice.tile)},
          {"merge", or_null(choice.merge)},
          {"vendor", choice.vendor},
          {"default_seconds", row.verdict.default_seconds},
          {"seconds", row.verdict.seconds},
          {"gain", gain},
          {"residual", row.verdict.residual ? Json(*row.verdict.residual) : Json()},
          {"candidates", row.verdict.tried},
          {"rejected", wrong}};
}

}  // namespace

std::string latest_timing_text(const Report& report) {
  const tuning::Timing& timing = report.timings.back();
  const std::string heading =
      fmt::format("Routines on {}, in {}\n\n{}", timing.device, timing.type, heading_line(timing_columns));
  return (report.timings.size() == 1 ? heading : "") +
         line(timing_columns, {timing.routine, std::to_string(timing.n), milliseconds(timing.ours),
                               milliseconds(timing.vendor), timing.ours_is_faster() ? "ours" : "cuBLAS"});
}

std::string plans_heading_text(const Report& report) {
  const Device& device = report.device;
  return fmt::format("{}Plans for {} on {}{}, in {}\n\n{}", report.timings.empty() ? "" : "\n", device.backend_name(),
                     device.name(), device.on_host() ? ", " + compare::threads_text(threads()) : "",
                     name_of(report.type), heading_line(plan_columns));
}

std::string latest_row_text(const Report& report) {
  const auto& [entry, verdict, disturbed] = report.rows.back();
  const auto& [key, from, to, choice, n, gain] = entry;
  const std::string form = key.form == "plain" ? "" : fmt::format("  ({})", key.form);
  const std::string type = key.type == name_of(report.type) ? "" : " in " + key.type;
  return line(plan_columns, {key.operation, std::to_string(n), fmt::format("{}-{}", from, to),
                             milliseconds(verdict.default_seconds), milliseconds(verdict.seconds), compare::ratio(gain),
                             (disturbed ? "DISTURBED" : choice.text()) + form + type});
}

std::string summary_text(const Report& report) {
  std::string text = "\n";
  std::map<Dim, std::vector<std::string>> by_size;
  for (const auto& [operation, sizes] : report.skipped) by_size[sizes.front()].push_back(operation);
  for (const auto& [n, operations] : by_size) {
    text += fmt::format("Too little time or memory from n = {} on: {}\n", n, fmt::join(operations, ", "));
  }
  if (report.rows.empty() && report.timings.empty()) {
    return text +
           fmt::format("Nothing was measured, and {} is as it was. Give more --seconds.\n", report.file.string());
  }
  if (const auto count = std::ranges::count_if(report.rows, &Row::disturbed); count > 0) {
    text += fmt::format(
        "Other programs took the cores in {} of {} searches, which therefore changed no plan. Tune again when they are "
        "done.\n",
        count, report.rows.size());
  }
  double best = 1;
  for (const Row& row : report.rows) best = std::max(best, row.entry.gain);
  const auto wins = std::ranges::count_if(report.rows, [](const Row& row) { return !row.entry.choice.is_default(); });
  text += wins == 0 ? "No plan beat the defaults"
                    : fmt::format("{} of {} plans beat the defaults, with a gain of up to {}", wins, report.rows.size(),
                                  compare::ratio(best));
  return text + fmt::format(". That took {:.1f} s, and the results are in {}\n", report.seconds, report.file.string());
}

Json as_json(const Report& report) {
  Json object{{"file", report.file.string()},   {"backend", report.device.backend_name()},
              {"device", report.device.name()}, {"threads", threads()},
              {"budget", report.budget},        {"seconds", report.seconds},
              {"rows", Json::array()},          {"routines", Json::array()},
              {"skipped", Json::array()}};
  for (const Row& row : report.rows) object["rows"].emplace_back(json_of(row))["disturbed"] = row.disturbed;
  for (const tuning::Timing& timing : report.timings) {
    object["routines"].push_back({{"routine", timing.routine},
                                  {"type", timing.type},
                                  {"n", timing.n},
                                  {"ours", timing.ours},
                                  {"vendor", timing.vendor},
                                  {"choice", timing.ours_is_faster() ? "ours" : "vendor"}});
  }
  for (const auto& [operation, sizes] : report.skipped) {
    for (const Dim n : sizes) object["skipped"].push_back({{"operation", operation}, {"n", n}});
  }
  return object;
}

}  // namespace flag::tune
