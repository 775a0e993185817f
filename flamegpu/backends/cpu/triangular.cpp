// X := alpha X A^-1 and X := alpha X A. Rows of X do not affect each other, so the work runs on vectors of them.
#include <flamegpu/backends/cpu/level3.hpp>

#include <flamegpu/backends/common/panel.hpp>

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

// Smith's method, which never squares the divisor. The halves keep a sum from overflowing if the quotient does not.
template <class T>
Pivot<T> dividing_by(T pivot) {
  using R = RealOf<T>;
  const R re = real_part(pivot), im = imag_part(pivot);
  if (im == 0) return {make<T>(1), re};
  const R half = largest_part(pivot) >= 1 ? R{0.5} : 1;
  if (std::abs(re) >= std::abs(im)) return {make<T>(half, -half * (im / re)), half * re + half * im * (im / re)};
  return {make<T>(half * (re / im), -half), half * im + half * re * (re / im)};
}

// Gives whether the solve must divide. It takes reciprocals, unless one would lose digits or too few rows use them.
template <class T>
bool find_pivots(const Triangular<T>& t, const Block<const T>& u, Pivot<T>* pivots) {
  constexpr Dim few_rows = 8;
  const bool inverts = t.solves && !t.unit;
  bool divides = inverts && t.x.rows <= few_rows;
  for (Dim j = 0; inverts && !divides && j < u.rows; ++j) divides = !has_safe_reciprocal(u(j, j));
  for (Dim j = 0; j < u.rows; ++j) {
    const T element = t.unit ? make<T>(1) : conjugate_if(u.conjugated, u(j, j));
    pivots[j] = divides ? dividing_by(element) : Pivot<T>{inverts ? make<T>(1) / element : element, 1};
  }
  return divides;
}

// Whether rows that are this far apart compete for the caches, once there are `count` of them.
template <class T>
bool is_scattered(Dim stride, Dim count) {
  return bytes_of<T>(std::abs(stride), count) > 64 * kib;
}

// A tile's rows of X stay in the first-level cache, while the whole triangle is applied to them.
template <class T>
void run_on_tiles(const ThreadTeam& alone, const Triangular<T>& t, const Block<const T>& a) {
  const Kernels<T>& kernel = kernels<T>();
  const Dim order = a.rows, width = kernel.tile_cols;
  // A lower triangle is an upper one in reverse, if X's columns are reversed with it.
  const Dim sign = t.upper ? 1 : -1, start = t.upper ? 0 : order - 1;
  const Block<const T> u{&a(start, start), order, order, sign * a.row_stride, sign * a.col_stride, a.conjugated};
  TriangleTile<T> tile{{.b_step = u.row_stride, .b_ld = u.col_stride, .alpha = t.alpha, .b_conjugated = u.conjugated}};
  Pivot<T>* pivots = alone.micro_panels<Pivot<T>>();
  tile.divides = find_pivots(t, u, pivots);
  T* room = reinterpret_cast<T*>(pivots + round_up(order, cache_line / 2));
  const bool copies = t.x.row_stride != 1 || (order > 4 * width && is_scattered<T>(t.x.col_stride, order));
  const bool prefetches = bytes_of<T>(t.x.rows, order) > 256 * kib;
  Upcoming next_rows;
  if (prefetches) tile.upcoming = {&next_rows, 1};
  const Dim narrow = ((order - 1) & (width - 1)) + 1;
  tile.a_ld = tile.c_ld = sign * (copies ? kernel.tile_rows : t.x.col_stride);

  for (Dim i = 0; i < t.x.rows; i += tile.rows) {
    tile.rows = next_tile_rows(t.x.rows - i, kernel.vector_rows);
    const auto given = [&] { return t.x.part(i, 0, tile.rows, order); };
    const auto copied = [&] { return Block<T>{room, tile.rows, order, 1, kernel.tile_rows}; };
    if (copies) kernel.copy(given(), copied());
    T* first = copies ? &copied()(0, start) : &t.x(i, start);
    tile.a = first;
    for (Dim done = 0; done < order; done += tile.cols) {
      tile.cols = (t.solves ? done == 0 : done + narrow == order) ? narrow : width;
      const Dim j = tile.depth = t.solves ? done : order - done - tile.cols;
      tile.b = &u(0, j);
      tile.c = first + j * tile.c_ld;
      tile.pivots = pivots + j;
      if (prefetches)
        next_rows = upcoming(t.x.part(i + tile.rows, t.upper ? j : order - j - tile.cols, tile.rows, width));
      (t.solves ? kernel.solve_tile : kernel.multiply_tile)(tile);
    }
    if (copies) kernel.copy(copied(), given());
  }
}

// A triangle that many tiles will read is copied first, unless it lies well already.
template <class T>
void run_on_tiles(const ThreadTeam& alone, const Triangular<T>& t) {
  const Dim order = t.a.rows;
  if (t.a.row_stride == 1 || t.x.rows <= 4 * kernels<T>().tile_rows || !is_scattered<T>(t.a.row_stride, order)) {
    return run_on_tiles(alone, t, t.a);
  }
  Block<T> copied = block_in(alone.panels<T>(), order, order);
  kernels<T>().copy_lower(t.upper ? t.a.transposed() : t.a, t.upper ? copied.transposed() : copied);
  copied.conjugated = t.a.conjugated;
  run_on_tiles<T>(alone, t, copied);
}

// With so few rows, the vectors are better laid along the triangle.
template <class T>
bool takes_rows_singly(const Triangular<T>& t) {
  return t.x.rows == 1 || (t.x.rows == 2 && t.x.cols >= 64 && kernels<T>().vector_rows > 4);
}

