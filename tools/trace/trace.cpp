#include "tools/trace/trace.hpp"

#include <flamegpu/api/counters.hpp>

#include <fmt/format.h>
#include <boost/algorithm/string/trim.hpp>

#include <fstream>

#include "tools/check/trial.hpp"
#include "tools/compare/problem.hpp"
#include "tools/load/child.hpp"
#include "tools/load/program.hpp"
#include "tools/pages/pages.hpp"
#include "tools/trace/states.hpp"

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
  // The library's comments only repeat the formula, as it is for complex numbers.
  if (short_name(site).starts_with("algorithms/")) line = line.substr(0, line.find("  // "));
  boost::trim(line);
  return line.substr(0, std::min<std::size_t>(line.find('\r'), 200));
}

// The page's number for a view's triangle: 1 for the lower, -1 for the upper, and 0 for none.
int triangle_of(const View& A) { return A.is(View::lower) - A.is(View::upper); }

// A run repeats a few texts many times, so the page holds each once and refers to it by its index.
struct Texts {
  std::vector<std::string> plain, formulas;
};

// A formula as pieces, of which every second one is a subscript.
void add_pieces(std::vector<std::string>& pieces, const std::string& formula) {
  for (const Token& token : tokens_of(formula)) {
    pieces.back() += token.bracket ? token.text + token.bracket : token.stem();
    add_pieces(pieces, token.inside);
    if (token.bracket) pieces.back() += token.stem().back();
    if (!token.subscript.empty()) pieces.insert(pieces.end(), {token.subscript, ""});
    pieces.back() += token.power;
  }
}

// The iterations that the page shows.
std::set<std::size_t> iterations_shown(const Recording& recording) {
  const auto lines = [](const std::vector<Step>& steps) { return std::ranges::count(steps, 0, &Step::inner_loop); };
  std::size_t calls = lines(recording.before) + lines(recording.after);
  for (const Iteration& iteration : recording.iterations) calls += lines(iteration.steps);
  const std::size_t all = recording.iterations.size(), fitting = all * max_calls / std::max<std::size_t>(calls, 1);
  const std::size_t count = std::min(all, std::clamp<std::size_t>(fitting, 3, max_iterations));
  std::set<std::size_t> shown;
  for (std::size_t k = 0; k < count; ++k) shown.insert(count > 1 ? k * (all - 1) / (count - 1) : 0);
  return shown;
}

// One plan's run, as the page's script reads it.
class RunSteps {
 public:
  // `kept` is the invariant that the loop is known to keep, or null.
  RunSteps(const Recording& recording, const States& states, const Invariant* kept, Texts& texts)
      : recording_(recording), states_(states), kept_(kept), texts_(texts) {
    for (const Step& step : recording.before) count(step);
    for (const Iteration& iteration : recording.iterations) {
      firsts_.push_back(calls_);
      flops_.push_back(0);
      for (const Step& step : iteration.steps) flops_.back() += count(step);
    }
    for (const Step& step : recording.after) count(step);
  }

  // The index of a formula, in this loop's letters.
  std::size_t formula(const std::string& text) const { return add_once(texts_.formulas, lettering_(text)); }

  Json totals() const {
    Json kinds = Json::array();
    if (recording_.writes_directly) return kinds;
    for (const auto& [name, total] : totals_) {
      kinds.push_back({{"name", name}, {"calls", total.calls}, {"flops", total.flops}, {"seconds", total.seconds}});
    }
    return kinds;
  }

  Json iterations() const {
    Json list = Json::array();
    const Partitioning uncut{recording_.whole};
    if (has_room_for_numbers(recording_.whole)) list.push_back(scene("At the start", {uncut}));
    if (!recording_.before.empty()) list.push_back(scene("Before the loop", {uncut, {}, recording_.before}));
    std::size_t previous = no_iteration;
    for (const std::size_t index : iterations_shown(recording_)) {
      const Iteration& iteration = recording_.iterations[index];
      const std::string title = fmt::format("Iteration {} of {}", index + 1, recording_.iterations.size());
      list.push_back(scene(iteration.axes.empty() ? "No loop" : title,
                           {iteration.blocks, iteration.axes, iteration.steps, firsts_[index], index, previous}));
      list.back()["flops"] = flops_[index];
      previous = index;
    }
    if (!recording_.after.empty())
      list.push_back(scene("After the loop", {uncut, {}, recording_.after, calls_ - recording_.after.size()}));
    return list;
  }

