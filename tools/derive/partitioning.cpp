#include "tools/derive/partitioning.hpp"

namespace flag::derive {
namespace {

Edges edges_along(const Partitioning& blocks, char dimension, Dim size) {
  const auto found = blocks.cuts.find(dimension);
  return found != blocks.cuts.end() ? found->second : Edges{0, size};
}

std::optional<std::size_t> index_of(const Edges& edges, Dim first, Dim size) {
  for (std::size_t k = 0; k + 1 < edges.size(); ++k) {
    if (edges[k] == first && edges[k + 1] == first + size) return k;
  }
  return {};
}

}  // namespace

bool Box::meets(const Box& other) const {
  return std::max(row, other.row) < std::min(row + m, other.row + other.m) &&
         std::max(col, other.col) < std::min(col + n, other.col + other.n);
}

Box box_of(const View& A) {
  const FLAG_Obj a = as_stored(A);
  return {a.row, a.col, a.m, a.n};
}

bool same_storage(const View& A, const View& B) {
  return A.object().slot == B.object().slot && A.object().generation == B.object().generation;
}

View as_stored(const View& A) {
  const View upright = A.is(View::rows_reversed) && A.is(View::cols_reversed) ? reverse(A) : A;
  return (A.is(View::transposed) ? transpose(upright) : upright).with(0, View::conjugated | View::reversed);
}

std::span<const View> operands_of(const Call& call) {
  return {call.operands.data(), call.operation->parameters.size()};
}

bool is_idle(const Call& call) {
  return output_of(call).empty() || (call.beta.is(1) && std::ranges::any_of(operands_of(call), &View::empty));
}

std::string dimensions_of(const Operation& operation) {
  std::string letters;
  for (const Parameter& parameter : operation.parameters) {
    if (operation.companion && &parameter == &operation.parameters[1]) continue;
    for (const char letter : {parameter.rows, parameter.cols}) {
      if (letter != '1' && letters.find(letter) == std::string::npos) letters += letter;
    }
  }
  return letters;
}

std::pair<Way, Way> directions_of(const Parameter& parameter, std::span<const Axis> axes) {
  const auto way = [&](char dimension) {
    const auto found = std::ranges::find(axes, dimension, &Axis::dimension);
    return found != axes.end() ? Way(found->direction) : Way();
  };
  return {way(parameter.rows), way(parameter.cols)};
}

int source_of(Way down, Way across) {
  if (!across) return down == forward ? FLAG_BOTTOM : FLAG_TOP;
  if (!down) return across == forward ? FLAG_RIGHT : FLAG_LEFT;
  return down == forward ? (across == forward ? FLAG_BR : FLAG_BL) : (across == forward ? FLAG_TR : FLAG_TL);
}

std::pair<Way, Way> directions_of(int source) {
  for (const Way down : {Way(forward), Way(backward), Way()}) {
    for (const Way across : {Way(forward), Way(backward), Way()}) {
      if (source_of(down, across) == source) return {down, across};
    }
  }
  return {};
}

Edges Partitioning::row_edges(std::size_t operand) const {
  return edges_along(*this, whole.operation->parameters[operand].rows, whole.operands[operand].length());
}

Edges Partitioning::col_edges(std::size_t operand) const {
  return edges_along(*this, whole.operation->parameters[operand].cols, whole.operands[operand].width());
}

std::vector<Cell> Partitioning::cells() const {
  std::vector<Cell> all;
  for (std::size_t operand = 0; operand < operands_of(whole).size(); ++operand) {
    const std::size_t down = row_edges(operand).size() - 1;
    const std::size_t across = col_edges(operand).size() - 1;
    for (std::size_t k = 0; k < down * across; ++k) all.push_back({operand, k / across, k % across});
  }
  return all;
}

View Partitioning::block(const Cell& cell) const {
  const auto [operand, i, j] = cell;
  const Edges rows = row_edges(operand);
  const Edges cols = col_edges(operand);
  const Dim m = rows.at(i + 1) - rows.at(i);
  const Dim n = cols.at(j + 1) - cols.at(j);
  const View A = whole.operands[operand].block(rows[i], cols[j], m, n);
  return i == j ? A : general(A);
}

std::optional<std::size_t> Partitioning::operand_of(const View& A) const {
  for (std::size_t operand = 0; operand < operands_of(whole).size(); ++operand) {
    if (same_storage(A, whole.operands[operand])) return operand;
  }
  return {};
}

std::optional<Cell> Partitioning::cell_of(const View& A) const {
  const auto operand = operand_of(A);
  if (!operand) return {};
  const Box box = box_of(A);
  const auto i = index_of(row_edges(*operand), box.row, box.m);
  const auto j = index_of(col_edges(*operand), box.col, box.n);
  if (!i || !j) return {};
  return Cell{*operand, *i, *j};
}

Partitioning Partitioning::boundary(std::span<const Axis> axes, bool after) const {
  Partitioning halves{whole};
  for (const auto& [dimension, direction] : axes) {
    const Edges& edges = cuts.at(dimension);
    halves.cuts[dimension] = {0, edges[(direction == forward) == after ? 2 : 1], edges.back()};
  }
  return halves;
}

Call Partitioning::place(Call step, const Partitioning& model) const {
  for (View& A : std::span(step.operands).first(operands_of(step).size())) {
    const std::optional<Cell> cell = model.cell_of(A);
    if (!cell) throw std::logic_error("a step is not on whole blocks");
    const View here = block(*cell);
    const std::uint32_t inherited = A.is(View::triangle) ? here.object().flags & View::unit : 0;
    const View stored = general(here).with((as_stored(A).object().flags & View::structure) | inherited);
    A = (A.is(View::transposed) ? transpose(stored) : stored).toggled(A.object().flags & View::conjugated);
  }
  if (step.alpha.is(sample_alpha)) step.alpha = whole.alpha;
  return step;
}

Sample::Sample(const Operation& operation, Type type, std::span<const Dim> sizes)
    : call_{.operation = &operation, .site = {nullptr, 0, nullptr}} {
  const std::string letters = dimensions_of(operation);
  const auto size = [&](char letter) { return letter == '1' ? 1 : sizes[letters.find(letter)]; };
  for (const Parameter& parameter : operation.parameters) {
    const std::size_t index = matrices_.size();
    if (operation.companion && index == 1) {
      call_.operands[index] = matrices_.emplace_back(operation.companion(call_.operands[0]));
      set(0, call_.operands[index]);
      continue;
    }
    const Type own = parameter.elements == Elements::real ? real_type(type) : type;
    const View A = matrices_.emplace_back(own, size(parameter.rows), size(parameter.cols), Device("cpu"));
    randomize(A, parameter.structure, index + 1);
    call_.operands[index] = parameter.structure == Structure::general ? A : parameter.upper ? upper(A) : lower(A);
    if (parameter.structure >= Structure::symmetric) scal(-0.5, unit(parameter.upper ? lower(A) : upper(A)));
  }
  if (takes_alpha(operation)) call_.alpha = sample_alpha;
  if (operation.condition) operation.condition(call_);
}

Sample::Sample(const Call& original) : call_(original) {
  for (const View& A : operands_of(original)) {
    const View copy = matrices_.emplace_back(copy_of(general(A)));
    call_.operands[matrices_.size() - 1] = copy.with(A.object().flags & View::structure);
  }
}

}  // namespace flag::derive
