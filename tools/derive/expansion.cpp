#include "tools/derive/expansion.hpp"

#include <fmt/format.h>

namespace flag::derive {
namespace {

class Collector : public Observer {
 public:
  bool entering(const Call& call, int /*depth*/) override {
    if (!is_idle(call)) calls.push_back(plain(call));
    return false;
  }

  std::vector<Call> calls;
};

bool same_view(const View& A, const View& B) {
  return same_storage(A, B) && box_of(A) == box_of(B) && ((A.object().flags ^ B.object().flags) & ~View::owner) == 0;
}

// A gemv is the same statement as a gemm with one column.
const Operation* general_form(const Call& call) {
  return call.operation->name == "gemv" ? &operation("gemm") : call.operation;
}

bool accumulates(const Call& call) {
  return call.operation->name == "axpy" || (call.operation->scalars >= Scalars::alpha_beta && call.beta.is(1));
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

Call plain(Call call) {
  const bool transposed = output_of(call).is(View::transposed);
  const bool conjugated = output_of(call).is(View::conjugated);
  for (View& A : call.operands) {
    if (A.is(View::rows_reversed) && A.is(View::cols_reversed)) A = reverse(A);
    A = (transposed ? transpose(A) : A).with(0, View::reversed).toggled(conjugated ? View::conjugated : 0U);
  }
  if (conjugated) std::tie(call.alpha, call.beta) = std::pair(conjugate(call.alpha), conjugate(call.beta));
  // Element-wise operations, which have no PME, hold for transposes as they stand.
  if (transposed && !call.operation->pmes.empty()) call.side = call.side == left ? right : left;
  if (call.side == left) return call;

  call.operation = general_form(call);
  const std::string& name = call.operation->name;
  if (name == "gemm") std::swap(call.operands[0], call.operands[1]);
  if (name == "herk") call.operands[0] = adjoint(call.operands[0]);
  if (name == "syrk") call.operands[0] = transpose(call.operands[0]);
  if (name == "gemm" || name == "herk" || name == "syrk") call.side = left;
  return call;
}

bool same_call(const Call& a, const Call& b) {
  return general_form(a) == general_form(b) && a.side == b.side && a.alpha.value() == b.alpha.value() &&
         a.beta.value() == b.beta.value() && std::ranges::equal(operands_of(a), operands_of(b), same_view);
}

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
      if (same_call(step, call)) throw NotDerivable(fmt::format("{} calls itself on all its operands", operation.name));
      std::ranges::move(on_single_blocks(step, grid), std::back_inserter(calls));
    }
    return calls;
  }
  throw NotDerivable(fmt::format("it calls {}, which has no PME that cuts it into those blocks", operation.name));
}

bool depends(const Call& later, const Call& earlier) {
  const bool both_add = accumulates(later) && accumulates(earlier);
  for (std::size_t a = 0; a < operands_of(later).size(); ++a) {
    for (std::size_t b = 0; b < operands_of(earlier).size(); ++b) {
      const int writes = (later.operation->parameters[a].access != Access::read) +
                         (earlier.operation->parameters[b].access != Access::read);
      const View& A = later.operands[a];
      const View& B = earlier.operands[b];
      if ((writes == 1 || (writes == 2 && !both_add)) && same_storage(A, B) && box_of(A).meets(box_of(B))) return true;
    }
  }
  return false;
}

}  // namespace flag::derive
