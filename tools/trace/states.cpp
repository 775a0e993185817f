#include "tools/trace/states.hpp"

#include "tools/check/trial.hpp"

namespace flag::tools::loops {

bool has_room_for_numbers(const Call& call) { return largest_size(call) <= max_order_in_numbers; }

States::States(const Call& call, const Verdict& verdict, const std::set<std::size_t>& judged) : operands_(call) {
  const Operation& operation = *call.operation;
  Hooks hooks{.finds_direct_writes = verdict.writes_directly};
  if (has_room_for_numbers(call)) {
    add_numbers(nullptr);
    // Direct writes are found together, but the page steps through them one by one.
    hooks.after_step = [this](const Recording& so_far) {
      const std::vector<Step>& steps = !so_far.after.empty()       ? so_far.after
                                       : so_far.iterations.empty() ? so_far.before
                                                                   : so_far.iterations.back().steps;
      add_numbers(is_direct_write(steps.back().call) ? &output_of(steps.back().call) : nullptr);
    };
  }
  Call given = call;
  given.plan = {};
  if (const Invariant* invariant = verdict.ok ? nullptr : invariant_in(verdict, operation)) {
    hooks.after_iteration = [&, invariant](const Recording& so_far) {
      const std::size_t index = so_far.iterations.size() - 1;
      const Iteration& iteration = so_far.iterations.back();
      if (!sweeps_axes_of(*invariant, iteration) || (!judged.empty() && !judged.contains(index))) return;
      wrong_[index].clear();
      for (const Cell& cell : wrong_blocks(given, *invariant, iteration, Snapshot(operands_.call())))
        wrong_[index].push_back(iteration.blocks.block(cell));
    };
  }
  recording_ = run_plan(operands_.call(), hooks);
  if (!verdict.ok) right_result_ = right_result(given);
  if (right_result_) result_.emplace(operands_.call());
}

void States::add_numbers(const View* changed) {
  const Snapshot now(operands_.call());
  Json all = numbers_.empty() ? Json() : numbers_.back();
  for (std::size_t k = 0; k < operands_of(operands_.call()).size(); ++k) {
    const View& A = operands_.call().operands[k];
    for (Dim at = 0; at < A.length() * A.width(); ++at) {
      const Dim i = at % A.length(), j = at / A.length();
      const std::complex<double> value = now.at(k, i, j);
      if (!changed || overlap(*changed, general(A).block(i, j, 1, 1)))
        all[k][at] = value.imag() == 0 ? Json(value.real()) : Json{value.real(), value.imag()};
    }
  }
  numbers_.push_back(std::move(all));
}

bool States::is_wrong_after(std::size_t iteration, const View& part) const {
  const auto found = wrong_.find(iteration);
  return found != wrong_.end() && std::ranges::any_of(found->second, [&](const View& A) { return overlap(A, part); });
}

bool States::ends_wrong(const Cell& cell, const Partitioning& blocks) const {
  return result_ && right_result_ &&
         result_->first_wrong(*right_result_, cell.operand, rectangle_of(blocks.block(cell)));
}

}  // namespace flag::tools::loops
