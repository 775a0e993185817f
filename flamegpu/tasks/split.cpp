// Where to cut a call so that its parts follow the tiles of its operands' storages.
#include <flamegpu/tasks/executor.hpp>

namespace flag::tasks {
namespace {

// One dimension of a view, as it lies in its storage.
struct Span {
  Dim start, size;
  bool reversed;

  // The length of the part that comes before the first multiple of `step`.
  Dim first_cut(Dim step) const {
    return std::min(size, reversed ? (start + size - 1) % step + 1 : step - start % step);
  }
};

Span rows_of(const View& A) { return {A.object().row, A.length(), A.is(View::rows_reversed)}; }
Span columns_of(const View& A) { return {A.object().col, A.width(), A.is(View::cols_reversed)}; }

// Cutting one step off the front gives the right-looking order, which has the most tasks ready early. A long dimension
// is halved instead, which bounds the depth of the recursion.
Dim cut_of(const Span& span, Dim step) {
  constexpr Dim max_steps = 64;
  const Dim steps = span.size / step;
  return span.first_cut(step) + (steps > max_steps ? steps / 2 * step : 0);
}

// Returns the size of the dimension's first part, and its whole size. A cut into single tiles follows the tile
// boundaries of every operand, so that a task has one tile of each. A cut into groups follows only those of the output.
std::pair<Dim, Dim> cut_of(const Call& call, char dimension, Dim tile, Dim group) {
  const auto& parameters = call.operation->parameters;
  const std::size_t output = call.operation->output();
  Dim cut = std::numeric_limits<Dim>::max(), size = 0;
  for (std::size_t turn = 0; turn < parameters.size(); ++turn) {
    const std::size_t i = (output + turn) % parameters.size();
    const View& A = call.operands[i];
    for (const auto& [letter, span] :
         {std::pair(parameters[i].cols, columns_of(A)), {parameters[i].rows, rows_of(A)}}) {
      if (letter != dimension) continue;
      size = span.size;
      if (group == Grain::uncut || size == 0) return {size, size};
      cut = std::min(cut, cut_of(span, tile * group));
      if (group > 1) return {cut, size};
    }
  }
  return {std::min(cut, size), size};
}

// The first PME that cuts the call. cut_along(dimension) gives the size of that dimension's first part, and its whole.
Split first_that_cuts(const Call& call, const auto& cut_along) {
  for (const Pme& pme : call.operation->pmes) {
    Split split;
    for (std::size_t i = 0; i < pme.dimensions.size(); ++i) {
      const auto [cut, size] = cut_along(pme.dimensions[i]);
      split.sizes.at(i) = cut;
      if (cut < size) split.pme = &pme;
    }
    if (split.pme) return split;
  }
  return {};
}

}  // namespace

bool is_update(const Operation& operation) {
  return operation.scalars != Scalars::none ||
         std::ranges::count(operation.parameters, Access::read, &Parameter::access) > 0;
}

Split split_of(const Call& call, Dim tile, const Grain& grain, bool look_ahead) {
  // A diagonal follows no boundary between tiles.
  if (std::ranges::any_of(call.operands, [](const View& A) { return A.is(View::along_diagonal); })) return {};
  const std::size_t index = call.operation->output();
  const Parameter& output = call.operation->parameters[index];
  const Grain groups = is_update(*call.operation) ? grain : Grain{};

  if (const Span across = columns_of(call.operands[index]); look_ahead && groups.columns != 1 && across.start > 0) {
    const Split split = first_that_cuts(call, [&](char dimension) {
      const Dim size = extent(call, dimension);
      return std::pair(dimension == output.cols ? across.first_cut(tile) : size, size);
    });
    if (split.pme) return split;
  }
  return first_that_cuts(call, [&](char dimension) {
    const Dim group = dimension == output.cols ? groups.columns : dimension == output.rows ? groups.rows : groups.depth;
    return cut_of(call, dimension, tile, group);
  });
}

}  // namespace flag::tasks
