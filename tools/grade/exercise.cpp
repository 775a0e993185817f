#include "tools/grade/exercise.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tools/check/trial.hpp"
#include "tools/derive/derive.hpp"

namespace flag::tools::loops {
namespace {

std::vector<Dim> steps_along(const Recording& recording, char dimension) {
  std::vector<Dim> sizes;
  for (const Iteration& iteration : recording.iterations) {
    const auto cut = iteration.blocks.cuts.find(dimension);
    if (cut != iteration.blocks.cuts.end() && cut->second[2] > cut->second[1])
      sizes.push_back(cut->second[2] - cut->second[1]);
  }
  return sizes;
}

// Why a run does not go through a whole dimension in blocks of that size, of which one may be smaller. Empty if it
// does. The run must have made an iteration.
std::string fault_in_steps(const Trial& trial, Dim block) {
  const Recording& recording = trial.recording();
  std::string fault;
  for (const Axis& axis : recording.iterations[0].axes) {
    const std::vector<Dim> sizes = steps_along(recording, axis.dimension);
    const Dim length = recording.iterations[0].blocks.cuts.at(axis.dimension).back();
    std::vector<Dim> wanted(length / block, block);
    if (length % block > 0) wanted.push_back(length % block);
    if (std::ranges::is_permutation(sizes, wanted)) return "";
    fault = fmt::format("its steps through {} have the sizes {}, and must have {}", axis.dimension,
                        fmt::join(sizes, ", "), fmt::join(wanted, ", "));
  }
  return fault;
}

// A call that does the whole operation, even on a copy, leaves the loop nothing to do.
const Call* whole_call_in(const Recording& recording) {
  const auto shape = [](const View& A) { return std::minmax({A.length(), A.width()}); };
  const auto is_whole = [&](const Step& step) {
    return step.call.operation == &usual_operation(*recording.whole.operation) &&
           std::ranges::equal(operands_of(step.call), operands_of(recording.whole), {}, shape, shape);
  };
  std::vector<std::span<const Step>> parts{recording.before, recording.after};
  for (const Iteration& iteration : recording.iterations) parts.emplace_back(iteration.steps);
  for (const std::span<const Step> steps : parts) {
    if (const auto found = std::ranges::find_if(steps, is_whole); found != steps.end()) return &found->call;
  }
  return nullptr;
}

Verdict refused(Verdict verdict, const char* kind, const std::string& why) {
  std::tie(verdict.ok, verdict.kind, verdict.message) = std::tuple(false, kind, why);
  return verdict;
}

}  // namespace

Exercise::Exercise(const Operation& operation, const std::string& variant, bool needs_alpha)
    : operation(&operation), needs_alpha(needs_alpha) {
  if (needs_alpha && operation.scalars == Scalars::none) reject("{} has no coefficient alpha", operation.name);
  const Derivation& known = derivation_of(operation);
  if (known.invariants.empty())
    reject("{} has no invariant that a loop could be held to: {}", operation.name, known.obstacle);
  if (variant.empty()) return;
  invariant = std::ranges::find(known.invariants, invariant_named(operation, variant).text, &Invariant::text)->name;
  blocked = !variant.starts_with("unb_");
}

Verdict judge(const Exercise& exercise, std::span<const std::string> files, Loop loop, CheckOptions options) {
  const Verdict blank{loop.name, loop.operation->name, loop.file};
  if (&usual_operation(*loop.operation) != &usual_operation(*exercise.operation))
    return refused(blank, "definition", fmt::format("It defines an operation {} of its own.", loop.operation->name));
  const bool is_blocked = loop.variant.body.takes_block();
  if (is_blocked != exercise.blocked.value_or(is_blocked)) {
    return refused(blank, wrong_form,
                   is_blocked ? "It takes a block size, but the exercise asks for an unblocked loop."
                              : "It takes no block size, but the exercise asks for a blocked loop.");
  }
  if (exercise.needs_alpha && !loop.takes_alpha)
    return refused(blank, wrong_form, "It takes no coefficient alpha, but the exercise asks for one.");
  if (loop.by_value && loop.by_value->omits_sum)
    return refused(blank, wrong_form,
                   fmt::format("It does not take {}, which the exercise adds to.",
                               letter_of(*loop.operation, loop.operation->output())));
  loop.intended = exercise.invariant;
  options.tries_other_cases = false;
  Verdict verdict = check(loop, options);
  if (!verdict.ok) return verdict;

  for (const Problem& problem : problems_for(loop, options)) {
    const Dim block = is_blocked ? problem.block : 1;
    // A loop may hand a matrix of one block to another routine.
    if (problem.looks != Looks::throughout || std::ranges::min(problem.sizes) <= block) continue;
    const Trial trial(loop, problem, options.where);
    if (!trial.passed()) return refused(verdict, "result", "Its result is right in one run, and wrong in another.");
    const std::vector<Iteration>& iterations = trial.recording().iterations;
    if (const Call* call = whole_call_in(trial.recording()); call && iterations.size() != 1) {
      return refused(verdict, "no_loop",
                     fmt::format("{}: one call computes the whole of {}, which is the work of the loop.",
                                 place_of(call->site), loop.operation->name));
    }
    if (iterations.empty())
      return refused(verdict, "no_loop", "Its result is right, but it has no loop that partitions the operands.");
    const Site& site = iterations[0].site;
    if (std::ranges::none_of(files,
                             [&](const std::string& file) { return site.file && is_same_file(file, site.file); }))
      return refused(verdict, "no_loop",
                     fmt::format("Its loop is at {}, which is no part of the submission.", place_of(site)));
    if (const std::string fault = fault_in_steps(trial, block); !fault.empty())
      return refused(
          verdict, "block_size",
          fmt::format("{}: the loop does not honour its block size: {} ({}).", place_of(site), fault, trial.problem()));
  }
  if (!verdict.invariant_name.empty() && (exercise.invariant.empty() || verdict.invariant_name == exercise.invariant))
    return verdict;
  const std::string kept =
      verdict.invariant_name.empty() ? "none of the known invariants" : "invariant " + verdict.invariant_name;
  const std::string asked = exercise.invariant.empty() ? "" : ", and the exercise asks for " + exercise.invariant;
  return refused(verdict, "variant", fmt::format("Its result is right, but it keeps {}{}.", kept, asked));
}

}  // namespace flag::tools::loops
