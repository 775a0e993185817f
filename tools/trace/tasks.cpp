#include "tools/trace/tasks.hpp"

#include "tools/derive/partitioning.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "tools/compare/table.hpp"
#include "tools/trace/model.hpp"

namespace flag::cli {
namespace {

using compare::seconds;

constexpr Dim most_workers = 4096;
constexpr double most_tasks = 200000;
constexpr std::array<Dim, 6> usual_workers{1, 2, 4, 8, 16, 64};

// The rows of a timeline: each thread, or each stream that was used.
std::map<std::pair<int, int>, std::size_t> lanes_of(const compare::TaskGraph& graph, const Device& device) {
  std::map<std::pair<int, int>, std::size_t> lanes;
  for (int thread = 0; device.on_host() && thread < threads(); ++thread) lanes[{0, thread}];
  for (const TaskRecord& task : graph.tasks) lanes[{task.device, task.worker}];
  for (std::size_t next = 0; auto& [place, lane] : lanes) lane = next++;
  return lanes;
}

// A task is [kind, operand, row, column, m, n, window, cost, lane, start, end, how far back each predecessor is...].
// Times are in nanoseconds, and a workspace is operand -1.
Json drawing_of(const compare::Profile& profile, const Device& device, const std::vector<std::size_t>& path) {
  const compare::TaskGraph& graph = profile.graph;
  const auto lanes = lanes_of(graph, device);
  std::vector<std::string> kinds, lane_names;
  lane_names.reserve(lanes.size());
  for (const auto& [place, lane] : lanes) {
    lane_names.push_back(device.on_host() ? fmt::format("core {}", place.second)
                                          : fmt::format("GPU {}, stream {}", place.first, place.second));
  }
  const auto place_in = [](const auto& list, const auto& found) {
    return found == list.end() ? -1 : found - list.begin();
  };
  Json tasks = Json::array();
  for (const TaskRecord& task : graph.tasks) {
    if (std::ranges::find(kinds, task.operation) == kinds.end()) kinds.push_back(task.operation);
    const auto holds = [&](const View& A) { return derive::same_storage(A, task.output); };
    const auto [row, col, m, n] = derive::box_of(task.output);
    std::vector<Dim> numbers{place_in(kinds, std::ranges::find(kinds, task.operation)),
                             place_in(profile.operands, std::ranges::find_if(profile.operands, holds)),
                             row,
                             col,
                             m,
                             n,
                             static_cast<Dim>(task.window),
                             graph.costs[tasks.size()].count(),
                             static_cast<Dim>(lanes.at({task.device, task.worker})),
                             std::llround(1e9 * task.start),
                             std::llround(1e9 * task.end)};
    for (const std::size_t earlier : task.after) numbers.push_back(static_cast<Dim>(tasks.size() - earlier));
    tasks.push_back(numbers);
  }
  return {{"kinds", kinds},
          {"lanes", lane_names},
          {"path", path},
          {"serial", graph.serial.count()},
          {"tasks", std::move(tasks)}};
}

std::string milliseconds(const Json& time) { return compare::figure(1e3 * time.get<double>()); }

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

void TaskRequest::declare(Options& options) {
  tiling.declare(options, true);
  options.option("--workers", "P,...", workers, "Predict the time by blocks on this many (default: 1,2,4,8,16,64)");
  options.option("--backend", "B", backend, "The back end that runs the tasks (default: cpu)");
}

void TaskRequest::check() const {
  if (tiling.tiles.empty() && (tiling.wanted() || !backend.empty() || !workers.empty())) {
    throw std::invalid_argument("--workers, --backend and --devices are about the run by blocks, so they need --tile");
  }
  for (const Dim count : workers) {
    if (count >= 1 && count <= most_workers) continue;
    throw std::invalid_argument(fmt::format("--workers must lie between 1 and {}, and is {}", most_workers, count));
  }
}

void require_drawable(const Call& call, const Blocks& blocks) {
  const auto n = static_cast<double>(derive::output_of(call).length());
  const auto tile = std::min(static_cast<double>(blocks.tile), n);
  const double block = call.plan.names_block() ? static_cast<double>(call.plan.block()) : 1;
  const double flops = call.operation->flops ? call.operation->flops(call) : n * n * n;
  const double tasks = flops / ((is_complex(call.operands[0].type()) ? 8 : 2) * tile * tile * std::min(tile, block));
  if (tasks <= most_tasks) return;
  throw std::invalid_argument(
      fmt::format("{} on tiles of {} would make about {:.0f} tasks, and a trace keeps {:.0f}; choose larger tiles or "
                  "blocks, or a smaller --n",
                  call.plan.text(), blocks.tile, tasks, most_tasks));
}

Json traced_tasks(const Call& call, const Device& device, const Blocks& blocks, std::span<const Dim> workers,
                  bool drawing) {
  // A user's workspaces must lie beside the operands.
  const Device usual = default_device();
  set_default_device(device);
  const compare::Profile profile = compare::profile(call, device, blocks, device.on_host() ? 5 : 2);
  set_default_device(usual);

  const compare::TaskGraph& graph = profile.graph;
  const std::vector<std::size_t> path = graph.critical_path();
  std::size_t dependences = 0;
  for (const TaskRecord& task : graph.tasks) dependences += task.after.size();
  Json figures{{"backend", device.backend_name()}};
  add_keys(figures, blocks);
  figures.update({{"residual", profile.residual},
                  {"ok", profile.residual < residual_limit},
                  {"tasks", graph.tasks.size()},
                  {"dependences", dependences},
                  {"windows", graph.tasks.empty() ? 0 : graph.tasks.back().window + 1},
                  {"work_seconds", seconds(graph.work())},
                  {"serial_seconds", seconds(graph.serial)},
                  {"critical_path", {{"tasks", path.size()}, {"seconds", seconds(graph.cost_of(path))}}},
                  {"measured",
                   {{"workers", lanes_of(graph, device).size()},
                    {"kind", device.on_host() ? "core" : "stream"},
                    {"seconds", seconds(profile.measured)}}}});
  for (const Dim count : workers.empty() ? std::span<const Dim>(usual_workers) : workers) {
    figures["model"].push_back({{"workers", count}, {"seconds", seconds(graph.predict(static_cast<int>(count)))}});
  }
  if (drawing) figures["drawing"] = drawing_of(profile, device, path);
  return figures;
}

std::string tasks_table(const Json& plans) {
  const Json& first = plans.front()["blocks"];
  std::vector<compare::Column> columns{{"plan", 0, true}, {"tile"},          {"tasks"},
                                       {"work"},          {"critical path"}, {"measured"}};
  for (const Json& point : first["model"]) columns.push_back({fmt::format("P = {}", point["workers"].get<Dim>())});
  std::vector<compare::Cells> rows;
  std::string warnings;
  for (const Json& plan : plans) {
    const Json& figures = plan["blocks"];
    const Json& measured = figures["measured"];
    compare::Cells& row = rows.emplace_back(
        compare::Cells{plan["plan"], figures["tile"].dump(), figures["tasks"].dump(),
                       milliseconds(figures["work_seconds"]), milliseconds(figures["critical_path"]["seconds"]),
                       fmt::format("{} on {}", milliseconds(measured["seconds"]),
                                   counted(measured["workers"], measured["kind"].get<std::string>()))});
    for (const Json& point : figures["model"]) row.push_back(milliseconds(point["seconds"]));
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

}  // namespace flag::cli