 private:
  static constexpr std::size_t no_iteration = -1;

  // An iteration, or the calls on one side of the loop.
  struct Scene {
    const Partitioning& blocks;
    std::span<const Axis> axes{};
    std::span<const Step> steps{};
    std::size_t first_call = 0;
    std::size_t iteration = no_iteration, previous = no_iteration;  // the latter is the one shown before it
  };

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
    Total& total = totals_[call.operation->name];
    ++total.calls;
    total.seconds += step.seconds;
    total.flops += step.flops;
    return step.flops;
  }

  // The call from which on the page marks a block as wrong, if it does. A block that the scene is going to make wrong
  // is marked once the scene has finished with it.
  std::optional<Dim> wrong_from(const Cell& cell, const Scene& scene, std::optional<Dim> last_write) const {
    const View A = scene.blocks.block(cell);
    if (!states_.is_wrong_after(scene.iteration, A))
      return last_write && states_.ends_wrong(cell, scene.blocks) ? last_write : std::nullopt;
    if (states_.is_wrong_after(scene.previous, A)) return -1;
    const auto last =
        std::find_if(scene.steps.rbegin(), scene.steps.rend(), [&](const Step& step) { return writes(step.call, A); });
    return (last != scene.steps.rend() ? scene.steps.rend() - last : std::ssize(scene.steps)) - 1;
  }

  // [operand, i, j, name, first write, last write, wrong from], where calls count from the scene's first, and null is
  // never. A block that the operation leaves out has no name, unless the loop has spoilt it.
  Json block(const Cell& cell, const Scene& scene) const {
    const auto hits = [A = scene.blocks.block(cell)](const auto& write) { return overlap(write.second, A); };
    std::optional<Dim> first, last;
    if (const auto found = std::ranges::find_if(writes_, hits); found != writes_.end()) {
      first = static_cast<Dim>(found->first - scene.first_call);
      last = static_cast<Dim>(std::find_if(writes_.rbegin(), writes_.rend(), hits)->first - scene.first_call);
    }
    const std::optional<Dim> wrong = wrong_from(cell, scene, last);
    Json entry{cell.operand, cell.i, cell.j};
    if (is_left_out(cell, scene.blocks) && !wrong) return entry;
    entry.push_back(formula(name_of(cell, scene.blocks)));
    for (const std::optional<Dim>& call : {first, last, wrong}) entry.push_back(call ? Json(*call) : Json());
    while (entry.back().is_null()) entry.erase(entry.size() - 1);
    return entry;
  }

  // What a loop has computed without a call is known only from its invariant.
  std::string statement(const Line& line, const Partitioning& blocks) const {
    const Call& call = line.steps[0].call;
    const auto cell = line.steps.size() == 1 && is_direct_write(call) ? blocks.cell_of(output_of(call)) : std::nullopt;
    if (!cell) return line.text;
    const bool is_known = kept_ && kept_->iterate && blocks.cuts.size() == kept_->axes.size();
    return name_of(*cell, blocks) + (is_known ? " = " + kept_->iterate->after.in_full(*cell) : " has changed");
  }

  // [index, statement, place, source line, areas, idle, numbers after it], where an area is [operand, written, row,
  // col, m, n, triangle].
  Json call(const Line& line, const Scene& scene) const {
    const std::span<const Step> steps = line.steps;
    const Partitioning& blocks = scene.blocks;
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
    const std::size_t index = &steps.back() - scene.steps.data();
    // The place of a direct write is only that of the call before it.
    const bool has_line = !is_direct_write(steps[0].call);
    Json entry{index,
               formula(statement(line, blocks)),
               add_once(texts_.plain, has_line ? place : ""),
               add_once(texts_.plain, has_line ? source_line(site) : ""),
               areas,
               int{steps.size() == 1 && is_idle(steps[0].call)}};
    if (const Json numbers = states_.numbers_after(scene.first_call + index + 1); !numbers.is_null())
      entry.push_back(numbers);
    return entry;
  }

  Json scene(const std::string& title, const Scene& shown) const {
    const Partitioning& blocks = shown.blocks;
    Json scene{{"title", title}, {"edges", Json::array()}, {"blocks", Json::array()}, {"calls", Json::array()}};
    if (const Json numbers = states_.numbers_after(shown.first_call); !numbers.is_null()) scene["numbers"] = numbers;
    for (std::size_t k = 0; k < operands_of(blocks.whole).size(); ++k) {
      const auto [down, across] = directions_of(blocks.whole.operation->parameters[k], shown.axes);
      const auto boundary = [](Way way) { return !way ? 0 : way == forward ? 1 : 2; };
      scene["edges"].push_back({blocks.row_edges(k), blocks.col_edges(k), boundary(down), boundary(across)});
    }
    for (const Cell& cell : blocks.cells()) {
      if (!blocks.block(cell).empty()) scene["blocks"].push_back(block(cell, shown));
    }
    for (const Line& line : lines_of(shown.steps, blocks)) {
      if (scene["calls"].size() == max_calls / 3) break;
      scene["calls"].push_back(call(line, shown));
    }
    return scene;
  }

  const Recording& recording_;
  const States& states_;
  const Invariant* kept_;
  Texts& texts_;
  Lettering lettering_ = lettering_of(recording_, *typical_iteration(recording_));
  std::size_t calls_ = 0;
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

