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

std::string sized(const std::string& name, Way down, Way across, const std::string& size) {
  if (down && across) return fmt::format("{0} is {1} × {1}", name, size);
  return fmt::format("{} has {} {}{}", name, size, down ? "row" : "column", size == "1" ? "" : "s");
}

void add_partitioning(Algorithm& algorithm, const Iteration& iteration, const Lettering& lettering, bool blocked) {
  const Partitioning& thirds = iteration.blocks;
  const Operation& operation = *thirds.whole.operation;
  const Partitioning halves = iteration.axes.empty() ? thirds : thirds.boundary(iteration.axes, false);
  std::map<char, std::string> guards;
  for (std::size_t k = 0; k < operation.parameters.size(); ++k) {
    const auto figure = [&](const Partitioning& blocks, bool after) {
      return figure_of(
          blocks, k, [&](const Cell& cell) { return lettering(name_of(cell, blocks)); }, iteration.axes, after);
    };
    CutOperand cut{.letter = {letter_of(operation, k)}, .halves = figure(halves, false)};
    if (cut.halves.row_line + cut.halves.col_line == 0) continue;
    if (const auto [down, across] = directions_of(operation.parameters[k], iteration.axes); down || across) {
      const std::string& done = cut.halves.names[down == backward][across == backward];
      cut.repartitioned = figure(thirds, false);
      cut.continued = figure(thirds, true);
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
  algorithm.has_loop = !guards.empty();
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

// The calls of an operation's PME, on the operands of a call.
std::vector<std::string> pme_steps_for(Call call) {
  if (call.operation->pmes.empty()) return {};
  call.plan = "recursive:5";
  const Recording recording = run_plan(Sample(call).call());
  return texts_of(recording.iterations[0].steps, recording.iterations[0].blocks);
}

// What there is to say about the loop's check. A variant with no derivation may have an invariant in words.
void add_verdict(Algorithm& algorithm, const Verdict& verdict, const Operation& operation, const std::string& name) {
  algorithm.general_invariant = verdict.invariant;
  if (!verdict.name.empty() && verdict.invariant.empty()) {
    if (!derivation_of(operation).invariants.empty()) {
      algorithm.remark = "Its result is right, but it keeps no known invariant.";
    } else if (const auto own = std::ranges::find(operation.variants, name, &Variant::name); !own->invariant.empty()) {
      algorithm.general_invariant = own->invariant;
      algorithm.remark = "The variant states this invariant only as text, so it is not checked.";
    }
  }
  if (!verdict.ok) algorithm.remark = "This loop is wrong; flag check says where.";
}

// A statement such as "α11 := α11" is left out, as a course would.
std::vector<std::string> in_letters(const std::vector<std::string>& statements, const Lettering& lettering) {
  std::vector<std::string> kept;
  for (const std::string& statement : statements) {
    const std::string text = lettering(statement), target = text.substr(0, text.find(" := "));
    if (text != fmt::format("{0} := {0}", target)) kept.push_back(text);
  }
  return kept;
}

Algorithm algorithm_of(const Selection& selection, const Plan& plan, Type type) {
  const Operation& operation = *selection.operation;
  const Loop* loop = loop_in(selection, plan);
  const std::string name(plan.variant());
  const Verdict verdict = verdict_on(selection, plan, type);
  const Invariant* invariant = invariant_in(verdict, operation);
  // Both outer blocks of the middle iteration are several blocks long, and no two dimensions are alike.
  const Problem wanted{
      .type = type, .sizes = {26, 28, 30, 32, 34, 36}, .block = 5, .as_in_textbooks = loop && loop->by_value};
  const Sample original(operation, type, suited(operation, wanted).value_or(wanted).sizes);
  if (loop) clear_made_outputs(*loop, original.call());
  const Sample sample(original.call());
  Call call = sample.call();
  call.plan = name.starts_with("unb_") ? name : name + ":5";
  if (loop && !loop->takes_alpha) call.alpha = 1;
  const Recording recording = run_plan(call, {.finds_direct_writes = verdict.writes_directly});
  Operation renamed;
  const Iteration* shown = typical_iteration(recording);
  const Iteration iteration = with_workspace_named(*shown, renamed);
  const Lettering lettering = lettering_of(recording, iteration);

  const Partitioning uncut{call};
  Algorithm algorithm;
  algorithm.name = (loop ? loop->name : name) + (plan.names_block() ? fmt::format(", b = {}", plan.block()) : "");
  algorithm.file = loop ? loop->file : "";
  algorithm.heading = lettering(Notation(uncut).statement(call));
  add_partitioning(algorithm, iteration, lettering, !is_unblocked(recording));
  add_verdict(algorithm, verdict, operation, name);
  algorithm.invariant = lettering(algorithm.general_invariant);

  const std::span<const Iteration> all = recording.iterations;
  std::vector prologue = texts_of(recording.before, uncut);
  std::ranges::move(other_loops({all.data(), shown}, *shown), std::back_inserter(prologue));
  std::vector epilogue = other_loops(all.subspan(shown - all.data()), *shown);
  std::ranges::move(texts_of(recording.after, after_loop(recording)), std::back_inserter(epilogue));
  algorithm.general_updates = texts_of(iteration.steps, iteration.blocks);
  if (recording.writes_directly && verdict.ok && invariant && invariant->has_loop()) {
    algorithm.general_updates = invariant->update_texts();
    algorithm.remark = "The loop computes without calling FLAG, so these are the updates that its invariant gives.";
  } else if (recording.writes_directly) {
    algorithm.remark += algorithm.remark.empty() ? "" : " ";
    algorithm.remark += "Here, update() stands for what the loop computes without calling FLAG.";
  }
  algorithm.prologue = in_letters(prologue, lettering);
  algorithm.updates = in_letters(algorithm.general_updates, lettering);
  algorithm.epilogue = in_letters(epilogue, lettering);

  const Invariant in_words{.name = "", .text = algorithm.general_invariant, .axes = {}, .establish = {}};
  algorithm.proof = proof_of(call, invariant ? invariant : in_words.text.empty() ? nullptr : &in_words, lettering);
  if (algorithm.has_loop && algorithm.proof.pme.empty()) {
    Call fresh = original.call();
    fresh.alpha = call.alpha;
    algorithm.pme_steps = in_letters(pme_steps_for(fresh), lettering);
  }
  return algorithm;
}

// Removes what a student is to fill in, so that no form of the algorithm can give it away.
void keep_steps(Algorithm& algorithm, Dim count) {
  algorithm.steps = count;
  const auto clear = [count](int step, auto&... parts) {
    if (step > count) ((parts = {}), ...);
  };
  Proof& proof = algorithm.proof;
  clear(1, proof.precondition, proof.postcondition);
  clear(2, proof.pme, algorithm.pme_steps, proof.invariant, proof.note, algorithm.invariant,
        algorithm.general_invariant);
  if (count < 3) algorithm.guard = "…";
  clear(4, algorithm.operands, algorithm.prologue);
  for (CutOperand& cut : algorithm.operands) clear(5, cut.repartitioned, cut.continued, cut.middle);
  clear(6, proof.before);
  clear(7, proof.after);
  clear(8, algorithm.updates, algorithm.general_updates, algorithm.epilogue);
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

Recording run_plan(const Call& call, const Hooks& hooks) {
  Recording recording = time_calls(call, hooks);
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

const Invariant* invariant_in(const Verdict& verdict, const Operation& operation) {
  const std::vector<Invariant>& known = derivation_of(operation).invariants;
  const auto found = std::ranges::find(known, verdict.invariant_name, &Invariant::name);
  return found != known.end() ? &*found : nullptr;
}

std::vector<Algorithm> show(const Selection& selection, const ShowOptions& options) {
  if (options.steps < 0 || options.steps > worksheet_steps)
    reject("--steps must lie between 0 and {}, and is {}", worksheet_steps, options.steps);
  const DefaultDevice on_cpu;
  std::vector<Algorithm> algorithms;
  for (const Plan& plan : plans_for(selection, options.plans)) {
    for (Plan level = plan; !level.is_default() && level.variant() != "leaf"; level = level.inner()) {
      keep_steps(algorithms.emplace_back(algorithm_of(selection, level, options.type)), options.steps);
    }
  }
  return algorithms;
}

}  // namespace flag::tools::loops
