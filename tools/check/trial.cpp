#include "tools/check/trial.hpp"

#include <fmt/format.h>

namespace flag::derive {

std::vector<Problem> problems_for(const Subject& subject, std::optional<Type> type) {
  struct Shape {
    std::array<Dim, 3> sizes;
    Dim block;
  };
  // The first gives unlike sizes to the blocks of its second iteration, so that few wrong calls conform by chance.
  static constexpr std::array<Shape, 10> shapes{{{{10, 11, 13}, 3},
                                                 {{8, 4, 12}, 4},
                                                 {{6, 6, 6}, 1},
                                                 {{7, 13, 5}, 2},
                                                 {{4, 3, 2}, 5},
                                                 {{1, 1, 1}, 3},
                                                 {{1, 5, 2}, 1},
                                                 {{0, 0, 0}, 3},
                                                 {{3, 0, 2}, 2},
                                                 {{3, 2, 0}, 2}}};
  const std::size_t dimensions = dimensions_of(*subject.operation).size();
  std::vector<Problem> problems;
  for (const Type each : {Type::float64, Type::complex128, Type::float32, Type::complex64}) {
    if (type && each != *type) continue;
    for (const Shape& shape : shapes) {
      Problem& problem = problems.emplace_back(Problem{each, {}, shape.block});
      for (std::size_t k = 0; k < dimensions; ++k) problem.sizes.push_back(shape.sizes[k % shape.sizes.size()]);
    }
  }
  return problems;
}

std::string describe(const Problem& problem, const Subject& subject) {
  std::string text = name_of(problem.type);
  const std::string letters = dimensions_of(*subject.operation);
  for (std::size_t k = 0; k < letters.size(); ++k) text += fmt::format(", {} = {}", letters[k], problem.sizes[k]);
  return subject.variant.body.takes_block() ? fmt::format("{}, block size {}", text, problem.block) : text;
}

Trial::Trial(const Subject& subject, const Problem& problem, Whereabouts* where)
    : original_(*subject.operation, problem.type, problem.sizes),
      operands_(original_.call()),
      takes_alpha_(subject.takes_alpha) {
  if (where) {
    *fmt::format_to_n(where->problem.data(), where->problem.size() - 1, "{}", describe(problem, subject)).out = '\0';
  }
  Call call = operands_.call();
  call.alpha = original_call().alpha;
  call.plan = Plan(subject.variant.name).with_default_block(problem.block);
  recording_ = watch(subject.variant, call, subject.edits, where);
  if (!recording_.fault) residual_ = subject.operation->residual(original_call(), call);
}

Call Trial::original_call() const {
  Call call = original_.call();
  if (!takes_alpha_) call.alpha = 1;
  return call;
}

bool Trial::moves_like(const Invariant& invariant) const {
  return std::ranges::all_of(recording_.iterations, [&](const Iteration& iteration) {
    // A stated invariant need not name a dimension that just follows, such as that of the pivots.
    const auto swept = [&](const Axis& axis) { return std::ranges::count(iteration.axes, axis) > 0; };
    return std::ranges::all_of(invariant.axes, swept) &&
           (!invariant.iterate || iteration.axes.size() == invariant.axes.size());
  });
}

std::optional<std::size_t> Trial::first_break(const Invariant& invariant) const {
  // A right result need not be the library's own: QR may negate the last row. So the residual judges the last
  // iteration.
  for (std::size_t k = 0; k + (passed() ? 1 : 0) < recording_.iterations.size(); ++k) {
    const Iteration& iteration = recording_.iterations[k];
    if (iteration.after && iteration.after->differs(expected(invariant, iteration))) return k;
  }
  return {};
}

Snapshot Trial::expected(const Invariant& invariant, const Iteration& iteration) const {
  const Sample copy(original_call());
  Partitioning halves = iteration.blocks.boundary(invariant.axes, true);
  halves.whole = copy.call();
  invariant.establish(halves);
  return Snapshot(copy.call());
}

Snapshot Trial::expected_result() const {
  const Sample copy(original_call());
  submit(copy.call());
  return Snapshot(copy.call());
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

}  // namespace flag::derive
