#include "tools/derive/expansion.hpp"

#include <fmt/format.h>

#include "tools/derive/formula.hpp"

namespace flag::tools::loops {
namespace {

class Collector : public Observer {
 public:
  bool entering(const Call& call, int /*depth*/) override {
    if (!is_idle(call)) calls.push_back(plain(call));
    return false;
  }

  std::vector<Call> calls;
};

// Whether the call only adds to its output.
bool accumulates(const Call& call) {
  const Operation& operation = *call.operation;
  if (operation.scalars >= Scalars::alpha_beta) return call.beta.is(1);
  const char output = operation.parameters[operation.output()].name;
  return operation.notation.starts_with(output + std::string(" + ")) && operation.notation.rfind(output) == 0;
}

// The size of the first block along one of a reduced call's dimensions.
Dim first_block(const Call& call, char dimension, const Partitioning& grid) {
  const auto& parameters = call.operation->parameters;
  std::size_t k = 0;
  while (parameters[k].rows != dimension && parameters[k].cols != dimension) ++k;
  const View A = parameters[k].rows == dimension ? call.operands[k] : transpose(call.operands[k]);
  const std::size_t operand = grid.operand_of(A).value_or(0);
  const Dim first = A.object().row;
  const Dim last = first + A.length();
  Dim size = A.length();
  for (const Dim edge : A.is(View::transposed) ? grid.col_edges(operand) : grid.row_edges(operand)) {
    if (edge > first && edge < last) size = std::min(size, A.is(View::rows_reversed) ? last - edge : edge - first);
  }
  return size;
}

}  // namespace

std::vector<Call> steps_of(const Call& call, const Pme& pme, std::span<const Dim> sizes) {
  Collector collector;
  expand(call, pme, sizes);
  return std::move(collector.calls);
}

std::vector<Call> on_single_blocks(const Call& call, const Partitioning& grid) {
  if (std::ranges::all_of(operands_of(call), [&](const View& A) { return grid.cell_of(A).has_value(); })) return {call};
  const Call one_case = reduced(call);
  const Operation& operation = *call.operation;
  for (const Pme& pme : operation.pmes) {
    std::vector<Dim> sizes;
    bool cuts = false;
    for (const char dimension : pme.dimensions) {
      sizes.push_back(first_block(one_case, dimension, grid));
      cuts |= sizes.back() < extent(one_case, dimension);
    }
    if (!cuts) continue;
    if (!call.beta.is(1) || (!call.alpha.is(1) && !pme.body.takes_alpha())) {
      throw NotDerivable(fmt::format("its {} scales a block, which a loop could not do part by part", operation.name));
    }
    std::vector<Call> calls;
    for (const Call& step : steps_of(one_case, pme, sizes)) {
      const bool is_same =
          step.operation == &operation && std::ranges::equal(operands_of(step), operands_of(call), {}, box_of, box_of);
      if (is_same) throw NotDerivable(fmt::format("{} calls itself on all its operands", operation.name));
      std::ranges::move(on_single_blocks(step, grid), std::back_inserter(calls));
    }
    return calls;
  }
  throw NotDerivable(fmt::format("it calls {}, which has no PME that cuts it into those blocks", operation.name));
}

bool depends(const Call& later, const Call& earlier) {
  const bool both_add = accumulates(later) && accumulates(earlier);
  const auto meets_output = [&](const Call& user, const Call& writer) {
    return std::ranges::any_of(
        operands_of(user), [&](const View& A) { return !(both_add && &A == &output_of(user)) && writes(writer, A); });
  };
  return meets_output(later, earlier) || meets_output(earlier, later);
}

}  // namespace flag::tools::loops
