// A triangle, cut into the stages in which it is applied to a micro-panel.
#pragma once

#include <flamegpu/backends/common/panel.hpp>
#include <flamegpu/backends/cpu/level3.hpp>

#include <span>

namespace flag::cpu {

// One tile's columns of the triangle: their diagonal block, and the rectangle above or below it.
template <class T>
struct Stage {
  Dim column;
  Dim first_row;
  Block<const T> rectangle;
  DiagonalBlock<T> diagonal_block;  // a lower diagonal block is reversed, which makes it an upper one
};

// Puts reciprocals on the diagonal, unless one would lose digits or too few rows will use them.
template <class T>
void prepare_to_solve(DiagonalBlock<T>& diagonal_block, Dim rows) {
  using namespace elementwise;
  diagonal_block.divides = rows <= max_tile_cols;
  for (Dim j = 0; j < diagonal_block.order && !diagonal_block.divides; ++j)
    diagonal_block.divides = !has_safe_reciprocal(diagonal_block.columns[j][j]);
  if (diagonal_block.divides) return;
  for (Dim j = 0; j < diagonal_block.order; ++j)
    diagonal_block.columns[j][j] = make<T>(1) / diagonal_block.columns[j][j];
}

template <class T>
class Stages {
 public:
  Stages(const ThreadTeam& team, Dim order, bool upper, bool solves)
      : first_(team.panels<Stage<T>>()),
        end_(first_),
        room_(reinterpret_cast<T*>(first_ + round_up(order, cache_line))),
        upper_(upper),
        solves_(solves),
        tile_{.b_ld = 0, .c_ld = kernel_.step(), .alpha = RealOf<T>(solves ? -1 : 1), .beta = 1} {}

  // The caller fills in the diagonal block.
  Stage<T>& add(Dim column, Dim first_row, const Block<const T>& rectangle) {
    Stage<T>& stage = *end_++;
    stage.column = column;
    stage.first_row = first_row;
    stage.rectangle = rectangle;
    if (rectangle.row_stride != 1) {
      stage.rectangle = {room_, rectangle.rows, rectangle.cols, 1, padded<T>(rectangle.rows)};
      kernel_.copy_by_columns(rectangle, room_, stage.rectangle.col_stride);
      room_ += stage.rectangle.col_stride * rectangle.cols;
    }
    return stage;
  }

  // `micro_panel` may point at any whole vector of rows within a micro-panel.
  void apply_rectangle(const Stage<T>& stage, T* micro_panel, Dim rows) {
    if (stage.rectangle.rows == 0) return;
    tile_.rows = (rows + kernel_.vector_rows - 1) & -kernel_.vector_rows;
    tile_.cols = stage.rectangle.cols;
    tile_.depth = stage.rectangle.rows;
    tile_.a = micro_panel + stage.first_row * tile_.c_ld;
    tile_.b = stage.rectangle.data;
    tile_.b_ld = stage.rectangle.col_stride;
    tile_.c = micro_panel + stage.column * tile_.c_ld;
    kernel_.multiply(tile_);
  }

  void apply_diagonal(const Stage<T>& stage, T* micro_panel, Dim rows) const {
    const Dim step = kernel_.step();
    const Dim start = upper_ ? stage.column : stage.column + stage.diagonal_block.order - 1;
    (solves_ ? kernel_.solve_diagonal : kernel_.multiply_diagonal)(micro_panel + start * step, rows,
                                                                   upper_ ? step : -step, stage.diagonal_block);
  }

  // Applies every stage, and meanwhile prefetches `next`, which will be packed afterwards.
  void apply_all(T* micro_panel, Dim rows, const Block<T>& next) {
    Upcoming& prefetch = tile_.upcoming[0];
    prefetch = upcoming(next.part(0, 0, next.rows, kernel_.tile_cols));
    for (const Stage<T>& stage : std::span(first_, end_)) {
      prefetch.start = &next(0, stage.column);
      if (!solves_) apply_diagonal(stage, micro_panel, rows);
      apply_rectangle(stage, micro_panel, rows);
      if (solves_) apply_diagonal(stage, micro_panel, rows);
    }
    prefetch = {};
  }

 private:
  const Kernels<T>& kernel_ = kernels<T>();
  Stage<T>* first_;
  Stage<T>* end_;
  T* room_;
  bool upper_, solves_;
  Tile<T> tile_;
};

}  // namespace flag::cpu