// Whether a loop's time is that of its calls. Each run of a MATLAB loop also has to go through GNU Octave.
bool has_times(const Verdict& verdict) { return !verdict.writes_directly && !verdict.file.ends_with(".m"); }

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

Json traced(const Call& call, const Verdict& verdict, const std::optional<Blocks>& blocks, const TraceOptions& options,
            Texts& texts) {
  // Times are the best of three runs. The last is the one that is looked at, and the first tells it where to look.
  std::vector<Recording> timed;
  while (has_times(verdict) && timed.size() < 2) timed.push_back(run_plan(Sample(call).call()));
  const States states(call, verdict, timed.empty() ? std::set<std::size_t>() : iterations_shown(timed[0]));
  Recording recording = states.recording();
  for (const Recording& repeat : timed) keep_best_times(recording, repeat);
  const RunSteps steps(recording, states, verdict.ok ? invariant_in(verdict, *call.operation) : nullptr, texts);
  Json run{{"plan", call.plan.text()},
           {"invariant", or_null(verdict.invariant)},
           {"failure", or_null(verdict.ok ? "" : verdict.message)},
           {"fault", or_null(verdict.kind)},
           {"residual", call.operation->residual(call, recording.whole)},
           {"kinds", steps.totals()},
           {"sampled", iterations_shown(recording).size() < recording.iterations.size()},
           {"formula", steps.formula(verdict.invariant)},
           {"iterations", steps.iterations()}};
  // The sim back end would take minutes for a larger problem.
  constexpr Dim max_counted = 1024;
  const bool counts = has_times(verdict) && std::ranges::all_of(operands_of(call), [](const View& A) {
                        return std::max(A.length(), A.width()) <= max_counted;
                      });
  if (const Json counters = counts ? counters_on_sim(call, blocks) : Json(); !counters.is_null())
    run["counters"] = counters;
  if (blocks) run["blocks"] = traced_tasks(call, *blocks, options);
  return run;
}

void validate(const Operation& operation, const Size& n, const TraceOptions& options) {
  if (n.smallest() < 1) reject("--n must be at least 1");
  if (options.block < 0) reject("--block must be at least 1");
  for (const Dim count : options.workers) {
    if (count < 1 || count > max_workers) reject("--workers must lie between 1 and {}, and is {}", max_workers, count);
  }
  if (std::ranges::any_of(options.tilings, [](const Blocks& blocks) { return blocks.tile < 1; })) {
    reject("a trace by blocks needs a tile size");
  }
  // As in a comparison, memory holds the operands before and after a run, and a second run's or the residual's work.
  const Device cpu("cpu");
  compare::require_memory(cpu, compare::bytes_needed({&operation, options.type}, n, cpu), n, "a trace");
}

// The other operands get small whole numbers, which a class can follow by hand.
void fill_around(const GivenProblem& matrix, const Call& call) {
  if (matrix.fill) matrix.fill(general(call.operands[0]));
  if (!has_room_for_numbers(call)) return;
  for (std::size_t k = 1; k < operands_of(call).size(); ++k) {
    const View& A = call.operands[k];
    if (call.operation->parameters[k].structure != Structure::general) continue;
    for (Dim at = 0; at < A.length() * A.width(); ++at) {
      const View element = A.block(at % A.length(), at / A.length(), 1, 1);
      set(std::round(4 * value_of(element).real()), element);
    }
  }
}

