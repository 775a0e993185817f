// X := alpha X A^-1 and X := alpha X A. Rows of X do not affect each other, so the work runs on vectors of them.
#include <flamegpu/backends/cpu/level3.hpp>

#include <span>

namespace flag::cpu {
namespace {

using namespace elementwise;

// Calls visit(first, size) for the pieces of [0, count), forwards or backwards.
void for_pieces(Dim count, Dim piece, bool forwards, const auto& visit) {
  const Dim last = (count - 1) / piece * piece;
  for (Dim done = 0; done < count; done += piece) {
    const Dim first = forwards ? done : last - done;
    visit(first, std::min(piece, count - first));
  }
}

// A solve needs the columns that a column depends on finished, and a product needs them untouched.
template <class T>
bool runs_forwards(const Triangular<T>& t) {
  return t.upper == t.solves;
}

// One tile's columns of the triangle: their corner on the diagonal, and the rectangle above or below it.
template <class T>
struct Stage {
  Dim column;
  Dim first_row, rows;
  const T* panel;
  Dim row_stride, col_stride;
  Corner<T> corner;
};

// A lower corner, reversed, is an upper one.
template <class T>
void fill_corner(const Triangular<T>& t, Dim first, Dim order, Corner<T>& corner) {
  corner.order = order;
  corner.conjugated = t.a.conjugated;
  const auto index = [&](Dim i) { return t.upper ? first + i : first + order - 1 - i; };
  for (Dim j = 0; j < order; ++j) {
    for (Dim i = 0; i < j; ++i) corner.columns[j][i] = t.a(index(i), index(j));
    corner.columns[j][j] = t.unit ? make<T>(1) : t.a(index(j), index(j));
  }
  if (t.solves) prepare_to_solve(corner, t.x.rows);
}

template <class T>
std::span<const Stage<T>> make_stages(const Crew& crew, const Triangular<T>& t) {
  const Kernels<T>& kernel = kernels<T>();
  const Dim order = t.a.rows;
  const Dim count = ceil_div(order, kernel.tile_cols);
  auto* stage = crew.panels<Stage<T>>();
  T* room = crew.panels<T>() + round_up(count * sizeof(Stage<T>), cache_line) / sizeof(T);
  for_pieces(order, kernel.tile_cols, runs_forwards(t), [&](Dim j, Dim cols) {
    stage->column = j;
    stage->first_row = t.upper ? 0 : j + cols;
    stage->rows = t.upper ? j : order - j - cols;
    stage->panel = room;
    stage->row_stride = kernel.tile_cols;
    stage->col_stride = 1;
    const Block<const T> rectangle = t.a.part(stage->first_row, j, stage->rows, cols);
    if (rectangle.row_stride == 1) {
      std::tie(stage->panel, stage->row_stride, stage->col_stride) =
          std::tuple(rectangle.data, 1, rectangle.col_stride);
    } else {
      kernel.copy_panels(rectangle, room);
      room += stage->rows * kernel.tile_cols;
    }
    fill_corner(t, j, cols, stage->corner);
    ++stage;
  });
  return {crew.panels<Stage<T>>(), stage};
}

// One stage's share of the next strip of X.
template <class T>
Upcoming share_of(const Block<T>& next, Dim column, const Kernels<T>& kernel) {
  constexpr Dim size = sizeof(T);
  if (next.row_stride == 1) return {&next(0, column), next.col_stride * size, next.rows * size + cache_line - 1};
  const Dim groups = ceil_div(kernel.tile_rows, kernel.tile_cols);
  const Dim group = column / kernel.tile_cols % groups;
  return {&next(group * kernel.tile_cols, column - group * kernel.tile_cols), next.row_stride * size,
          groups * kernel.tile_cols * size};
}

// For a triangle that is no longer than a strip.
template <class T>
void run_on_strips(const Crew& crew, const Triangular<T>& t) {
  const Kernels<T>& kernel = kernels<T>();
  const std::span<const Stage<T>> stages = make_stages(crew, t);
  const Dim step = kernel.step();
  T* strip = crew.strips<T>();
  for_pieces(t.x.rows, kernel.tile_rows, true, [&](Dim i, Dim rows) {
    const Block<T> x = t.x.part(i, 0, rows, t.x.cols);
    const Block<T> next = i + rows < t.x.rows ? t.x.part(i + rows, 0, rows, t.x.cols) : x;
    kernel.pack(x, t.alpha, t.a.conjugated, strip);
    for (const Stage<T>& stage : stages) {
      T* columns = strip + stage.column * step;
      T* corner_start = t.upper ? columns : columns + (stage.corner.order - 1) * step;
      if (!t.solves) kernel.multiply_corner(corner_start, rows, t.upper ? step : -step, stage.corner);
      if (stage.rows > 0) {
        kernel.multiply({.rows = round_up(rows, kernel.vector_rows),
                         .cols = stage.corner.order,
                         .depth = stage.rows,
                         .a = strip + stage.first_row * step,
                         .b = stage.panel,
                         .b_row_stride = stage.row_stride,
                         .b_col_stride = stage.col_stride,
                         .c = columns,
                         .ld = step,
                         .alpha = RealOf<T>(t.solves ? -1 : 1),
                         .beta = 1,
                         .upcoming = share_of(next, stage.column, kernel)});
      }
      if (t.solves) kernel.solve_corner(corner_start, rows, t.upper ? step : -step, stage.corner);
    }
    kernel.unpack(strip, x);
  });
}

// Runs work(crew, part) on each thread's rows.
template <class T>
void split_rows(const Crew& crew, int threads, const Triangular<T>& t, const auto& work) {
  crew.split(threads, [&](const Team& team, const Crew& alone) {
    const auto [first, last] = team.share(t.x.rows, kernels<T>().tile_rows);
    if (first == last) return;
    work(alone, Triangular<T>{t.solves, t.alpha, t.a, t.upper, t.unit, t.x.part(first, 0, last - first, t.x.cols)});
  });
}

template <class T>
int threads_worth(const Crew& crew, const Triangular<T>& t) {
  return crew.threads_worth(flops_of<T>(t.x.rows, t.x.cols, t.x.cols) / 2);
}

template <class T>
void run_blocked(const Crew& crew, const Triangular<T>& t) {
  const Dim order = t.a.rows;
  // With one row, the matrix-vector products between small blocks are faster than strips.
  const Dim block = t.x.rows == 1 ? 16 : even_piece(order, kernels<T>().depth, kernels<T>().tile_rows);
  T alpha = t.alpha;
  for_pieces(order, std::min(block, kernels<T>().depth), runs_forwards(t), [&](Dim j, Dim size) {
    const Triangular<T> diagonal{t.solves, alpha,  t.a.part(j, j, size, size),
                                 t.upper,  t.unit, t.x.part(0, j, t.x.rows, size)};
    const auto do_diagonal = [&] { split_rows(crew, threads_worth(crew, diagonal), diagonal, run_on_strips<T>); };
    const Dim first = t.upper ? j + size : 0;
    const Dim rest = t.upper ? order - first : j;
    if (rest == 0) return do_diagonal();

    const Block<const T> beside = t.a.part(j, first, size, rest);
    const Block<T> dependent = t.x.part(0, first, t.x.rows, rest);
    if (t.solves) {
      do_diagonal();
      run<T>(crew, {make<T>(-1), diagonal.x, beside, std::exchange(alpha, make<T>(1)), dependent});
    } else {
      run<T>(crew, {alpha, diagonal.x, beside, make<T>(1), dependent});
      do_diagonal();
    }
  });
}

}  // namespace

template <class T>
void run(const Crew& crew, const Triangular<T>& t) {
  // With rows enough for each, threads need never meet.
  const int threads = threads_worth(crew, t);
  if (threads > 1 && t.x.rows >= 256 * Dim{threads}) return split_rows(crew, threads, t, run_blocked<T>);
  run_blocked(crew, t);
}

template void run(const Crew&, const Triangular<float>&);
template void run(const Crew&, const Triangular<double>&);
template void run(const Crew&, const Triangular<Complex<float>>&);
template void run(const Crew&, const Triangular<Complex<double>>&);

}  // namespace flag::cpu
