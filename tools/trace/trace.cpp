#include "tools/trace/trace.hpp"

#include <flamegpu/api/counters.hpp>

#include <fmt/format.h>

#include <fstream>

#include "tools/check/child.hpp"
#include "tools/check/program.hpp"
#include "tools/check/trial.hpp"
#include "tools/compare/problem.hpp"
#include "tools/pages/pages.hpp"
#include "tools/show/algorithm.hpp"

namespace flag::tools::loops {
namespace {

// The limits of the page for one plan. A longer run shows evenly spaced iterations, and its totals still count them
// all.
constexpr std::size_t max_calls = 600;
constexpr std::size_t max_iterations = 160;

constexpr Dim max_workers = 4096;

// The library's own files are named from the top of its tree.
std::string short_name(const Site& site) {
  const std::string file = site.file ? site.file : "";
  return file.substr(file.rfind("/algorithms/") + 1);
}

// The line of code that made a call, without its indentation. Empty if it cannot be read.
std::string source_line(const Site& site) {
  std::string file = site.file ? site.file : "", line;
  std::error_code missing;
  if (file.starts_with(FLAG_CHECKOUT "/algorithms/") || !std::filesystem::exists(file, missing)) {
    file = own_sources() / short_name(site);
  }
  if (std::filesystem::is_regular_file(file, missing)) {
    std::ifstream in(file);
    for (int number = 0; number < site.line; ++number) {
      if (!std::getline(in, line)) return "";
    }
  } else if (interpreter.cell_line && site.file) {
    line = interpreter.cell_line(site);
  }
  line.erase(0, line.find_first_not_of(" \t"));
  return line.substr(0, std::min<std::size_t>(line.find('\r'), 200));
}

// The page's number for a view's triangle: 1 for the lower, -1 for the upper, and 0 for none.
int triangle_of(const View& A) { return A.is(View::lower) - A.is(View::upper); }

// A run repeats a few texts many times, so the page holds each once and refers to it by its index.
using Texts = std::vector<std::string>;

// One plan's run, as the page's script reads it.
class RunSteps {
 public:
  RunSteps(const Recording& recording, Texts& texts) : recording_(recording), texts_(texts) {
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
    const std::size_t fitting = all * max_calls / std::max<std::size_t>(lines_, 1);
    return std::min(all, std::clamp<std::size_t>(fitting, 3, max_iterations));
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

  double count(const Step& step) {
    const Call& call = step.call;
    for (std::size_t k = 0; k < operands_of(call).size() && !is_idle(call); ++k) {
      if (is_written(call, k)) writes_.emplace_back(calls_, call.operands[k]);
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
    Json entry{cell.operand, cell.i, cell.j, add_once(texts_, name_of(cell, blocks))};
    const auto hits = [A = blocks.block(cell)](const auto& write) { return overlap(write.second, A); };
    const auto first = std::find_if(writes_.begin(), writes_.end(), hits);
    if (first == writes_.end()) return entry;
    for (const std::size_t call : {first->first, std::find_if(writes_.rbegin(), writes_.rend(), hits)->first}) {
      entry.push_back(static_cast<Dim>(call) - static_cast<Dim>(first_call));
    }
    return entry;
  }

  // [index, statement, place, source line, areas, idle], where an area is [operand, written, row, col, m, n, triangle].
  Json call(const Line& line, std::ptrdiff_t index, const Partitioning& blocks) const {
    const std::span<const Step> steps = line.steps;
    const Site& site = steps[0].call.site;
    Json areas = Json::array();
    for (const Step& step : steps) {
      for (std::size_t k = 0; k < operands_of(step.call).size() && !is_idle(step.call); ++k) {
        const View A = as_stored(step.call.operands[k]);
        const auto operand = blocks.operand_of(A);
        if (!operand) continue;
        // An inner loop is drawn as the blocks that it touches.
        for (const Cell& cell : steps.size() > 1 ? blocks.cells() : std::vector<Cell>(1)) {
          const View part = steps.size() > 1 ? blocks.block(cell) : A;
          if (!overlap(part, A)) continue;
          const auto [row, col, m, n] = rectangle_of(part);
          const Json area{*operand, int{is_written(step.call, k)}, row, col, m, n, triangle_of(part)};
          if (std::find(areas.begin(), areas.end(), area) == areas.end()) areas.push_back(area);
        }
      }
    }
    const std::string place = place_of({short_name(site).c_str(), site.line, nullptr});
    return {index,
            add_once(texts_, line.text),
            add_once(texts_, place),
            add_once(texts_, source_line(site)),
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
    for (const Line& line : lines_of(steps, blocks)) {
      if (scene["calls"].size() == max_calls / 3) break;
      scene["calls"].push_back(call(line, &line.steps.back() - steps.data(), blocks));
    }
    return scene;
  }

  const Recording& recording_;
  Texts& texts_;
  std::size_t calls_ = 0, lines_ = 0;
  std::vector<std::size_t> firsts_;
  std::vector<double> flops_;
  std::vector<std::pair<std::size_t, View>> writes_;  // each output, with the index of its call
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

// What one run of the call asks of a GPU, once its operands are there. Null if the sim back end is not built, or the
// loop cannot run on it. A child process makes the run, because a loop that follows a device's pointer crashes.
Json counters_on_sim(const Call& call, const std::optional<Blocks>& blocks) {
  constexpr double seconds = 20;
  const auto count = [&](const Send& send, Progress*) {
    const Device sim("sim");
    const DefaultDevice beside_operands(sim);
    const Sample operands(call, sim);
    sync();
    const Counters before = counters_of(sim).value_or(Counters());
    Scope scope = blocks ? Scope(*blocks) : Scope();
    submit(operands.call());
    scope.end();
    const Counters cost = counters_of(sim).value_or(before) - before;
    send({{"counters",
           {{"launches", cost.launches},
            {"host_waits", cost.host_waits},
            {"allocations", cost.allocations},
            {"bytes_moved", cost.bytes_moved}}}});
  };
  try {
    return in_child(seconds, count).report.value("counters", Json());
  } catch (const Error&) {
    return {};
  }
}

Json traced(const Selection& selection, const Call& call, const std::optional<Blocks>& blocks,
            const TraceOptions& options, Texts& texts) {
  const Sample operands(call);
  Recording recording = run_plan(operands.call());
  for (int again = 0; again < 2; ++again) keep_best_times(recording, run_plan(Sample(call).call()));
  const RunSteps steps(recording, texts);
  const Verdict verdict = verdict_on(selection, call.plan, options.type);
  Json run{{"plan", call.plan.text()},
           {"invariant", or_null(verdict.invariant)},
           {"failure", or_null(verdict.ok ? "" : verdict.message)},
           {"residual", call.operation->residual(call, operands.call())},
           {"kinds", steps.totals()},
           {"sampled", steps.iterations_shown() < recording.iterations.size()},
           {"iterations", steps.iterations()}};
  // The sim back end would take minutes for a larger problem.
  constexpr Dim max_counted = 1024;
  if (const Json counters = options.n.largest() <= max_counted ? counters_on_sim(call, blocks) : Json();
      !counters.is_null())
    run["counters"] = counters;
  if (blocks) run["blocks"] = traced_tasks(call, *blocks, options);
  return run;
}

void validate(const Operation& operation, const TraceOptions& options) {
  if (options.n.smallest() < 1) reject("--n must be at least 1");
  if (options.block < 0) reject("--block must be at least 1");
  for (const Dim count : options.workers) {
    if (count < 1 || count > max_workers) reject("--workers must lie between 1 and {}, and is {}", max_workers, count);
  }
  if (std::ranges::any_of(options.tilings, [](const Blocks& blocks) { return blocks.tile < 1; })) {
    reject("a trace by blocks needs a tile size");
  }
  // As in a comparison, memory holds the operands before and after a run, and a second run's or the residual's work.
  const Device cpu("cpu");
  compare::require_memory(cpu, compare::bytes_needed({&operation, options.type}, options.n, cpu), options.n, "a trace");
}

}  // namespace

Trace trace(const Selection& selection, const TraceOptions& options) {
  const Operation& operation = *selection.operation;
  const std::vector<Plan> plans = plans_for(selection, options.plans);
  validate(operation, options);
  const DefaultDevice on_cpu;
  const Sample sample(operation, options.type, options.n.of(operation));
  Json data{{"operation", operation.name},
            {"summary", operation.summary},
            {"type", name_of(options.type)},
            {"n", options.n.text()}};
  for (std::size_t k = 0; k < operation.parameters.size(); ++k) {
    const View& A = sample.call().operands[k];
    data["operands"].push_back({{"input", !is_written(sample.call(), k)}, {"triangle", triangle_of(A)}});
  }

  // Each plan runs on each size of tiles. All are found to be small enough before the first starts.
  std::vector<std::optional<Blocks>> tilings(options.tilings.begin(), options.tilings.end());
  if (tilings.empty()) tilings.emplace_back();
  std::vector<std::pair<Call, std::optional<Blocks>>> runs;
  for (const Plan& plan : plans) {
    for (const std::optional<Blocks>& blocks : tilings) {
      Call& call = runs.emplace_back(sample.call(), blocks).first;
      call.alpha = 1;
      call.plan = with_block(plan, options.block > 0 ? options.block
                                   : blocks          ? blocks->tile
                                                     : (options.n.smallest() + 5) / 6);
      if (blocks) require_drawable(call, *blocks);
    }
  }
  Texts texts;
  for (const auto& [call, blocks] : runs) data["plans"].push_back(traced(selection, call, blocks, options, texts));
  data["texts"] = texts;
  data["workers"] = options.workers.empty() ? 8 : options.workers.back();
  return {std::move(data)};
}

Json as_json(const Trace& trace) {
  Json plans = trace.data["plans"];
  for (Json& plan : plans) {
    plan.erase("iterations");
    if (plan.contains("blocks")) plan["blocks"].erase("drawing");
  }
  return plans;
}

std::string as_html(const Trace& trace) {
  // With no '<' left in the data, no text can end the script or start a comment.
  std::string text = trace.data.dump(-1, ' ', false, Json::error_handler_t::replace);
  for (std::size_t at = 0; (at = text.find('<', at)) != std::string::npos;) text.replace(at, 1, "\\u003c");
  constexpr std::string_view placeholder = "<!--data-->";
  std::string page(trace_page);
  return page.replace(page.find(placeholder), placeholder.size(), text);
}

}  // namespace flag::tools::loops
