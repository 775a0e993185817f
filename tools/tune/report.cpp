#include "cli/tune/report.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "tools/compare/table.hpp"

namespace flag::tune {
namespace {

using cli::Json;

const std::vector<compare::Column> timing_columns{
    {"routine", 9, true}, {"n", 5}, {"ours, ms", 9}, {"cuBLAS, ms"}, {"choice", 0, true}};
const std::vector<compare::Column> plan_columns{{"operation", 9, true}, {"n", 5},    {"sizes", 11},    {"default, ms"},
                                                {"tuned, ms"},          {"gain", 6}, {"plan", 0, true}};

std::string milliseconds(double seconds) { return compare::figure(1e3 * seconds); }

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

void Report::show(const std::string& text) {
  progress_.clear();
  if (!json_) cli::print(text);
}

void Report::progress(const std::string& doing) {
  progress_.show(fmt::format("{:.0f} of {:g} s, {}", watch_.seconds(), budget_, doing));
}

void Report::add(const tuning::Timing& timing) {
  if (timings_.empty())
    show(fmt::format("Routines on {}, in {}\n\n{}", timing.device, timing.type, heading_line(timing_columns)));
  timings_.push_back(timing);
  show(line(timing_columns, {timing.routine, std::to_string(timing.n), milliseconds(timing.ours),
                             milliseconds(timing.vendor), timing.ours_is_faster() ? "ours" : "cuBLAS"}));
}

void Report::begin_plans(const Device& device, Type type) {
  device_ = device;
  type_ = name_of(type);
  const std::string cores = fmt::format(", {} thread{}", threads(), threads() == 1 ? "" : "s");
  show(fmt::format("{}Plans for {} on {}{}, in {}\n\n{}", timings_.empty() ? "" : "\n", device.backend_name(),
                   device.name(), device.on_host() ? cores : "", type_, heading_line(plan_columns)));
}

void Report::add(const Row& row) {
  const auto& [key, from, to, choice, n, gain] = row.entry;
  for (const Choice& each : row.verdict.wrong) wrong(key.operation, n, each.text());
  rows_.push_back(row);
  const std::string form = key.form == "plain" ? "" : fmt::format("  ({})", key.form);
  const std::string type = key.type == type_ ? "" : " in " + key.type;
  show(line(plan_columns, {key.operation, std::to_string(n), fmt::format("{}-{}", from, to),
                           milliseconds(row.verdict.default_seconds), milliseconds(row.verdict.seconds),
                           compare::ratio(gain), choice.text() + form + type}));
}

void Report::wrong(const std::string& operation, Dim n, const std::string& by) {
  progress_.clear();
  cli::complain(fmt::format("{} at n = {} failed its residual by {}, which is left out", operation, n, by));
}

std::string Report::summary() const {
  std::string text = "\n";
  std::map<Dim, std::vector<std::string>> by_size;
  for (const auto& [operation, sizes] : skipped_) by_size[sizes.front()].push_back(operation);
  for (const auto& [n, operations] : by_size) {
    text += fmt::format("Too little time or memory from n = {} on: {}\n", n, fmt::join(operations, ", "));
  }
  if (rows_.empty() && timings_.empty()) {
    return text + fmt::format("Nothing was measured, and {} is as it was. Give more --seconds.\n", file_.string());
  }
  double best = 1;
  int wins = 0;
  for (const Row& row : rows_) {
    best = std::max(best, row.entry.gain);
    wins += row.entry.choice.is_default() ? 0 : 1;
  }
  text += wins == 0 ? "No plan beat the defaults"
                    : fmt::format("{} of {} plans beat the defaults, with a gain of up to {}", wins, rows_.size(),
                                  compare::ratio(best));
  return text + fmt::format(". That took {:.1f} s, and the results are in {}\n", watch_.seconds(), file_.string());
}

void Report::print_as_json() const {
  Json object{{"file", file_.string()}, {"backend", nullptr},        {"device", nullptr},
              {"threads", threads()},   {"budget", budget_},         {"seconds", watch_.seconds()},
              {"rows", Json::array()},  {"routines", Json::array()}, {"skipped", Json::array()}};
  if (device_) object.update({{"backend", device_->backend_name()}, {"device", device_->name()}});
  for (const Row& row : rows_) object["rows"].push_back(json_of(row));
  for (const tuning::Timing& timing : timings_) {
    object["routines"].push_back({{"routine", timing.routine},
                                  {"type", timing.type},
                                  {"n", timing.n},
                                  {"ours", timing.ours},
                                  {"vendor", timing.vendor},
                                  {"choice", timing.ours_is_faster() ? "ours" : "vendor"}});
  }
  for (const auto& [operation, sizes] : skipped_) {
    for (const Dim n : sizes) object["skipped"].push_back({{"operation", operation}, {"n", n}});
  }
  cli::print_json(object);
}

void Report::finish() {
  progress_.clear();
  json_ ? print_as_json() : cli::print(summary());
}

}  // namespace flag::tune
