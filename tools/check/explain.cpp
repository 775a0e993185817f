// Putting a failed trial into words.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tools/check/trial.hpp"

namespace flag::tools::loops {
namespace {

// Whether a call can be written with the blocks' names alone.
bool is_on_whole_blocks(const Call& call, const Partitioning& blocks) {
  const auto is_whole = [&](const View& A) { return !blocks.operand_of(A) || blocks.cell_of(A); };
  return is_idle(call) ||
         (std::ranges::all_of(operands_of(call), is_whole) && !call.alpha.is_view() && !call.beta.is_view());
}

// "A21 := A21 diag(A11)⁻¹", if a loop scales each column or row of a block by that element of another's diagonal.
std::optional<std::string> as_diagonal_scaling(std::span<const Step> loop, const Partitioning& blocks,
                                               Notation& notation) {
  const Call& first = loop.front().call;
  const std::vector<Term> terms = terms_of(*first.operation);
  const bool scales = operands_of(first).size() == 1 && terms.size() == 1 && terms[0].coefficient == "α" &&
                      terms[0].factors.size() == 1 && terms[0].factors[0].power.empty();
  if (!scales || !first.alpha.is_view()) return {};
  const auto grown = [&](const View& corner, Dim m, Dim n) {
    FLAG_Obj whole = general(corner);
    std::tie(whole.m, whole.n) = std::pair(m, n);
    return View(whole);
  };
  const auto is_same = [](const View& A, const View& B) {
    return same_storage(A, B) && rectangle_of(A) == rectangle_of(B) &&
           !A.is(View::transposed | View::conjugated | View::reversed);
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
                       notation.name(D), terms[0].divides ? "⁻¹" : "");
  }
  return {};
}

// "A11, A21 := inner loop of scal, gemv"
std::string as_inner_loop(std::span<const Step> loop, const Partitioning& blocks, Notation& notation) {
  std::vector<std::string> targets, routines;
  for (const Step& step : loop) {
    add_once(routines, step.call.operation->name);
    for (const Cell& cell : blocks.cells()) {
      if (writes(step.call, blocks.block(cell))) add_once(targets, name_of(cell, blocks));
    }
  }
  if (targets.empty()) targets.push_back(notation.name(output_of(loop[0].call)));
  return fmt::format("{} := inner loop of {}", fmt::join(targets, ", "), fmt::join(routines, ", "));
}

// The steps from the first on that a loop has made with no sweep, such as one over an index: its statements come again
// and again. Empty if the first step is in no such loop.
std::span<const Step> repeated_steps(std::span<const Step> steps) {
  constexpr std::ptrdiff_t least_repeats = 4;
  const auto is_like = [](const Step& step) {
    return [&step](const Step& other) { return same_statement(step.call, other.call); };
  };
  if (is_direct_write(steps[0].call) || std::ranges::count_if(steps, is_like(steps[0])) < least_repeats) return {};
  std::vector<const Step*> statements;
  auto end = steps.begin() + 1;
  for (auto step = steps.begin(); step != end; ++step) {
    if (std::ranges::any_of(statements, [&](const Step* known) { return is_like(*known)(*step); })) continue;
    statements.push_back(&*step);
    end = std::max(end, std::find_if(steps.rbegin(), steps.rend(), is_like(*step)).base());
  }
  return {steps.begin(), end};
}

// A call whose outputs are all empty has changed nothing, and so is not to blame for a wrong value.
std::vector<Step> that_write(std::vector<Step> steps) {
  std::erase_if(steps, [](const Step& step) {
    for (std::size_t k = 0; k < operands_of(step.call).size(); ++k) {
      if (is_written(step.call, k) && !step.call.operands[k].empty()) return false;
    }
    return true;
  });
  return steps;
}

class Explanation {
 public:
  Explanation(const Trial& trial, const Invariant* invariant) : trial_(trial), invariant_(invariant) {}

  Verdict verdict() && {
    const std::optional<Fault>& fault = recording_.fault;
    const auto broken = invariant_ ? trial_.first_break(*invariant_) : std::nullopt;
    if (fault && fault->kind == Fault::Kind::unset_output) {
      unset(*fault);
    } else if (fault && (!broken || fault->kind == Fault::Kind::no_progress || !recording_.mismatch.empty())) {
      stopped(*fault);
    } else if (broken) {
      broke(*broken);
    } else {
      wrong_result();
    }
    if (!recording_.mismatch.empty()) row("Also", recording_.mismatch);
    if (invariant_) row("Invariant " + invariant_->name, invariant_->text);
    if (verdict_.kind == "misuse") note_chosen_shapes();
    return std::move(verdict_);
  }

 private:
  void heading(const char* kind, const std::string& what) {
    verdict_.kind = kind;
    verdict_.message =
        fmt::format("{}{}{} ({}).", verdict_.source, verdict_.source.empty() ? "" : ": ", what, trial_.problem());
  }

