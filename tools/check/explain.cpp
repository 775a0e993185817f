#include "tools/check/explain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace flag::derive {
namespace {

bool writes(const Call& call, const View& block) {
  for (std::size_t k = 0; k < operands_of(call).size(); ++k) {
    const View& A = call.operands[k];
    if (call.operation->parameters[k].access != Access::read && same_storage(A, block) &&
        box_of(A).meets(box_of(block))) {
      return true;
    }
  }
  return false;
}

std::vector<Step> steps_writing(std::span<const Step> steps, const View& block) {
  std::vector<Step> found;
  std::ranges::copy_if(steps, std::back_inserter(found), [&](const Step& step) { return writes(step.call, block); });
  return found;
}

std::string place_of(const Site& site) { return derive::place_of(Statement(Call{.site = site})); }

// Whether a call can be written with the blocks' names alone.
bool is_on_whole_blocks(const Call& call, const Partitioning& blocks) {
  const auto is_whole = [&](const View& A) { return !blocks.operand_of(A) || blocks.cell_of(A); };
  if (is_idle(call)) return true;
  return std::ranges::all_of(operands_of(call), is_whole) && !call.alpha.is_view() && !call.beta.is_view();
}

// "A21 := A21 diag(A11)⁻¹", if a loop scales each column or row of a block by that element of another's diagonal.
std::optional<std::string> as_diagonal_scaling(std::span<const Step> loop, const Partitioning& blocks,
                                               Notation& notation) {
  const Call& first = loop.front().call;
  const bool divides = first.operation->name == "inv_scal";
  if ((!divides && first.operation->name != "scal") || !first.alpha.is_view()) return {};
  const auto grown = [&](const View& corner, Dim m, Dim n) {
    FLAG_Obj whole = general(corner);
    std::tie(whole.m, whole.n) = std::pair(m, n);
    return View(whole);
  };
  const auto is_same = [](const View& A, const View& B) {
    return same_storage(A, B) && box_of(A) == box_of(B) && !A.is(View::transposed | View::conjugated | View::reversed);
  };
  const Dim n = std::ssize(loop);
  const View D = grown(first.alpha.view(), n, n), &x = output_of(first);
  for (const bool columns : {true, false}) {
    const View B = columns ? grown(x, x.length(), n) : grown(x, n, x.width());
    const auto scales_its_part = [&](const Step& step) {
      const Dim k = &step - loop.data();
      const View part = columns ? B.block(0, k, B.length(), 1) : B.block(k, 0, 1, B.width());
      return step.call.operation == first.operation && step.call.alpha.is_view() &&
             is_same(step.call.alpha.view(), D.block(k, k, 1, 1)) && is_same(output_of(step.call), part);
    };
    if (!blocks.cell_of(D) || !std::ranges::all_of(loop, scales_its_part)) continue;
    return fmt::format(fmt::runtime(columns ? "{0} := {0} diag({1}){2}" : "{0} := diag({1}){2} {0}"), notation.name(B),
                       notation.name(D), divides ? "⁻¹" : "");
  }
  return {};
}

class Explanation {
 public:
  Explanation(const Trial& trial, const Invariant* invariant, std::string problem)
      : trial_(trial), recording_(trial.recording()), problem_(std::move(problem)) {
    verdict_.invariant = invariant;
  }

  Verdict verdict() && {
    const Invariant* invariant = verdict_.invariant;
    const std::optional<Fault>& fault = recording_.fault;
    const auto broken = invariant ? trial_.first_break(*invariant) : std::nullopt;
    if (fault && (!broken || fault->kind == Fault::Kind::no_progress || !recording_.discord.empty())) {
      stopped(*fault);
    } else if (broken) {
      broke(*invariant, *broken);
    } else {
      wrong_result();
    }
    if (!recording_.discord.empty()) row("Also", recording_.discord);
    if (invariant) row("Invariant " + invariant->name, invariant->text);
    return std::move(verdict_);
  }

 private:
  void heading(const char* kind, const std::string& what) {
    verdict_.kind = kind;
    verdict_.message =
        fmt::format("{}{}{} ({}).", verdict_.source, verdict_.source.empty() ? "" : ": ", what, problem_);
  }

  void row(const std::string& label, const std::string& text) {
    verdict_.message += fmt::format("\n  {:<18}{}", label.empty() ? "" : label + ": ", text);
  }

  void code_rows(std::span<const Step> steps, const Partitioning& blocks) {
    std::string label = "The code did";
    for (const Line& line : lines_of(steps, blocks)) {
      row(std::exchange(label, ""), fmt::format("{}   ({})", line.text, derive::place_of(line.statement)));
    }
  }

  void should_hold(const Cell& cell) {
    const Invariant* invariant = verdict_.invariant;
    if (!invariant || !invariant->iterate || is_left_out(cell, invariant->iterate->blocks)) return;
    const Iterate& iterate = *invariant->iterate;
    const std::string contents = iterate.after.of(cell);
    const std::string in_full = iterate.after.in_full(cell);
    row("It should hold", contents == in_full ? contents : contents + " = " + in_full);
    row("It held before", iterate.before.of(cell));
  }

