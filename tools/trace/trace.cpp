#include "tools/check/explain.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <fstream>

#include "tools/compare/problem.hpp"
#include "tools/pages/pages.hpp"
#include "tools/show/algorithm.hpp"
#include "tools/trace/tasks.hpp"

namespace flag::cli {
namespace {

using namespace derive;

// For one plan. A longer run shows evenly spaced iterations, and its totals still count them all.
constexpr std::size_t most_calls = 600;
constexpr std::size_t most_iterations = 160;

struct Request {
  Target target;
  std::vector<std::string> plans;
  std::string html;
  Dim n = 480, block = 0;
  TaskRequest tasks;
};

// The library's own files are named from the top of its tree.
std::string short_name(std::string_view file) {
  const std::size_t folder = file.rfind("/algorithms/");
  const std::string_view own = file.substr(folder + 1);
  return std::string(folder != std::string::npos ? own : file);
}

std::string short_place(Statement statement) {
  const std::string file = short_name(statement.file);
  statement.file = file;
  return place_of(statement);
}

// A run repeats a few texts many times, so the page holds each once.
class Texts {
 public:
  std::size_t id(const std::string& text) {
    const auto [place, is_new] = ids_.emplace(text, all.size());
    if (is_new) all.push_back(text);
    return place->second;
  }

  std::size_t source_line(const Site& site) {
    std::string file = site.file ? site.file : "";
    auto [lines, is_new] = files_.try_emplace(file);
    std::error_code missing;
    if (is_new && (file.starts_with(FLAG_CHECKOUT "/algorithms/") || !std::filesystem::exists(file, missing))) {
      file = own_sources() / short_name(file);
    }
    if (is_new && std::filesystem::is_regular_file(file, missing)) {
      std::ifstream in(file);
      for (std::string line; std::getline(in, line);) {
        line.erase(0, line.find_first_not_of(" \t"));
        lines->second.push_back(line.substr(0, std::min<std::size_t>(line.find('\r'), 200)));
      }
    }
    return id(site.line > 0 && site.line <= std::ssize(lines->second) ? lines->second[site.line - 1] : "");
  }

  std::vector<std::string> all;

 private:
  std::map<std::string, std::size_t> ids_;
  std::map<std::string, std::vector<std::string>> files_;
};

// One plan's run, as the page's script reads it.
class Story {
 public:
  Story(const Recording& recording, Texts& texts) : recording_(recording), texts_(texts) {
    for (const Step& step : recording.before) count(step);
    for (const Iteration& iteration : recording.iterations) {
      firsts_.push_back(calls_);
      flops_.push_back(0);
      for (const Step& step : iteration.steps) flops_.back() += count(step);
    }
    for (const Step& step : recording.after) count(step);
  }

  Json totals() const {
    Json kinds = Json::array();
    for (const auto& [name, total] : totals_) {
      kinds.push_back({{"name", name}, {"calls", total.calls}, {"flops", total.flops}, {"seconds", total.seconds}});
    }
    return kinds;
  }

  std::size_t iterations_shown() const {
    const std::size_t all = recording_.iterations.size();
    const std::size_t fitting = all * most_calls / std::max<std::size_t>(lines_, 1);
    return std::min(all, std::clamp<std::size_t>(fitting, 3, most_iterations));
  }

  Json iterations() const {
    const std::size_t all = recording_.iterations.size();
    const std::size_t shown = iterations_shown();
    Json list = Json::array();
    const Partitioning uncut{recording_.whole};
    if (!recording_.before.empty()) list.push_back(scene("Before the loop", uncut, {}, recording_.before, 0));
    for (std::size_t k = 0; k < shown; ++k) {
      const std::size_t index = shown > 1 ? k * (all - 1) / (shown - 1) : 0;
      const Iteration& iteration = recording_.iterations[index];
      const std::string title = iteration.axes.empty() ? "No loop" : fmt::format("Iteration {} of {}", index + 1, all);
      list.push_back(scene(title, iteration.blocks, iteration.axes, iteration.steps, firsts_[index]));
      list.back()["flops"] = flops_[index];
    }
    if (!recording_.after.empty()) {
      list.push_back(scene("After the loop", uncut, {}, recording_.after, calls_ - recording_.after.size()));
    }
    return list;
  }

