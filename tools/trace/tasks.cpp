// The part of a trace that runs by blocks: a plan's task graph, its timeline, and its predicted times.
#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "tools/compare/table.hpp"
#include "tools/trace/model.hpp"
#include "tools/trace/trace.hpp"

namespace flag::tools::loops {
namespace {

constexpr double max_tasks = 200000;
constexpr std::array<Dim, 6> usual_workers{1, 2, 4, 8, 16, 64};

// The rows of a timeline: each thread, or each stream that was used.
std::map<std::pair<int, int>, std::size_t> workers_of(const TaskGraph& graph, const Device& device) {
  std::map<std::pair<int, int>, std::size_t> rows;
  for (int thread = 0; device.on_host() && thread < threads(); ++thread) rows[{0, thread}];
  for (const TaskRecord& task : graph.tasks) rows[{task.device, task.worker}];
  for (std::size_t next = 0; auto& [place, row_index] : rows) row_index = next++;
  return rows;
}

// A task is [kind, operand, row, column, m, n, window, cost, worker, start, end, how far back each predecessor is...].
// Times are in nanoseconds, and a workspace is operand -1.
Json drawing_of(const Profile& profile, const Device& device, const std::vector<std::size_t>& path) {
  const TaskGraph& graph = profile.graph;
  const auto rows = workers_of(graph, device);
  std::vector<std::string> kinds, names;
  names.reserve(rows.size());
  for (const auto& [place, row_index] : rows) {
    names.push_back(device.on_host() ? fmt::format("core {}", place.second)
                                     : fmt::format("GPU {}, stream {}", place.first, place.second));
  }
  Json tasks = Json::array();
  for (const TaskRecord& task : graph.tasks) {
    const auto [row, col, m, n] = footprint_of(task.output);
    const std::size_t kind = add_once(kinds, task.operation);
    const auto whole = profile.operands.operand_of(task.output);
    const Dim operand = whole ? static_cast<Dim>(*whole) : -1;
    const auto cost = graph.costs[tasks.size()].count();
    const std::size_t worker = rows.at({task.device, task.worker});
    const auto start = std::llround(1e9 * task.start), end = std::llround(1e9 * task.end);
    Json numbers{kind, operand, row, col, m, n, task.window, cost, worker, start, end};
    for (const std::size_t earlier : task.after) numbers.push_back(tasks.size() - earlier);
    tasks.push_back(std::move(numbers));
  }
  return {{"kinds", kinds},
          {"workers", names},
          {"path", path},
          {"serial", graph.serial.count()},
          {"tasks", std::move(tasks)}};
}

}  // namespace

void require_drawable(const Call& call, const Blocks& blocks) {
  const auto n = static_cast<double>(output_of(call).length());
  const auto tile = std::min(static_cast<double>(blocks.tile), n);
  const double block = call.plan.names_block() ? static_cast<double>(call.plan.block()) : 1;
  const double flops = call.operation->flops ? call.operation->flops(call) : n * n * n;
  const double tasks = flops / ((is_complex(call.operands[0].type()) ? 8 : 2) * tile * tile * std::min(tile, block));
  if (tasks <= max_tasks) return;
  reject(
      "{} on tiles of {} would make about {:.0f} tasks, and a trace keeps {:.0f}; choose larger tiles or "
      "blocks, or a smaller --n",
      call.plan.text(), blocks.tile, tasks, max_tasks);
}

Json traced_tasks(const Call& call, const Blocks& blocks, const TraceOptions& options) {
  const Device device = options.device ? *options.device : Device("cpu");
  const Profile profile = profile_of(call, device, blocks, device.on_host() ? 5 : 2);
  const TaskGraph& graph = profile.graph;
  const std::vector<std::size_t> path = graph.critical_path();
  std::size_t dependences = 0;
  for (const TaskRecord& task : graph.tasks) dependences += task.after.size();
  Json figures({{"backend", device.backend_name()},
                {"tile", blocks.tile},
                {"devices", blocks.devices.empty() ? Json() : Json(blocks.devices)},
                {"residual", profile.residual},
                {"ok", profile.residual < residual_limit},
                {"tasks", graph.tasks.size()},
                {"dependences", dependences},
                {"windows", graph.tasks.empty() ? 0 : graph.tasks.back().window + 1},
                {"work_seconds", seconds(graph.work())},
                {"serial_seconds", seconds(graph.serial)},
                {"critical_path", {{"tasks", path.size()}, {"seconds", seconds(graph.cost_of(path))}}},
                {"measured",
                 {{"workers", workers_of(graph, device).size()},
                  {"kind", device.on_host() ? "core" : "stream"},
                  {"seconds", seconds(profile.measured)}}}});
  for (const Dim count : options.workers.empty() ? std::span<const Dim>(usual_workers) : options.workers) {
    figures["model"].push_back({{"workers", count}, {"seconds", seconds(graph.predict(static_cast<int>(count)))}});
  }
  if (options.draws_tasks) figures["drawing"] = drawing_of(profile, device, path);
  return figures;
}

std::string as_text(const Trace& trace) {
  const Json& plans = trace.data["plans"];
  if (!plans.front().contains("blocks")) return "";
  const Json& first = plans.front()["blocks"];
  std::vector<compare::Column> columns{{"plan", 0, true}, {"tile"},          {"tasks"},
                                       {"work"},          {"critical path"}, {"measured"}};
  for (const Json& point : first["model"]) columns.push_back({fmt::format("P = {}", point["workers"].get<Dim>())});
  std::vector<compare::Cells> rows;
  std::string warnings;
  for (const Json& plan : plans) {
    const Json& figures = plan["blocks"];
    const Json& measured = figures["measured"];
    compare::Cells& row = rows.emplace_back(compare::Cells{
        plan["plan"], figures["tile"].dump(), figures["tasks"].dump(), compare::milliseconds(figures["work_seconds"]),
        compare::milliseconds(figures["critical_path"]["seconds"]),
        fmt::format("{} on {}", compare::milliseconds(measured["seconds"]),
                    counted(measured["workers"], measured["kind"].get<std::string>()))});
    for (const Json& point : figures["model"]) row.push_back(compare::milliseconds(point["seconds"]));
    for (std::size_t k = 0; k < row.size(); ++k) columns[k].width = std::max(columns[k].width, row[k].size());
    if (!figures["ok"]) warnings += fmt::format("{} gives a wrong result on tiles of {}.\n", row[0], row[1]);
  }
  std::string text =
      fmt::format("By blocks on {}, in ms\n\n{}", first["backend"].get<std::string>(), heading_line(columns));
  for (const compare::Cells& row : rows) text += line(columns, row);
  return text +
         "\nThe times on P workers are a model: each task takes as long as it did alone, and data moves for free.\n" +
         warnings;
}

}  // namespace flag::tools::loops