// The kernel conjugates nothing, so x conj(A) is formed as conj(conj(x) A).
template <class T>
void run_on_rows(const ThreadTeam& alone, const Triangular<T>& t) {
  const bool transposed = t.a.row_stride == 1;
  const Block<const T> stored{t.a.data, t.a.rows, t.a.rows, 1, transposed ? t.a.col_stride : t.a.row_stride};
  const bool in_place = t.x.col_stride == 1 && !t.a.conjugated && equals(t.alpha, 1);
  for (Dim i = 0; i < t.x.rows; ++i) {
    T* x = in_place ? &t.x(i, 0) : alone.micro_panels<T>();
    for (Dim j = 0; !in_place && j < t.x.cols; ++j) x[j] = conjugate_if(t.a.conjugated, scaled(t.alpha, t.x(i, j)));
    kernels<T>().apply_to_vector(stored, {t.solves, t.upper != transposed, transposed, t.unit}, x);
    for (Dim j = 0; !in_place && j < t.x.cols; ++j) t.x(i, j) = conjugate_if(t.a.conjugated, x[j]);
  }
}

// For a triangle that is one diagonal block.
template <class T>
void run_diagonal_block(const ThreadTeam& alone, const Triangular<T>& t) {
  if (takes_rows_singly(t)) return run_on_rows(alone, t);
  if (imag_part(t.alpha) == 0) return run_on_tiles(alone, t);
  const Block<T> x = t.x.row_stride == 1 ? t.x : t.x.transposed();
  for (Dim j = 0; j < x.cols; ++j) {
    for (Dim i = 0; i < x.rows; ++i) x(i, j) = t.alpha * x(i, j);
  }
  run_on_tiles<T>(alone, {t.solves, make<T>(1), t.a, t.upper, t.unit, t.x});
}

// Runs work(alone, chunk) on chunks of rows.
template <class T>
void split_rows(const ThreadTeam& team, int threads, const Triangular<T>& t, const auto& work) {
  team.split(threads, threads, [&](const Chunk& chunk, const ThreadTeam& alone) {
    const auto [first, last] = chunk.of(t.x.rows, kernels<T>().tile_rows);
    if (first == last) return;
    work(alone, Triangular<T>{t.solves, t.alpha, t.a, t.upper, t.unit, t.x.part(first, 0, last - first, t.x.cols)});
  });
}

template <class T>
void run_blocked(const ThreadTeam& team, const Triangular<T>& t) {
  const Kernels<T>& kernel = kernels<T>();
  const Dim order = t.a.rows;
  // Alone, a vector gains nothing from blocks, and its copy has room.
  constexpr Dim longest_vector = 32768;
  const Dim best = t.x.rows == 1 && team.size == 1 ? longest_vector : diagonal_order<T>();
  const Dim block = even_piece(order, best, kernel.tile_cols);
  T alpha = t.alpha;
  for_pieces(order, block, t.runs_forwards(), [&](Dim j, Dim size) {
    const Triangular<T> diagonal{t.solves, alpha,  t.a.part(j, j, size, size),
                                 t.upper,  t.unit, t.x.part(0, j, t.x.rows, size)};
    const int threads = t.x.rows > kernel.tile_rows ? team.threads_worth(diagonal.work()) : 1;
    const auto do_diagonal = [&] { split_rows(team, threads, diagonal, run_diagonal_block<T>); };
    const Dim first = t.upper ? j + size : 0;
    const Dim rest = t.upper ? order - first : j;
    if (rest == 0) return do_diagonal();

    const Block<const T> beside = t.a.part(j, first, size, rest);
    const Block<T> dependent = t.x.part(0, first, t.x.rows, rest);
    if (t.solves) {
      do_diagonal();
      run<T>(team, {make<T>(-1), diagonal.x, beside, std::exchange(alpha, make<T>(1)), dependent});
    } else {
      run<T>(team, {alpha, diagonal.x, beside, make<T>(1), dependent});
      do_diagonal();
    }
  });
}

FLAG_Error triangular(FLAG_Queue* queue, const FLAG_Triangular_args& args, bool solves) {
  const Dim order = order_of(args);
  return with_team(queue, args.type, args.m, args.n, order, [&]<class T>(const ThreadTeam& team, T) {
    const Triangular<T> t{solves,
                          value_of<T>(args.alpha),
                          block_of<T>(args.a, order, order),
                          (args.uplo == FLAG_UPPER_TRIANGULAR) != is_transposed(args.a),
                          args.diag == FLAG_UNIT_DIAG,
                          block_of<T>(args.b, args.m, args.n)};
    args.side == FLAG_LEFT ? run(team, t.on_left()) : run(team, Triangular<T>(t));
  });
}

}  // namespace

template <class T>
void run(const ThreadTeam& team, const Triangular<T>& t) {
  const int threads = team.size == 1 ? 1 : team.threads_worth(t.work());
  if (threads == 1 && t.a.rows <= ordered_depth) return run_diagonal_block(team, t);
  // If every thread has enough rows, the threads never need to synchronise.
  if (threads > 1 && t.x.rows >= 256 * Dim{threads}) return split_rows(team, threads, t, run_blocked<T>);
  run_blocked(team, t);
}

#define FLAG_DECLARE(T) template void run(const ThreadTeam&, const Triangular<T>&);
FLAG_FOR_EACH_TYPE(FLAG_DECLARE)
#undef FLAG_DECLARE

FLAG_Error trsm(FLAG_Queue* queue, const FLAG_Triangular_args* args) { return triangular(queue, *args, true); }
FLAG_Error trmm(FLAG_Queue* queue, const FLAG_Triangular_args* args) { return triangular(queue, *args, false); }

}  // namespace flag::cpu
