// X := alpha X A^-1 and X := alpha X A. Rows of X do not affect each other, so the work runs on vectors of them.
#include <flamegpu/backends/cpu/stages.hpp>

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

// For a triangle that is no longer than a strip.
template <class T>
void run_on_strips(const Crew& crew, const Triangular<T>& t) {
  const Kernels<T>& kernel = kernels<T>();
  const Dim order = t.a.rows;
  Stages<T> stages(crew, order, t.upper, t.solves);
  for_pieces(order, kernel.tile_cols, runs_forwards(t), [&](Dim j, Dim cols) {
    const Dim first_row = t.upper ? 0 : j + cols;
    fill_corner(t, j, cols, stages.add(j, first_row, t.a.part(first_row, j, t.upper ? j : order, cols)).corner);
  });
  T* strip = crew.strips<T>();
  for_pieces(t.x.rows, kernel.tile_rows, true, [&](Dim i, Dim rows) {
    const Block<T> x = t.x.part(i, 0, rows, order);
    kernel.pack(x, t.alpha, t.a.conjugated, strip);
    stages.apply_all(strip, rows, t.x.part(i + rows, 0, rows, order));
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
  const Dim block = t.x.rows == 1 ? 16 : even_piece(order, kernels<T>().depth, kernels<T>().tile_cols);
  T alpha = t.alpha;
  for_pieces(order, block, runs_forwards(t), [&](Dim j, Dim size) {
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
