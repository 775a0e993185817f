// A loop's recorded steps as the lines of a listing.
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

}  // namespace

bool is_unblocked(const Recording& recording) {
  const auto takes_one = [](const Iteration& iteration) {
    return std::ranges::all_of(iteration.blocks.cuts,
                               [](const auto& cut) { return cut.second[2] - cut.second[1] <= 1; });
  };
  return recording.whole.plan.variant().starts_with("unb_") && std::ranges::all_of(recording.iterations, takes_one);
}

Lettering lettering_of(const Recording& recording, const Iteration& iteration) {
  Lettering lettering(iteration.blocks, is_unblocked(recording));
  for (const Step& step : iteration.steps) lettering.learn(*step.call.operation);
  return lettering;
}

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