  void row(const std::string& label, const std::string& text) {
    verdict_.message += fmt::format("\n  {:<18}{}", label.empty() ? "" : label + ": ", text);
  }

  void code_rows(std::span<const Step> steps, const Partitioning& blocks, std::string label = "The code did") {
    for (const Line& line : lines_of(steps, blocks)) {
      row(std::exchange(label, ""), fmt::format("{}   ({})", line.text, place_of(line.steps[0].call.site)));
    }
  }

  void should_hold(const Cell& cell) {
    if (!invariant_ || !invariant_->iterate || is_left_out(cell, invariant_->thirds)) return;
    const Iterate& iterate = *invariant_->iterate;
    const std::string contents = iterate.after.of(cell), in_full = iterate.after.in_full(cell);
    row("It should hold", contents == in_full ? contents : contents + " = " + in_full);
    row("It held before", iterate.before.of(cell));
  }

  // An error spreads only to blocks that are finished later, so the wrong block that is finished first is to blame.
  Cell first_wrong_block(const Iteration& iteration) const {
    std::vector<Call> order = invariant_->updates_on(iteration.blocks);
    if (order.empty()) std::ranges::transform(iteration.steps, std::back_inserter(order), &Step::call);
    return std::ranges::min(trial_.wrong_blocks(*invariant_, iteration), {}, [&](const Cell& cell) {
      const auto writes_it = [&](const Call& call) { return writes(call, iteration.blocks.block(cell)); };
      return order.rend() - std::find_if(order.rbegin(), order.rend(), writes_it);
    });
  }

  void broke(std::size_t index) {
    const Iteration& iteration = recording_.iterations[index];
    const Cell cell = first_wrong_block(iteration);
    std::vector<Step> steps = that_write(iteration.steps);
    std::erase_if(steps, [&](const Step& step) { return !writes(step.call, iteration.blocks.block(cell)); });
    verdict_.iteration = index + 1;
    verdict_.block = name_of(cell, iteration.blocks);
    verdict_.source = place_of(steps.empty() ? iteration.site : steps.front().call.site);
    heading("invariant", fmt::format("{} is wrong after iteration {}", verdict_.block, verdict_.iteration));
    should_hold(cell);
    if (steps.empty()) row("The code did", "nothing to it: no call in this iteration writes " + verdict_.block);
    code_rows(steps, iteration.blocks);
    if (index == 0) code_rows(that_write(recording_.before), {recording_.whole}, "Before the loop");
  }

  // Where a shape rule leaves a size to the caller, the checker chooses 1, which the loop may not have expected.
  void note_chosen_shapes() {
    const auto example =
        std::ranges::find_if(operation_.variants, [](const Variant& each) { return each.scaffold.has_value(); });
    for (std::size_t k = 0; k < operation_.parameters.size(); ++k) {
      const auto& rule = operation_.parameters[k].shape;
      if (!rule) continue;
      const auto [rows, cols] = rule(recording_.whole);
      if ((rows == Parameter::Shape::any) == (cols == Parameter::Shape::any)) continue;
      verdict_.message +=
          fmt::format("\nA loop for {} gets a {} of one {}. For another shape it makes its own{}.", operation_.name,
                      letter_of(operation_, k), rows == Parameter::Shape::any ? "row" : "column",
                      example == operation_.variants.end()
                          ? ""
                          : fmt::format(", as flag new {} --variant {} shows", operation_.name, example->name));
    }
  }