 private:
  struct Total {
    std::size_t calls = 0;
    double flops = 0, seconds = 0;
  };

  struct Write {
    std::size_t call, operand;
    Box box;
  };

  double count(const Step& step) {
    const Call& call = step.call;
    const Partitioning uncut{recording_.whole};
    for (std::size_t k = 0; k < operands_of(call).size() && !is_idle(call); ++k) {
      const auto operand = uncut.operand_of(call.operands[k]);
      if (operand && call.operation->parameters[k].access != Access::read)
        writes_.push_back({calls_, *operand, box_of(call.operands[k])});
    }
    ++calls_;
    lines_ += step.inner_loop == 0;
    Total& total = totals_[call.operation->name];
    ++total.calls;
    total.seconds += step.seconds;
    total.flops += step.flops;
    return step.flops;
  }

  // [operand, i, j, name, first write, last write], counted from the iteration's first call. A block that the operation
  // leaves out has no name, and one that is never written has no writes.
  Json block(const Cell& cell, const Partitioning& blocks, std::size_t first_call) const {
    if (is_left_out(cell, blocks)) return {cell.operand, cell.i, cell.j};
    Json entry{cell.operand, cell.i, cell.j, texts_.id(name_of(cell, blocks))};
    const Box box = box_of(blocks.block(cell));
    const auto hits = [&](const Write& write) { return write.operand == cell.operand && write.box.meets(box); };
    const auto first = std::find_if(writes_.begin(), writes_.end(), hits);
    if (first == writes_.end()) return entry;
    for (const Write& write : {*first, *std::find_if(writes_.rbegin(), writes_.rend(), hits)}) {
      entry.push_back(static_cast<Dim>(write.call) - static_cast<Dim>(first_call));
    }
    return entry;
  }

  // [index, statement, place, source line, areas, idle], where an area is [operand, written, row, col, m, n, triangle].
  Json call(std::span<const Step> steps, std::size_t index, const Line& line, const Partitioning& blocks) const {
    Json areas = Json::array();
    for (const Step& step : steps) {
      for (std::size_t k = 0; k < operands_of(step.call).size() && !is_idle(step.call); ++k) {
        const View A = as_stored(step.call.operands[k]);
        const auto operand = blocks.operand_of(A);
        const bool written = step.call.operation->parameters[k].access != Access::read;
        if (!operand) continue;
        // An inner loop is drawn as the blocks that it touches.
        for (const Cell& cell : steps.size() > 1 ? blocks.cells() : std::vector<Cell>(1)) {
          const View part = steps.size() > 1 ? blocks.block(cell) : A;
          const Box box = box_of(part);
          if (!same_storage(part, A) || !box.meets(box_of(A))) continue;
          const Json area{
              *operand, int{written}, box.row, box.col, box.m, box.n, part.is(View::lower) - part.is(View::upper)};
          if (std::find(areas.begin(), areas.end(), area) == areas.end()) areas.push_back(area);
        }
      }
    }
    return {index,
            texts_.id(line.text),
            texts_.id(short_place(line.statement)),
            texts_.source_line(steps[0].call.site),
            areas,
            int{steps.size() == 1 && is_idle(steps[0].call)}};
  }

