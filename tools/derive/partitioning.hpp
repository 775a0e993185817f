// A call's operands cut into blocks, and small problems to cut.
#pragma once

#include <flamegpu/flag.hpp>

#include <map>

namespace flag::derive {

// The rectangle that a view covers, as its storage holds it.
struct Box {
  Dim row, col, m, n;

  bool meets(const Box& other) const;
  bool operator==(const Box&) const = default;
};

Box box_of(const View& A);
bool same_storage(const View& A, const View& B);
// The same elements and triangle, neither transposed, conjugated nor reversed.
View as_stored(const View& A);

std::span<const View> operands_of(const Call& call);
inline const View& output_of(const Call& call) { return call.operands[call.operation->output()]; }
// Whether an empty operand leaves the call nothing to do.
bool is_idle(const Call& call);
// The letters of an operation's dimensions, in the order that they first appear, less those that its companion fixes.
std::string dimensions_of(const Operation& operation);

// A dimension that a loop moves through.
struct Axis {
  char dimension;
  Direction direction;

  bool operator==(const Axis&) const = default;
};

// Which ways a loop goes through an operand's rows and columns, if it cuts them.
using Way = std::optional<Direction>;
std::pair<Way, Way> directions_of(const Parameter& parameter, std::span<const Axis> axes);
// The quadrant or side that such a loop takes its middle block from, and back.
int source_of(Way down, Way across);
std::pair<Way, Way> directions_of(int source);

// Where the blocks along a dimension begin and end: 0 first, and its size last.
using Edges = std::vector<Dim>;

// One block of one operand.
struct Cell {
  std::size_t operand, i, j;

  auto operator<=>(const Cell&) const = default;
};

struct Partitioning {
  Call whole;
  std::map<char, Edges> cuts{};  // a dimension that is not here is one block

  Edges row_edges(std::size_t operand) const;
  Edges col_edges(std::size_t operand) const;
  std::vector<Cell> cells() const;
  View block(const Cell& cell) const;

  // None for a workspace.
  std::optional<std::size_t> operand_of(const View& A) const;
  // None unless the view is exactly one block.
  std::optional<Cell> cell_of(const View& A) const;

  // Of a partitioning in three, the one in two before or after the middle blocks change sides.
  Partitioning boundary(std::span<const Axis> axes, bool after) const;
  // A call on whole blocks of `model`, moved to the same blocks here.
  Call place(Call step, const Partitioning& model) const;
};

// Random operands for the one case that an operation's variants are written for, on the cpu device. The triangle that
// a Hermitian operand leaves out is not its mirror image, so that reading it shows.
class Sample {
 public:
  // One size for each of dimensions_of(operation).
  Sample(const Operation& operation, Type type, std::span<const Dim> sizes);
  // A copy of a call's operands.
  explicit Sample(const Call& original);

  const Call& call() const { return call_; }

 private:
  Call call_;
  std::vector<Matrix> matrices_;
};

// Whether an operation's variants have to apply alpha themselves.
inline bool takes_alpha(const Operation& operation) {
  return operation.scalars != Scalars::none && operation.scalars != Scalars::alpha;
}

// The alpha of such an operation's samples. No loop comes by this number otherwise.
inline constexpr double sample_alpha = 0.8125;

}  // namespace flag::derive