  void unset(const Fault& fault) {
    if (fault.written) verdict_.block = Notation({recording_.whole}).name(*fault.written);
    if (!recording_.iterations.empty()) verdict_.source = place_of(recording_.iterations.front().site);
    heading("result", fault.message);
    row("It should",
        fmt::format("write all of {0}, and read none of it first. Start with set(0, {0})", verdict_.block));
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

  // Removes the call's file and line from a message, since the heading gives them.
  std::string without_place(std::string message) const {
    while (message.starts_with("./")) message.erase(0, 2);
    const std::string place = verdict_.source + ": ";
    return message.starts_with(place) ? message.substr(place.size()) : message;
  }

  void forbidden(const View& element, const Partitioning& blocks, const std::string& when) {
    const std::size_t operand = blocks.operand_of(element).value_or(0);
    const char letter = letter_of(operation_, operand);
    for (const Cell& cell : blocks.cells()) {
      if (verdict_.block.empty() && overlap(blocks.block(cell), element)) verdict_.block = name_of(cell, blocks);
    }
    const std::string what =
        !is_written(blocks.whole, operand)
            ? fmt::format("{}, which is an input,", letter)
            : fmt::format("the {} triangle of {}, which {} must leave alone,",
                          blocks.whole.operands[operand].is(View::lower) ? "upper" : "lower", letter, operation_.name);
    heading("write", fmt::format("a write to {} changes {} {}", verdict_.block, what, when));
  }

  void wrong_result() {
    const bool looped = !recording_.iterations.empty();
    const Partitioning blocks = looped ? recording_.iterations.back().blocks : Partitioning{recording_.whole};
    if (const auto wrong = trial_.wrong_in_result(blocks); !wrong.empty()) verdict_.block = name_of(wrong[0], blocks);
    verdict_.iteration = recording_.iterations.size();
    const std::vector<Step> outside = that_write(looped ? recording_.after : recording_.before);
    if (!outside.empty() || looped) {
      verdict_.source = place_of(outside.empty() ? recording_.iterations.back().site : outside.front().call.site);
    }
    heading("result", "the result is wrong" + (verdict_.block.empty() ? "" : " in " + verdict_.block));
    row("Scaled residual", trial_.refusal().empty()
                               ? fmt::format("{:.2g}, which must be under {}", trial_.residual(), residual_limit)
                               : "none, since it ends with an error: " + trial_.refusal());
    if (looped) {
      how_it_ended(recording_.iterations.back());
    } else if (!operation_.pmes.empty() || recording_.before.empty()) {
      row("The loop", "ran no iteration on the operands. Check its guard, and where it first partitions them");
    }
    code_rows(outside, {recording_.whole});
  }

  void how_it_ended(const Iteration& last) {
    // With no PME to go by, a loop may end with the shortest of its operands.
    const auto rest_of = [&](const Axis& axis) {
      const Edges& edges = last.blocks.cuts.at(axis.dimension);
      return axis.direction == forward ? edges[3] - edges[2] : edges[1];
    };
    if (operation_.pmes.empty() && !invariant_ && std::ranges::count(last.axes, 0, rest_of) > 0) return;
    const std::optional<Axis> diagonal = diagonal_axis(last);
    for (const Axis& axis : diagonal ? std::vector{*diagonal} : last.axes) {
      if (rest_of(axis) == 0) continue;
      const std::string rest =
          fmt::format("{} of {} = {}", rest_of(axis), axis.dimension, last.blocks.cuts.at(axis.dimension)[3]);
      row("The loop", recording_.stops_itself
                          ? fmt::format("ended early, in iteration {}, with {} left. Check the test of its Stop or "
                                        "break, and what the code does with the rest",
                                        verdict_.iteration, rest)
                          : fmt::format("stopped after iteration {}, with {} still to do. Check its guard",
                                        verdict_.iteration, rest));
      return;
    }
    const auto& known = derivation_of(operation_).invariants;
    if (invariant_) {
      row("The loop", "kept its invariant to the end");
    } else if (!known.empty() &&
               std::ranges::none_of(known, [&](const Invariant& each) { return trial_.moves_like(each); })) {
      row("The loop", fmt::format("moves {}, and no invariant of {} does", describe(last.axes), operation_.name));
    }
  }

  const Trial& trial_;
  const Invariant* invariant_;
  const Recording& recording_ = trial_.recording();
  const Operation& operation_ = *recording_.whole.operation;
  Verdict verdict_{.writes_directly = recording_.writes_directly};
};

}  // namespace

Verdict explain(const Trial& trial, const Invariant* invariant) { return Explanation(trial, invariant).verdict(); }

std::vector<Line> lines_of(std::span<const Step> steps, const Partitioning& blocks) {
  Notation notation(blocks);
  std::vector<Line> lines;
  while (!steps.empty()) {
    const int inner = steps[0].inner_loop;
    const std::span run(steps.begin(),
                        std::ranges::find_if(steps, [&](const Step& each) { return each.inner_loop != inner; }));
    steps = steps.subspan(run.size());
    const auto is_whole = [&](const Step& each) { return is_on_whole_blocks(each.call, blocks); };
    if (const auto scaling = inner > 0 ? as_diagonal_scaling(run, blocks, notation) : std::nullopt) {
      lines.push_back({*scaling, run});
    } else if (inner > 0 && !std::ranges::all_of(run, is_whole)) {
      lines.push_back({as_inner_loop(run, blocks, notation), run});
    } else {
      for (std::span<const Step> rest = run; !rest.empty();) {
        const Step& each = rest.front();
        const std::span loop = inner == 0 ? repeated_steps(rest) : std::span<const Step>();
        rest = rest.subspan(std::max<std::size_t>(loop.size(), 1));
        if (!loop.empty()) {
          lines.push_back({as_inner_loop(loop, blocks, notation), loop});
          continue;
        }
        // An inner loop's calls that have nothing to do join the line before them.
        if (inner > 0 && is_idle(each.call) && &each != run.data()) {
          lines.back().steps = {lines.back().steps.data(), &each + 1};
        } else {
          lines.push_back({notation.statement(each.call), {&each, 1}});
        }
      }
    }
  }
  return lines;
}

}  // namespace flag::tools::loops
