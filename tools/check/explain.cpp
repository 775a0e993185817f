// Putting a failed trial into words.
#include <fmt/format.h>
#include <boost/algorithm/string/predicate.hpp>

#include "tools/check/states.hpp"

namespace flag::tools::loops {
namespace {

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
  Explanation(const Trial& trial, const Invariant* invariant, bool guesses)
      : trial_(trial), invariant_(invariant), guesses_(guesses) {}

  Verdict verdict() && {
    const std::optional<Fault>& fault = recording_.fault;
    const auto broken = invariant_ ? trial_.first_break(*invariant_) : std::nullopt;
    if (fault && fault->kind == Fault::Kind::unset_output) {
      unset(*fault);
    } else if (fault && (!broken || fault->kind == Fault::Kind::no_progress || !recording_.mismatch.empty())) {
      stopped(*fault);
    } else if (broken) {
      if (!starts_wrong()) broke(*broken);
    } else {
      wrong_result();
    }
    if (!recording_.mismatch.empty()) row("Also", recording_.mismatch);
    if (invariant_) row("Invariant " + invariant_->name, lettered_(invariant_->text));
    if (verdict_.kind == "misuse" && !trial_.loop().by_value) note_chosen_shapes();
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
      row(std::exchange(label, ""), fmt::format("{}   ({})", lettered_(line.text), place_of(line.steps[0].call.site)));
    }
  }

  void should_hold(const Cell& cell) {
    if (!invariant_ || !invariant_->iterate || is_left_out(cell, invariant_->thirds)) return;
    const Iterate& iterate = *invariant_->iterate;
    const std::string contents = iterate.after.of(cell), in_full = iterate.after.in_full(cell);
    row("It should hold", lettered_(contents == in_full ? contents : contents + " = " + in_full));
    row("It held before", lettered_(iterate.before.of(cell)));
  }

  // An error spreads only to blocks that are finished later, so the wrong block that is finished first is to blame.
  Cell first_wrong_block(const Iteration& iteration) const {
    std::vector<Call> order = invariant_->updates_on(iteration.blocks);
    // Direct writes are found block by block, so only the source tells their order.
    if (order.empty() && recording_.writes_directly) {
      return std::ranges::min(trial_.wrong_blocks(*invariant_, iteration), {}, [&](const Cell& cell) {
        const auto line = assignment_to(name_of(cell, iteration.blocks), iteration.site);
        return line ? line->first.line : std::numeric_limits<int>::max();
      });
    }
    if (order.empty()) std::ranges::transform(iteration.steps, std::back_inserter(order), &Step::call);
    return std::ranges::min(trial_.wrong_blocks(*invariant_, iteration), {}, [&](const Cell& cell) {
      const auto writes_it = [&](const Call& call) { return writes(call, iteration.blocks.block(cell)); };
      return order.rend() - std::find_if(order.rbegin(), order.rend(), writes_it);
    });
  }

  // Explains an invariant that does not hold before the first iteration. False if it does hold.
  bool starts_wrong() {
    const Iteration& first = recording_.iterations.front();
    const Partitioning halves = first.blocks.boundary(invariant_->axes, false);
    if (!recording_.start) return false;
    const std::vector<Cell> wrong =
        differences(*recording_.start, state_at(trial_.given(), *invariant_, halves), halves);
    if (wrong.empty()) return false;
    verdict_.block = name_of(wrong[0], halves);
    verdict_.source = place_of(first.site);
    heading("invariant", "the invariant does not hold before the first iteration");
    const std::vector<Step> before = that_write(recording_.before);
    for (const Cell& cell : halves.cells()) {
      const auto [down, across] = directions_of(operation_.parameters[cell.operand], invariant_->axes);
      const auto is_done = [](Way way, std::size_t index) { return !way || index == (way == forward ? 0 : 1); };
      const View done = halves.block(cell);
      if ((!down && !across) || !is_done(down, cell.i) || !is_done(across, cell.j) || done.empty()) continue;
      row("The code did", fmt::format("partition so that {} is {} x {} at the start", name_of(cell, halves),
                                      done.length(), done.width()));
      row("It should",
          fmt::format("start with {} empty. Check the sizes in its initial partitioning", name_of(cell, halves)));
      return true;
    }
    row("It should", fmt::format("leave {} as it is until the loop starts", verdict_.block));
    code_rows(before, {recording_.whole}, "Before the loop");
    return true;
  }

  // The rest of a heading, if a block depends on a triangle that is not stored.
  std::string other_triangle(std::optional<std::size_t> index, const View& block) {
    const std::optional<std::size_t> operand = other_triangle_read(trial_, index, block);
    if (!operand) return "";
    return fmt::format(", because the code reads the {} triangle of {}, which is not stored",
                       recording_.whole.operands[*operand].is(View::lower) ? "upper" : "lower",
                       letter_of(operation_, *operand));
  }

  // With no call to show, the source and the numbers have to say what happened.
  void direct_write_rows(std::size_t index, const Cell& cell, const std::optional<std::pair<Site, std::string>>& line) {
    const Iteration& iteration = recording_.iterations[index];
    row("The code did", line ? fmt::format("{}   ({})", line->second, place_of(line->first))
                             : "change it with no call of FLAG, and not to that");
    std::string label = "In effect";
    for (const std::string& update :
         guesses_ ? equivalent_updates(trial_, *invariant_, index, cell) : std::vector<std::string>())
      row(std::exchange(label, ""), lettered_(update));
    if (!iteration.after) return;
    const Rectangle box = rectangle_of(iteration.blocks.block(cell));
    const Snapshot right = state_at(trial_.given(), *invariant_, iteration.blocks.boundary(invariant_->axes, true));
    const auto [i, j] = iteration.after->first_wrong(right, cell.operand, box).value_or(std::pair(box.row, box.col));
    const auto number = [](std::complex<double> value) {
      return value.imag() == 0 ? fmt::format("{:.7g}", value.real())
                               : fmt::format("{:.7g}{:+.7g}i", value.real(), value.imag());
    };
    row("For example",
        fmt::format("{}({}, {}) is {}, and should be {}", verdict_.block, i - box.row + 1, j - box.col + 1,
                    number(iteration.after->at(cell.operand, i, j)), number(right.at(cell.operand, i, j))));
  }

