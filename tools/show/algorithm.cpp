#include "tools/show/algorithm.hpp"

#include "tools/check/trial.hpp"

#include <fmt/format.h>

#include <set>

namespace flag::tools::loops {
namespace {

const Loop* loop_in(const Selection& selection, const Plan& plan) {
  const auto found = std::ranges::find(selection.loops, plan.variant(),
                                       [](const Loop& loop) -> std::string_view { return loop.variant.name; });
  return found != selection.loops.end() ? &*found : nullptr;
}

// The halves that a PME's calls work on.
Partitioning halves_in(const Recording& recording) {
  Partitioning halves{recording.whole};
  std::map<char, std::set<Dim>> edges;
  for (const Step& step : recording.before) {
    for (const View& A : operands_of(step.call)) {
      const auto operand = halves.operand_of(A);
      if (!operand) continue;
      const Parameter& parameter = recording.whole.operation->parameters[*operand];
      const Rectangle box = footprint_of(A);
      edges[parameter.rows].insert({0, box.row, box.row + box.m, recording.whole.operands[*operand].length()});
      edges[parameter.cols].insert({0, box.col, box.col + box.n, recording.whole.operands[*operand].width()});
    }
  }
  for (const auto& [dimension, found] : edges) {
    if (found.size() == 3) halves.cuts[dimension].assign(found.begin(), found.end());
  }
  return halves;
}

Figure figure(const Partitioning& blocks, std::size_t operand, std::size_t row_line, std::size_t col_line) {
  Figure result{.names = {}};
  for (const Cell& cell : blocks.cells()) {
    if (cell.operand != operand) continue;
    if (cell.j == 0) result.names.emplace_back();
    result.names.back().push_back(name_of(cell, blocks));
  }
  result.row_line = result.names.size() > 1 ? row_line : 0;
  result.col_line = result.names[0].size() > 1 ? col_line : 0;
  return result;
}

std::string sized(const std::string& name, Way down, Way across, const std::string& size) {
  if (down && across) return fmt::format("{0} is {1} × {1}", name, size);
  return fmt::format("{} has {} {}{}", name, size, down ? "row" : "column", size == "1" ? "" : "s");
}

void add_partitioning(Algorithm& algorithm, const Iteration& iteration, bool blocked) {
  const Partitioning& thirds = iteration.blocks;
  const Operation& operation = *thirds.whole.operation;
  const Partitioning halves = iteration.axes.empty() ? thirds : thirds.boundary(iteration.axes, false);
  std::map<char, std::string> guards;
  for (std::size_t k = 0; k < operation.parameters.size(); ++k) {
    CutOperand cut{.letter = {letter_of(operation, k)}, .halves = figure(halves, k, 1, 1)};
    if (cut.halves.row_line + cut.halves.col_line == 0) continue;
    if (const auto [down, across] = directions_of(operation.parameters[k], iteration.axes); down || across) {
      const std::size_t i = down == backward;
      const std::size_t j = across == backward;
      const std::string& done = cut.halves.names[i][j];
      cut.repartitioned = figure(thirds, k, 1 + i, 1 + j);
      cut.continued = figure(thirds, k, 2 - i, 2 - j);
      cut.starts = sized(done, down, across, "0");
      cut.middle = sized(cut.continued.names[down ? 1 : 0][across ? 1 : 0], down, across, blocked ? "b" : "1");
      if (down) guards.emplace(operation.parameters[k].rows, fmt::format("m({}) < m({})", done, cut.letter));
      if (across) guards.emplace(operation.parameters[k].cols, fmt::format("n({}) < n({})", done, cut.letter));
    }
    algorithm.operands.push_back(cut);
  }
  // A factorization of a rectangle ends with its shorter side, and other loops with their longer one.
  const char* link = diagonal_axis(iteration) ? " ∧ " : " ∨ ";
  for (const auto& entry : guards) algorithm.guard += (algorithm.guard.empty() ? "" : link) + entry.second;
}

// A loop may sweep a workspace in place of a secondary output. `renamed` then gets it as that parameter, named W.
Iteration with_workspace_named(Iteration iteration, Operation& renamed) {
  Call& whole = iteration.blocks.whole;
  const auto is_used = [&](const auto& wanted) {
    return std::ranges::any_of(iteration.steps,
                               [&](const Step& step) { return std::ranges::any_of(operands_of(step.call), wanted); });
  };
  std::size_t k = 0;
  const auto is_operand = [&](const View& A) { return same_storage(A, whole.operands[k]); };
  while (k < operands_of(whole).size() && (!whole.operation->parameters[k].shape || is_used(is_operand))) ++k;
  if (iteration.blocks.workspaces.size() != 1 || k == operands_of(whole).size()) return iteration;
  const Exposure exposed = iteration.blocks.workspaces[0];
  const View& W = exposed.whole;
  // The listing would call any other workspace W too.
  const auto is_another = [&](const View& A) { return !iteration.blocks.operand_of(A) && !same_storage(A, W); };
  if (W.is(View::transposed | View::reversed) || rectangle_of(W) != Rectangle{0, 0, W.length(), W.width()} ||
      is_used(is_another))
    return iteration;

  const auto [down, across] = directions_of(exposed.taken_from);
  const auto cut = [&](char dimension, Way way, const Edges& edges) {
    if (!way) return;
    iteration.blocks.cuts[dimension] = edges;
    iteration.axes.push_back({dimension, *way});
  };
  cut('v', down, row_edges_of(exposed));
  cut('w', across, col_edges_of(exposed));
  renamed = *whole.operation;
  renamed.parameters[k] = {
      .name = 'W', .access = Access::write, .rows = 'v', .cols = 'w', .shape = renamed.parameters[k].shape};
  if (!renamed.operand_names.empty()) renamed.operand_names[k] = 'W';
  whole.operation = &renamed;
  whole.operands[k] = W;
  return iteration;
}

std::vector<std::string> texts_of(std::span<const Step> steps, const Partitioning& blocks) {
  std::vector<std::string> texts;
  for (const Line& line : lines_of(steps, blocks)) texts.push_back(line.text);
  return texts;
}

// Calls after the loop that work on parts of the operands get the names of the quadrants that it has left.
Partitioning after_loop(const Recording& recording) {
  const Partitioning uncut{recording.whole};
  const Iteration& last = recording.iterations.back();
  const auto takes_part = [&](const Step& step) {
    return std::ranges::any_of(operands_of(step.call),
                               [&](const View& A) { return uncut.operand_of(A) && !uncut.cell_of(A); });
  };
  return !last.axes.empty() && std::ranges::any_of(recording.after, takes_part) ? last.blocks.boundary(last.axes, true)
                                                                                : uncut;
}

// A variant may have further loops before or after the one that is shown. Each side's are summed up as an inner loop.
std::vector<std::string> other_loops(std::span<const Iteration> side, const Iteration& shown) {
  std::vector<Step> steps;
  for (const Iteration& other : side) {
    if (place_of(other.site) == place_of(shown.site)) continue;
    for (const Step& step : other.steps) steps.emplace_back(step).inner_loop = 1;
  }
  return texts_of(steps, {shown.blocks.whole});
}

Algorithm algorithm_of(const Selection& selection, const Plan& plan, Type type) {
  const Operation& operation = *selection.operation;
  const Loop* loop = loop_in(selection, plan);
  const std::string name(plan.variant());
  const bool blocked = !name.starts_with("unb_");
  // Both outer blocks of the middle iteration are several blocks long, and no two dimensions are alike.
  const Problem wanted{type, {26, 28, 30, 32, 34, 36}, 5};
  const Sample sample(operation, type, suited(operation, wanted).value_or(wanted).sizes);
  Call call = sample.call();
  call.plan = blocked ? name + ":5" : name;
  if (loop && !loop->takes_alpha) call.alpha = 1;
  const Recording recording = run_plan(call);
  Operation renamed;
  const Iteration iteration = with_workspace_named(*typical_iteration(recording), renamed);

  const Partitioning uncut{call};
  const Cell output{operation.output(), 0, 0};
  const Contents result(uncut, {&call, 1}, {&call, 1});
  const char letter = letter_of(operation, output.operand);
  Algorithm algorithm;
  algorithm.name = (loop ? loop->name : name) + (plan.names_block() ? fmt::format(", b = {}", plan.block()) : "");
  algorithm.file = loop ? loop->file : "";
  algorithm.heading = Notation(uncut).statement(call);
  algorithm.precondition = fmt::format("{} = {}", letter, hatted(letter));
  algorithm.postcondition =
      result.equations().front() + (operation.result.empty() ? "" : " = " + result.in_full(output));
  add_partitioning(algorithm, iteration, blocked);
  algorithm.prologue = texts_of(recording.before, uncut);
  algorithm.updates = texts_of(iteration.steps, iteration.blocks);
  const Iteration* shown = typical_iteration(recording);
  const std::span<const Iteration> all = recording.iterations;
  std::ranges::move(other_loops({all.data(), shown}, *shown), std::back_inserter(algorithm.prologue));
  algorithm.epilogue = other_loops(all.subspan(shown - all.data()), *shown);
  std::ranges::move(texts_of(recording.after, after_loop(recording)), std::back_inserter(algorithm.epilogue));

  const Verdict verdict = verdict_on(selection, plan, type);
  algorithm.invariant = verdict.invariant;
  if (!verdict.name.empty() && verdict.invariant.empty()) {
    if (!derivation_of(operation).invariants.empty()) {
      algorithm.remark = "Its result is right, but it keeps no known invariant.";
    } else if (const auto own = std::ranges::find(operation.variants, name, &Variant::name); !own->invariant.empty()) {
      algorithm.invariant = own->invariant;
      algorithm.remark = "The variant states this invariant only as text, so it is not checked.";
    }
  }
  if (!verdict.ok) algorithm.remark = "This loop is wrong; flag check says where.";
  for (const Invariant& invariant : derivation_of(operation).invariants) {
    if (invariant.name != verdict.invariant_name || !invariant.iterate) continue;
    algorithm.before = invariant.iterate->before.equations();
    algorithm.after = invariant.iterate->after.equations();
  }
  return algorithm;
}

}  // namespace

std::vector<Plan> plans_for(const Selection& selection, const std::vector<std::string>& requested) {
  const Site nowhere{nullptr, 0, "--plan"};
  if (selection.operation->pmes.empty() && selection.operation->variants.empty()) {
    reject("{} has neither a variant nor a PME, and so no loop to follow", selection.operation->name);
  }
  std::vector<Plan> plans;
  for (const std::string& text : requested) {
    const Plan& plan = plans.emplace_back(text, nowhere);
    check_plan(*selection.operation, plan, nowhere);
    if (plan.is_default() || plan.variant() == "leaf") {
      reject("the plan '{}' is one routine of a back end, with no steps; name a variant, or recursive", text);
    }
  }
  if (!plans.empty()) return plans;
  for (const Loop& loop : selection.loops) plans.emplace_back(loop.variant.name);
  if (!plans.empty()) return plans;
  // With no PME, an unblocked variant may be an algorithm of its own.
  for (const Variant& variant : selection.operation->variants) {
    if (variant.body.takes_block() || selection.operation->pmes.empty()) plans.emplace_back(variant.name);
  }
  return plans.empty() ? std::vector<Plan>{"recursive"} : plans;
}

Verdict verdict_on(const Selection& selection, const Plan& plan, Type type) {
  const auto& variants = selection.operation->variants;
  const auto variant = std::ranges::find(variants, plan.variant(), &Variant::name);
  if (variant == variants.end()) return {.ok = true};
  const Loop* loop = loop_in(selection, plan);
  return check(loop ? *loop : Loop{selection.operation, *variant}, {.type = type, .find_fix = false});
}

Recording run_plan(const Call& call) {
  Recording recording = time_calls(call);
  if (recording.fault) {
    const std::string message = fmt::format("{} stops early: {}", call.plan.text(), recording.fault->message);
    // A run that is too long is the fault of the request, and not of the loop.
    if (recording.fault->kind == Fault::Kind::too_long) throw std::invalid_argument(message);
    throw Failure(message);
  }
  if (recording.iterations.empty()) {
    recording.iterations.push_back({halves_in(recording), {}, call.site, std::exchange(recording.before, {})});
  }
  return recording;
}

std::vector<Algorithm> show(const Selection& selection, const std::vector<std::string>& plans, Type type) {
  const DefaultDevice on_cpu;
  std::vector<Algorithm> algorithms;
  for (const Plan& plan : plans_for(selection, plans)) {
    for (Plan level = plan; !level.is_default() && level.variant() != "leaf"; level = level.inner()) {
      algorithms.push_back(algorithm_of(selection, level, type));
    }
  }
  return algorithms;
}

}  // namespace flag::tools::loops