  void broke(const Invariant& invariant, std::size_t index) {
    const Iteration& iteration = recording_.iterations[index];
    const Cell cell = wrong_blocks(trial_, invariant, iteration).at(0);
    const std::vector<Step> steps = steps_writing(iteration.steps, iteration.blocks.block(cell));
    verdict_.iteration = index + 1;
    verdict_.block = name_of(cell, iteration.blocks);
    verdict_.source = steps.empty() ? place_of(iteration.site) : place_of(steps.front().call.site);
    heading("invariant", fmt::format("{} is wrong after iteration {}", verdict_.block, verdict_.iteration));
    should_hold(cell);
    if (steps.empty()) row("The code did", "nothing to it: no call in this iteration writes " + verdict_.block);
    code_rows(steps, iteration.blocks);
    if (index > 0 || recording_.before.empty()) return;
    for (const Line& line : lines_of(recording_.before, {recording_.whole})) {
      row("Before the loop", fmt::format("{}   ({})", line.text, derive::place_of(line.statement)));
    }
  }

  void stopped(const Fault& fault) {
    const Partitioning blocks =
        fault.in_iteration ? recording_.iterations.back().blocks : Partitioning{recording_.whole};
    verdict_.iteration = fault.in_iteration ? recording_.iterations.size() : 0;
    const std::string when = fault.in_iteration ? fmt::format("in iteration {}", verdict_.iteration)
                             : recording_.iterations.empty()
                                 ? "before the first iteration"
                                 : fmt::format("after iteration {}", recording_.iterations.size());
    if (fault.call) {
      verdict_.source = place_of(fault.call->site);
      verdict_.block = Notation(blocks).name(output_of(*fault.call));
    } else if (const std::size_t end = fault.message.find(": ");
               end != std::string::npos && end > 0 &&
               std::isdigit(static_cast<unsigned char>(fault.message[end - 1]))) {
      verdict_.source = without_place(fault.message.substr(0, end));
    }
    if (fault.kind == Fault::Kind::no_progress) {
      verdict_.source = place_of(recording_.iterations.back().site);
      heading("progress", "the loop makes no progress " + when);
      row("The code did", "repartition at the same place again and again");
      row("It should", "end each iteration with a Cont_with call that moves the middle block to the finished part");
    } else if (fault.written) {
      forbidden(*fault.written, blocks, when);
    } else {
      heading(
          "misuse",
          (fault.call ? "the update of " + verdict_.block + " is rejected " : "the loop stops with an error ") + when);
      row("The error is", without_place(fault.message));
    }
    if (!fault.call) return;
    if (const auto cell = blocks.cell_of(output_of(*fault.call)); cell && fault.in_iteration) should_hold(*cell);
    code_rows(std::array{Step{*fault.call}}, blocks);
  }

  // The heading has the call's place already.
  std::string without_place(std::string message) const {
    while (message.starts_with("./")) message.erase(0, 2);
    const std::string place = verdict_.source + ": ";
    return message.starts_with(place) ? message.substr(place.size()) : message;
  }

  void forbidden(const View& element, const Partitioning& blocks, const std::string& when) {
    const std::size_t operand = blocks.operand_of(element).value_or(0);
    const Operation& operation = *blocks.whole.operation;
    const char letter = letter_of(operation, operand);
    for (const Cell& cell : blocks.cells()) {
      const bool holds_it = cell.operand == operand && box_of(blocks.block(cell)).meets(box_of(element));
      if (holds_it && verdict_.block.empty()) verdict_.block = name_of(cell, blocks);
    }
    const std::string what =
        operation.parameters[operand].access == Access::read
            ? fmt::format("{}, which is an input,", letter)
            : fmt::format("the {} triangle of {}, which {} must leave alone,",
                          blocks.whole.operands[operand].is(View::lower) ? "upper" : "lower", letter, operation.name);
    heading("write", fmt::format("a write to {} changes {} {}", verdict_.block, what, when));
  }

  void wrong_result() {
    const bool looped = !recording_.iterations.empty();
    const Partitioning blocks = looped ? recording_.iterations.back().blocks : Partitioning{recording_.whole};
    const Snapshot result = trial_.result();
    const Snapshot right = trial_.expected_result();
    for (const Cell& cell : blocks.cells()) {
      if (verdict_.block.empty() && result.differs(right, cell.operand, box_of(blocks.block(cell)))) {
        verdict_.block = name_of(cell, blocks);
      }
    }
    verdict_.iteration = recording_.iterations.size();
    const std::vector<Step>& outside = looped ? recording_.after : recording_.before;
    if (!outside.empty() || looped) {
      verdict_.source = place_of(outside.empty() ? recording_.iterations.back().site : outside.front().call.site);
    }
    heading("result", "the result is wrong" + (verdict_.block.empty() ? "" : " in " + verdict_.block));
    row("Scaled residual", fmt::format("{:.2g}, which must be under {}", trial_.residual(), residual_limit));
    if (looped) {
      how_it_ended(recording_.iterations.back());
    } else {
      row("The loop", "ran no iteration on the operands. Check its guard, and where it first partitions them");
    }
    code_rows(outside, {recording_.whole});
  }