  Json scene(const std::string& title, const Partitioning& blocks, std::span<const Axis> axes,
             std::span<const Step> steps, std::size_t first_call) const {
    Json scene{{"title", title}, {"edges", Json::array()}, {"blocks", Json::array()}, {"calls", Json::array()}};
    for (std::size_t k = 0; k < operands_of(blocks.whole).size(); ++k) {
      const auto [down, across] = directions_of(blocks.whole.operation->parameters[k], axes);
      const auto boundary = [](Way way) { return !way ? 0 : way == forward ? 1 : 2; };
      scene["edges"].push_back({blocks.row_edges(k), blocks.col_edges(k), boundary(down), boundary(across)});
    }
    for (const Cell& cell : blocks.cells()) {
      if (!blocks.block(cell).empty()) scene["blocks"].push_back(block(cell, blocks, first_call));
    }
    std::size_t done = 0;
    for (const Line& line : lines_of(steps, blocks)) {
      if (scene["calls"].size() == most_calls / 3) break;
      scene["calls"].push_back(call(steps.subspan(done, line.steps), done + line.steps - 1, line, blocks));
      done += line.steps;
    }
    return scene;
  }

  const Recording& recording_;
  Texts& texts_;
  std::size_t calls_ = 0, lines_ = 0;
  std::vector<std::size_t> firsts_;
  std::vector<double> flops_;
  std::vector<Write> writes_;
  std::map<std::string, Total> totals_;
};

Plan with_block(const Plan& plan, Dim block) {
  if (plan.names_block() || plan.variant().starts_with("unb_")) return plan;
  return plan.text().insert(plan.variant().size(), fmt::format(":{}", block));
}

void keep_best_times(Recording& recording, const Recording& repeat) {
  for (std::size_t k = 0; k < std::min(recording.iterations.size(), repeat.iterations.size()); ++k) {
    std::vector<Step>& steps = recording.iterations[k].steps;
    const std::vector<Step>& others = repeat.iterations[k].steps;
    for (std::size_t i = 0; i < std::min(steps.size(), others.size()); ++i) {
      steps[i].seconds = std::min(steps[i].seconds, others[i].seconds);
    }
  }
}

Json traced(const Selection& selection, const Call& call, Type type, Texts& texts) {
  const Plan& plan = call.plan;
  const Sample operands(call);
  Recording recording = run_plan(operands.call(), plan);
  for (int again = 0; again < 2; ++again) keep_best_times(recording, run_plan(Sample(call).call(), plan));
  const Story story(recording, texts);
  const std::optional<Verdict> verdict = verdict_on(selection, plan, type);
  const double residual = call.operation->residual(call, operands.call());
  return {{"plan", plan.text()},
          {"invariant", verdict && verdict->invariant ? Json(verdict->invariant->text) : Json()},
          {"failure", verdict && !verdict->ok ? Json(verdict->message) : Json()},
          {"residual", residual},
          {"kinds", story.totals()},
          {"sampled", story.iterations_shown() < recording.iterations.size()},
          {"iterations", story.iterations()}};
}

std::string page_of(const Json& data) {
  // With no '<' left in it, no text can end the script or start a comment.
  std::string text = data.dump(-1, ' ', false, Json::error_handler_t::replace);
  for (std::size_t at = 0; (at = text.find('<', at)) != std::string::npos;) text.replace(at, 1, "\\u003c");
  constexpr std::string_view placeholder = "<!--data-->";
  std::string page(tools::trace_page);
  return page.replace(page.find(placeholder), placeholder.size(), text);
}

void require_memory(const Operation& operation, Type type, Dim n) {
  // The operands before and after a run, and a second run's or the residual's work.
  const auto operands = static_cast<double>(operation.companion ? 1 : operation.parameters.size());
  const double needed = (2 * operands + 3) * std::pow(static_cast<double>(n), 2) * static_cast<double>(size_of(type));
  compare::require_memory(Device("cpu"), needed, n, "a trace");
}

struct Run {
  Call call;
  std::optional<Blocks> blocks;
};

// Each plan, on each size of tiles.
std::vector<Run> runs_for(const Request& request, std::span<const Plan> plans, Call call) {
  const std::vector<Blocks> tilings = request.tasks.tiling.each();
  std::vector<Run> runs;
  call.alpha = 1;
  const auto add = [&](const Plan& plan, Dim usual_block, const std::optional<Blocks>& blocks) {
    call.plan = with_block(plan, request.block > 0 ? request.block : usual_block);
    if (blocks) require_drawable(call, *blocks);
    runs.push_back({call, blocks});
  };
  for (const Plan& plan : plans) {
    if (tilings.empty()) add(plan, (request.n + 5) / 6, {});
    for (const Blocks& blocks : tilings) add(plan, blocks.tile, blocks);
  }
  return runs;
}

void print_report(const Request& request, Json plans, bool json) {
  for (Json& plan : plans) {
    plan.erase("iterations");
    if (plan.contains("blocks")) plan["blocks"].erase("drawing");
  }
  if (json) return print_json({{"html", request.html.empty() ? Json() : Json(request.html)}, {"plans", plans}});
  if (request.tasks.tiling.wanted()) print(tasks_table(plans));
  if (!request.html.empty()) print("The trace is in " + request.html + "\n");
}

Status trace(const Request& request, const Common& common) {
  const TaskRequest& tasks = request.tasks;
  const bool drawing = !request.html.empty();
  tasks.check();
  if (!drawing && !tasks.tiling.wanted())
    throw std::invalid_argument("--html FILE is required, unless there is --tile");
  if (request.n < 1) throw std::invalid_argument("--n must be at least 1");
  if (request.block < 0) throw std::invalid_argument("--block must be at least 1");
  request.target.protect(request.html);
  const Selection selection = load(request.target, common.type, tasks.tiling.wanted() ? Optimize::yes : Optimize::no);
  const Operation& operation = *selection.operation;
  const std::vector<Plan> plans = plans_for(selection, request.plans);
  std::optional<io::OutputFile> file;
  if (drawing) file.emplace(request.html);
  const Device device = tasks.tiling.home(Device(tasks.backend.empty() ? "cpu" : tasks.backend));
  set_default_device(Device("cpu"));
  const Type type = common.type.value_or(Type::float64);
  require_memory(operation, type, request.n);
  const Sample sample(operation, type, std::vector<Dim>(dimensions_of(operation).size(), request.n));

  Json data{{"operation", operation.name}, {"summary", operation.summary}, {"type", name_of(type)}, {"n", request.n}};
  for (std::size_t k = 0; k < operation.parameters.size(); ++k) {
    const View& A = sample.call().operands[k];
    data["operands"].push_back({{"input", operation.parameters[k].access == Access::read},
                                {"triangle", A.is(View::lower) - A.is(View::upper)}});
  }
  Texts texts;
  for (const auto& [call, blocks] : runs_for(request, plans, sample.call())) {
    data["plans"].push_back(traced(selection, call, type, texts));
    if (blocks) data["plans"].back()["blocks"] = traced_tasks(call, device, *blocks, tasks.workers, drawing);
  }
  data["texts"] = texts.all;
  data["workers"] = tasks.workers.empty() ? 8 : tasks.workers.back();
  if (file) {
    file->write(page_of(data));
    file->commit();
  }
  print_report(request, std::move(data["plans"]), common.json);
  return Status::success;
}

}  // namespace

Action declare_trace(Options& options) {
  const auto request = std::make_shared<Request>();
  request->target.declare(options);
  options.repeated("--plan", "P", request->plans, "Trace this plan; may be repeated (default: every loop)");
  options.option("--html", "FILE", request->html, "The page to write");
  options.option("--n", "N", request->n, "The size of every dimension (default: 480)");
  options.option("--block", "B", request->block,
                 "The block size, where a plan gives none (default: the tile size, else a sixth of N)");
  request->tasks.declare(options);
  options.footer(
      "Example: flag trace chol --plan var2 --plan var3 --html chol.html\n"
      "         flag trace lu --n 1000 --tile 64,128 --workers 4,32");
  return [request](const Common& common) { return trace(*request, common); };
}

}  // namespace flag::cli
