#include "tools/trace/trace.hpp"

#include <flamegpu/api/counters.hpp>

#include <fmt/format.h>

#include "tools/check/trial.hpp"
#include "tools/compare/problem.hpp"
#include "tools/load/child.hpp"
#include "tools/load/source_text.hpp"
#include "tools/pages/pages.hpp"
#include "tools/trace/steps.hpp"

namespace flag::tools::loops {
namespace {

constexpr Dim max_workers = 4096;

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
bool has_times(const Verdict& verdict) { return !verdict.writes_directly && !is_matlab(verdict.file); }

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
  Json run{{"plan", call.plan.text()},
           {"invariant", or_null(verdict.invariant)},
           {"failure", or_null(verdict.ok ? "" : verdict.message)},
           {"fault", or_null(verdict.kind)},
           {"residual", call.operation->residual(call, recording.whole)}};
  run.update(steps_of(recording, states, verdict, texts));
  // The sim back end would take minutes for a larger problem.
  constexpr Dim max_counted = 1024;
  const bool counts = has_times(verdict) && largest_size(call) <= max_counted;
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
    if (!options.tilings.empty() && is_matlab(verdict.file))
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
  for (const std::string& formula : texts.formulas) data["formulas"].push_back(pieces_of(formula));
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