  void how_it_ended(const Iteration& last) {
    const Operation& operation = *recording_.whole.operation;
    for (const auto& [dimension, direction] : last.axes) {
      // Of a rectangle's diagonal, only the companion has the length.
      if (operation.companion && dimensions_of(operation).find(dimension) != std::string::npos) continue;
      const Edges& edges = last.blocks.cuts.at(dimension);
      const Dim left_over = direction == forward ? edges[3] - edges[2] : edges[1];
      if (left_over == 0) continue;
      row("The loop", fmt::format("stopped after iteration {}, with {} of {} = {} still to do. Check its guard",
                                  verdict_.iteration, left_over, dimension, edges[3]));
      return;
    }
    const auto& known = derivation_of(*recording_.whole.operation).invariants;
    if (verdict_.invariant) {
      row("The loop", "kept its invariant to the end");
    } else if (!known.empty() &&
               std::ranges::none_of(known, [&](const Invariant& each) { return trial_.moves_like(each); })) {
      row("The loop",
          fmt::format("moves {}, and no invariant of {} does", describe(last.axes), recording_.whole.operation->name));
    }
  }

  const Trial& trial_;
  const Recording& recording_;
  std::string problem_;
  Verdict verdict_;
};

}  // namespace

std::vector<Cell> wrong_blocks(const Trial& trial, const Invariant& invariant, const Iteration& iteration) {
  const Snapshot right = trial.expected(invariant, iteration);
  std::vector<Cell> wrong = iteration.blocks.cells();
  std::erase_if(wrong, [&](const Cell& cell) {
    return !iteration.after || !iteration.after->differs(right, cell.operand, box_of(iteration.blocks.block(cell)));
  });
  // An error spreads only to blocks that are finished later.
  std::vector<Call> order;
  if (invariant.iterate && invariant.updates()) {
    for (const Call& update : *invariant.updates())
      order.push_back(iteration.blocks.place(update, invariant.iterate->blocks));
  } else {
    for (const Step& step : iteration.steps) order.push_back(step.call);
  }
  std::ranges::stable_sort(wrong, {}, [&](const Cell& cell) {
    const View block = iteration.blocks.block(cell);
    return order.rend() -
           std::find_if(order.rbegin(), order.rend(), [&](const Call& call) { return writes(call, block); });
  });
  return wrong;
}

Verdict explain(const Trial& trial, const Invariant* invariant, const std::string& problem) {
  return Explanation(trial, invariant, problem).verdict();
}

std::vector<Line> lines_of(std::span<const Step> steps, const Partitioning& blocks) {
  Notation notation(blocks);
  std::vector<Line> lines;
  for (auto step = steps.begin(); step != steps.end();) {
    if (step->inner_loop == 0) {
      lines.push_back({notation.statement(step->call), Statement(step->call)});
      ++step;
      continue;
    }
    const std::span loop(
        step, std::find_if(step, steps.end(), [&](const Step& each) { return each.inner_loop != step->inner_loop; }));
    if (const auto scaling = as_diagonal_scaling(loop, blocks, notation)) {
      lines.push_back({*scaling, Statement(step->call), loop.size()});
      step += std::ssize(loop);
      continue;
    }
    if (std::ranges::all_of(loop, [&](const Step& each) { return is_on_whole_blocks(each.call, blocks); })) {
      for (const Step& each : loop) {
        if (!is_idle(each.call) || &each == loop.data()) {
          lines.push_back({notation.statement(each.call), Statement(each.call)});
        } else {
          ++lines.back().steps;
        }
      }
      step += std::ssize(loop);
      continue;
    }
    std::vector<std::string> targets;
    std::vector<std::string> routines;
    const auto note = [](std::vector<std::string>& names, const std::string& name) {
      if (std::ranges::count(names, name) == 0) names.push_back(name);
    };
    for (const Step& each : loop) {
      note(routines, each.call.operation->name);
      for (const Cell& cell : blocks.cells()) {
        if (writes(each.call, blocks.block(cell))) note(targets, name_of(cell, blocks));
      }
    }
    if (targets.empty()) targets.push_back(notation.name(output_of(step->call)));
    lines.push_back({fmt::format("{} := inner loop of {}", fmt::join(targets, ", "), fmt::join(routines, ", ")),
                     Statement(step->call), loop.size()});
    step += std::ssize(loop);
  }
  return lines;
}

}  // namespace flag::derive