// A solve reports no zero on its diagonal, so its result has to show it.
void require_finite_result(const Call& call, const std::string& matrix) {
  const Sample copy(call);
  submit(copy.call());
  if (!std::isfinite(max_abs(general(output_of(copy.call())))))
    reject("{}: the result of {} is not finite, so the matrix may be singular", matrix, call.operation->name);
}

// The summary, with the equation that the traced call has in place of the general one.
std::string title_of(const Call& call) {
  const std::string& summary = call.operation->summary;
  const Lettering lettering({call}, false);
  const std::size_t comma = summary.rfind(", ", summary.find(" := "));
  if (summary.find(" := ") != std::string::npos && comma != std::string::npos && !call.operation->notation.empty())
    return summary.substr(0, comma + 2) + lettering(Notation({call}).statement(call));
  return is_complex(call.operands[0].type()) ? summary : in_real_terms(summary);
}

// About six iterations, but a block of one would hide that a loop is blocked.
Dim usual_block(const Size& n) { return std::max<Dim>((n.smallest() + 5) / 6, n.smallest() > 3 ? 2 : 1); }

}  // namespace

Trace trace(const Selection& selection, const TraceOptions& options) {
  const Operation& operation = *selection.operation;
  const std::vector<Plan> plans = plans_for(selection, options.plans);
  const DefaultDevice on_cpu;
  std::vector<Verdict> verdicts;
  for (const Plan& plan : plans) {
    const Verdict& verdict = verdicts.emplace_back(verdict_on(selection, plan, options.type));
    if (!options.tilings.empty() && verdict.file.ends_with(".m"))
      reject("{} makes no calls that could become tasks, so it cannot be traced with --tile", verdict.file);
  }
  const Dim usual = std::ranges::all_of(verdicts, has_times) || !options.tilings.empty() ? 480 : 12;
  const Size n = options.matrix ? Size(options.matrix->sizes) : options.n.value_or(usual);
  validate(operation, n, options);
  const Sample sample(operation, options.type, options.matrix ? options.matrix->sizes : n.of(operation));
  for (const Loop& loop : selection.loops) clear_made_outputs(loop, sample.call());
  if (options.matrix) fill_around(*options.matrix, sample.call());
  Call whole = sample.call();
  whole.alpha = 1;
  const std::string matrix = options.matrix ? options.matrix->name : "";
  if (options.matrix) require_finite_result(whole, matrix);
  const std::string warning =
      options.matrix && !has_room_for_numbers(whole)
          ? fmt::format("{} has more than {} rows or columns, so the page does not show its numbers", matrix,
                        max_order_in_numbers)
          : "";
  Json data{{"operation", operation.name},
            {"summary", title_of(whole)},
            {"type", name_of(options.type)},
            {"n", n.text()},
            {"matrix", warning.empty() ? matrix : warning}};
  for (std::size_t k = 0; k < operation.parameters.size(); ++k) {
    const View& A = whole.operands[k];
    data["operands"].push_back(
        {{"input", !is_written(whole, k)}, {"triangle", triangle_of(A)}, {"unit", is_unit_triangle(operation, k)}});
  }

  // Each plan runs on each size of tiles. All are found to be small enough before the first starts.
  std::vector<std::optional<Blocks>> tilings(options.tilings.begin(), options.tilings.end());
  if (tilings.empty()) tilings.emplace_back();
  std::vector<std::pair<Call, std::optional<Blocks>>> runs;
  for (const Plan& plan : plans) {
    for (const std::optional<Blocks>& blocks : tilings) {
      Call& call = runs.emplace_back(whole, blocks).first;
      call.plan = with_block(plan, options.block > 0 ? options.block : blocks ? blocks->tile : usual_block(n));
      if (blocks) require_drawable(call, *blocks);
    }
  }
  Texts texts;
  for (std::size_t k = 0; const auto& [call, blocks] : runs)
    data["plans"].push_back(traced(call, verdicts[k++ / tilings.size()], blocks, options, texts));
  data["texts"] = texts.plain;
  for (const std::string& formula : texts.formulas) {
    std::vector<std::string> pieces{""};
    add_pieces(pieces, formula);
    data["formulas"].push_back(pieces);
  }
  data["workers"] = options.workers.empty() ? 8 : options.workers.back();
  return {std::move(data), warning};
}

Json as_json(const Trace& trace) {
  Json plans = trace.data["plans"];
  for (Json& plan : plans) {
    plan.erase("formula");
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