  void broke(std::size_t index) {
    const Iteration& iteration = recording_.iterations[index];
    const Cell cell = first_wrong_block(iteration);
    const View block = iteration.blocks.block(cell);
    std::vector<Step> steps = that_write(iteration.steps);
    std::erase_if(steps, [&](const Step& step) { return !writes(step.call, block); });
    const std::optional<Snapshot>& before = index > 0 ? recording_.iterations[index - 1].after : recording_.start;
    const bool is_direct = std::erase_if(steps, [](const Step& step) { return is_direct_write(step.call); }) > 0 ||
                           (steps.empty() && before && iteration.after &&
                            !before->equals(*iteration.after, cell.operand, rectangle_of(block)));
    verdict_.iteration = index + 1;
    verdict_.block = name_of(cell, iteration.blocks);
    const auto line = is_direct ? assignment_to(verdict_.block, iteration.site) : std::nullopt;
    verdict_.source = place_of(line ? line->first : steps.empty() ? iteration.site : steps.front().call.site);
    heading("invariant", fmt::format("{} is wrong after iteration {}{}", verdict_.block, verdict_.iteration,
                                     other_triangle(index, block)));
    should_hold(cell);
    if (steps.empty() && !is_direct)
      row("The code did", "nothing to it: this iteration does not change " + lettered_(verdict_.block));
    code_rows(steps, iteration.blocks);
    if (is_direct) direct_write_rows(index, cell, line);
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

  static Dim rest_of(const Iteration& iteration, const Axis& axis) {
    const Edges& edges = iteration.blocks.cuts.at(axis.dimension);
    return axis.direction == forward ? edges[3] - edges[2] : edges[1];
  }

  // Whether the last iteration has reached the end of a dimension.
  bool has_covered_operands() const {
    if (recording_.iterations.empty()) return false;
    const Iteration& last = recording_.iterations.back();
    return std::ranges::count(last.axes, 0, std::bind_front(rest_of, std::cref(last))) > 0;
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
    } else if (!fault.call && !fault.written && !fault.in_iteration && has_covered_operands() &&
               boost::icontains(fault.message, "repart")) {
      heading("misuse", "the loop's guard is still true when nothing is left to do, " + when);
      row("It should",
          "stop there. Check that the guard compares by < and not by <=, and that it measures the dimension which the "
          "loop moves through");
    } else if (fault.message.find("RecursionError") != std::string::npos) {
      heading("misuse", "the code calls itself without end, " + when);
      row("The error is", without_place(fault.message));
    } else if (fault.written) {
      forbidden(fault, *fault.written, blocks, when);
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

  void forbidden(const Fault& fault, const View& element, const Partitioning& blocks, const std::string& when) {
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
    const bool is_direct = !fault.call && fault.in_iteration;
    const auto line = is_direct ? assignment_to(verdict_.block, recording_.iterations.back().site) : std::nullopt;
    if (is_direct) verdict_.source = place_of(line ? line->first : recording_.iterations.back().site);
    heading("write", fmt::format("a write to {} changes {} {}", verdict_.block, what, when));
    if (line) row("The code did", line->second);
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
    heading("result", "the result is wrong" + (verdict_.block.empty() ? "" : " in " + verdict_.block) +
                          other_triangle({}, output_of(recording_.whole)));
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
    if (operation_.pmes.empty() && !invariant_ && has_covered_operands()) return;
    const std::optional<Axis> diagonal = diagonal_axis(last);
    for (const Axis& axis : diagonal ? std::vector{*diagonal} : last.axes) {
      if (rest_of(last, axis) == 0) continue;
      const std::string rest =
          fmt::format("{} of {} = {}", rest_of(last, axis), axis.dimension, last.blocks.cuts.at(axis.dimension)[3]);
      row("The loop", recording_.stops_itself
                          ? fmt::format("ended early, in iteration {}, with {} left. Check the test of its Stop or "
                                        "break, and what the code does with the rest",
                                        verdict_.iteration, rest)
                          : fmt::format("stopped after iteration {}, with {} still to do. Check its guard",
                                        verdict_.iteration, rest));
      return;
    }
    const auto& known = derivation_of(operation_).invariants;
    if (invariant_ && last.after) {
      row("The loop", "kept its invariant to the end, so check what follows it, and what the function returns");
    } else if (!known.empty() &&
               std::ranges::none_of(known, [&](const Invariant& each) { return trial_.moves_like(each); })) {
      row("The loop", fmt::format("moves {}, and no invariant of {} does", describe(last.axes), operation_.name));
    }
  }

  const Trial& trial_;
  const Invariant* invariant_;
  bool guesses_;
  const Recording& recording_ = trial_.recording();
  const Operation& operation_ = *recording_.whole.operation;
  Lettering lettered_ = recording_.iterations.empty() ? Lettering({recording_.whole}, false)
                                                      : lettering_of(recording_, *typical_iteration(recording_));
  Verdict verdict_{.writes_directly = recording_.writes_directly};
};

}  // namespace

Verdict explain(const Trial& trial, const Invariant* invariant, bool guesses) {
  return Explanation(trial, invariant, guesses).verdict();
}

}  // namespace flag::tools::loops
