#include "tools/check/trial.hpp"

#include <fmt/format.h>

#include "tools/derive/notation.hpp"

namespace flag::tools::loops {
namespace {

Call filled(const Call& call, const Loop& loop, const Problem& problem) {
  clear_made_outputs(loop, call);
  if (problem.fill) problem.fill(general(call.operands[0]));
  if (problem.disturbed) {
    const View& A = call.operands[*problem.disturbed];
    scal(1.5, unit(A.is(View::lower) ? upper(general(A)) : lower(general(A))));
  }
  return call;
}

double residual_of(const Call& given, const Call& after) {
  return given.operation->residual(given, output_of(after).device().on_host() ? after : Sample(after).call());
}

// Whether a loop that is right if this int output starts as zeros is also right if it starts as junk. The residual may
// not read it, so the junk is a number that can be recognized, even after the loop has counted on from it.
bool sets_output(const Loop& loop, const Call& given, std::size_t k, const Device& device, Progress* where) {
  constexpr double junk = 1 << 30, reach = 1 << 20;
  const Sample operands(given, device);
  const View& ints = operands.call().operands[k];
  set(junk, general(ints));
  {
    const DefaultDevice beside_operands(device);
    if (watch(loop.variant, operands.call(), loop.edits, where, Looks::at_the_end).fault) return false;
  }
  const Snapshot after(operands.call());
  for (Dim j = 0; j < ints.width(); ++j) {
    for (Dim i = 0; i < ints.length(); ++i) {
      if (std::abs(after.at(k, i, j) - junk) < reach) return false;
    }
  }
  try {
    return residual_of(given, operands.call()) < residual_limit;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

Trial::Trial(const Loop& loop, const Problem& problem, Progress* where)
    : loop_(loop),
      setting_(problem),
      original_(*loop.operation, problem.type, problem.sizes),
      operands_(filled(original_.call(), loop, problem), problem.device),
      given_(original_.call()),
      problem_((problem.name.empty() ? "" : problem.name + ", ") + name_of(problem.type)) {
  for (const char letter : dimensions_of(*loop.operation))
    problem_ += fmt::format(", {} = {}", letter, extent(given_, letter));
  if (loop.variant.body.takes_block()) problem_ += fmt::format(", block size {}", problem.block);
  const bool scales_by_alpha = loop.operation->scalars == Scalars::alpha;
  if (problem.scales) problem_ += scales_by_alpha ? ", alpha = 0.5" : ", beta = 0.5";
  if (where) where->problem[problem_.copy(where->problem.data(), where->problem.size() - 1)] = '\0';
  Call call = operands_.call();
  if (!loop.takes_alpha) call.alpha = given_.alpha = 1;
  if (const auto scalar = scales_by_alpha ? &Call::alpha : &Call::beta; problem.scales)
    call.*scalar = given_.*scalar = 0.5;
  call.plan = Plan(loop.variant.name).with_default_block(problem.block);
  {
    const DefaultDevice beside_operands(problem.device);
    recording_ = watch(loop.variant, call, loop.edits, where, problem.looks);
  }
  if (recording_.fault) return;
  // A wrong loop may leave what the residual's own calls refuse, such as a pivot that is out of range.
  try {
    residual_ = residual_of(given_, call);
  } catch (const Error& error) {
    refusal_ = error.what();
  }
  // Other outputs start as random numbers. Such ints would be pivots out of range, which hide the loop's other faults.
  Call planned = given_;
  planned.plan = call.plan;
  for (std::size_t k = 0; k < operands_of(call).size() && passed() && !loop.by_value; ++k) {
    const Parameter& parameter = loop.operation->parameters[k];
    if (parameter.access != Access::write || parameter.elements != Elements::pivots) continue;
    if (sets_output(loop, planned, k, problem.device, where)) continue;
    recording_.fault = Fault{
        .kind = Fault::Kind::unset_output,
        .message = fmt::format("the result depends on what {} held before the call", letter_of(*loop.operation, k)),
        .written = call.operands[k]};
  }
}

bool Trial::moves_like(const Invariant& invariant) const {
  return std::ranges::all_of(recording_.iterations, [&](const Iteration& iteration) {
    return sweeps_axes_of(invariant, iteration) &&
           (!invariant.iterate || iteration.axes.size() == invariant.axes.size());
  });
}

std::optional<std::size_t> Trial::first_break(const Invariant& invariant) const {
  // A right result need not be the library's own, since a factorization may be unique only up to the sign of its last
  // row. So the residual judges the last iteration.
  for (std::size_t k = 0; k + (passed() ? 1 : 0) < recording_.iterations.size(); ++k) {
    if (!wrong_blocks(invariant, recording_.iterations[k]).empty()) return k;
  }
  return {};
}

std::vector<Cell> Trial::wrong_blocks(const Invariant& invariant, const Iteration& iteration) const {
  return iteration.after ? loops::wrong_blocks(given_, invariant, iteration, *iteration.after) : std::vector<Cell>();
}

std::vector<Cell> Trial::wrong_in_result(const Partitioning& blocks) const {
  const std::optional<Snapshot> right = right_result(given_);
  return right ? differences(Snapshot(operands_.call()), *right, blocks) : std::vector<Cell>();
}

bool sweeps_axes_of(const Invariant& invariant, const Iteration& iteration) {
  // A stated invariant need not name a dimension that just follows, such as that of the pivots.
  const auto swept = [&](const Axis& axis) { return std::ranges::count(iteration.axes, axis) > 0; };
  return std::ranges::all_of(invariant.axes, swept);
}

std::optional<Snapshot> right_result(const Call& given) {
  // The default plan would be just another variant, whose result may be wrong, or right in another way.
  if (given.operation->pmes.empty() && (given.operation->default_plan || !given.operation->leaf)) return {};
  const Sample copy(given);
  submit(copy.call());
  return Snapshot(copy.call());
}

void clear_made_outputs(const Loop& loop, const Call& call) {
  for (std::size_t k = 0; k < operands_of(call).size() && loop.by_value; ++k) {
    if (call.operation->parameters[k].access == Access::write) set(0, general(call.operands[k]));
  }
}

Snapshot state_at(const Call& given, const Invariant& invariant, const Partitioning& halves) {
  const Sample copy(given);
  invariant.establish({copy.call(), halves.cuts});
  return Snapshot(copy.call());
}

std::vector<Cell> differences(const Snapshot& found, const Snapshot& right, const Partitioning& blocks) {
  if (!found.differs(right)) return {};
  std::vector<Cell> cells = blocks.cells();
  std::erase_if(cells, [&](const Cell& cell) {
    return !found.first_wrong(right, cell.operand, rectangle_of(blocks.block(cell)));
  });
  return cells;
}

std::vector<Cell> wrong_blocks(const Call& given, const Invariant& invariant, const Iteration& iteration,
                               const Snapshot& found) {
  return differences(found, state_at(given, invariant, iteration.blocks.boundary(invariant.axes, true)),
                     iteration.blocks);
}

const Iteration* typical_iteration(const Recording& recording) {
  const Iteration* best = nullptr;
  Dim widest = -1;
  for (const Iteration& iteration : recording.iterations) {
    Dim narrowest = std::numeric_limits<Dim>::max();
    for (const auto& [dimension, edges] : iteration.blocks.cuts) {
      narrowest = std::min({narrowest, edges[1], edges.back() - edges[edges.size() - 2]});
    }
    if (narrowest > widest) std::tie(best, widest) = std::pair(&iteration, narrowest);
  }
  return best;
}

}  // namespace flag::tools::loops
