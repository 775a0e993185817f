// A triangle, cut into the stages in which it is applied to a strip.
#pragma once

#include <flamegpu/backends/common/panel.hpp>
#include <flamegpu/backends/cpu/level3.hpp>

#include <span>

namespace flag::cpu {

// One tile's columns of the triangle: their corner on the diagonal, and the rectangle above or below it.
template <class T>
struct Stage {
  Dim column;
  Dim first_row;
  Block<const T> rectangle;
  Corner<T> corner;  // a lower corner is reversed, which makes it an upper one
};

// Puts reciprocals on the diagonal, unless one would lose digits or too few rows will use them.
template <class T>
void prepare_to_solve(Corner<T>& corner, Dim rows) {
  using namespace elementwise;
  corner.divides = rows <= most_tile_cols;
  for (Dim j = 0; j < corner.order && !corner.divides; ++j) corner.divides = !has_safe_reciprocal(corner.columns[j][j]);
  if (corner.divides) return;
  for (Dim j = 0; j < corner.order; ++j) corner.columns[j][j] = make<T>(1) / corner.columns[j][j];
}

template <class T>
class Stages {
 public:
  Stages(const Crew& crew, Dim order, bool upper, bool solves)
      : first_(crew.panels<Stage<T>>()),
        end_(first_),
        room_(reinterpret_cast<T*>(first_ + round_up(order, cache_line))),
        upper_(upper),
        solves_(solves),
        tile_{.b_ld = 0, .c_ld = kernel_.step(), .alpha = RealOf<T>(solves ? -1 : 1), .beta = 1} {}

  // The caller fills in the corner.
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

  // `strip` may start at any whole vector of one.
  void apply_rectangle(const Stage<T>& stage, T* strip, Dim rows) {
    if (stage.rectangle.rows == 0) return;
    tile_.rows = (rows + kernel_.vector_rows - 1) & -kernel_.vector_rows;
    tile_.cols = stage.rectangle.cols;
    tile_.depth = stage.rectangle.rows;
    tile_.a = strip + stage.first_row * tile_.c_ld;
    tile_.b = stage.rectangle.data;
    tile_.b_ld = stage.rectangle.col_stride;
    tile_.c = strip + stage.column * tile_.c_ld;
    kernel_.multiply(tile_);
  }

  void apply_corner(const Stage<T>& stage, T* strip, Dim rows) const {
    const Dim step = kernel_.step();
    const Dim start = upper_ ? stage.column : stage.column + stage.corner.order - 1;
    (solves_ ? kernel_.solve_corner : kernel_.multiply_corner)(strip + start * step, rows, upper_ ? step : -step,
                                                               stage.corner);
  }

  // Meanwhile fetches what the strip will hold next.
  void apply_all(T* strip, Dim rows, const Block<T>& next) {
    Upcoming& share = tile_.upcoming[0];
    share = upcoming(next.part(0, 0, next.rows, kernel_.tile_cols));
    for (const Stage<T>& stage : std::span(first_, end_)) {
      share.start = &next(0, stage.column);
      if (!solves_) apply_corner(stage, strip, rows);
      apply_rectangle(stage, strip, rows);
      if (solves_) apply_corner(stage, strip, rows);
    }
    share = {};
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
