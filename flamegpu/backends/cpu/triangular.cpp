// X := alpha X A^-1 and X := alpha X A. Rows of X do not affect each other, so the work runs on vectors of them.
#include <flamegpu/backends/cpu/stages.hpp>

#include <flamegpu/backends/common/arguments.hpp>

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

template <class T>
void fill_diagonal(const Triangular<T>& t, Dim first, Dim order, DiagonalBlock<T>& diagonal_block) {
  diagonal_block.order = order;
  diagonal_block.conjugated = t.a.conjugated;
  const auto index = [&](Dim i) { return t.upper ? first + i : first + order - 1 - i; };
  for (Dim j = 0; j < order; ++j) {
    for (Dim i = 0; i < j; ++i) diagonal_block.columns[j][i] = t.a(index(i), index(j));
    diagonal_block.columns[j][j] = t.unit ? make<T>(1) : t.a(index(j), index(j));
  }
  if (t.solves) prepare_to_solve(diagonal_block, t.x.rows);
}

// For a triangle that is no longer than a micro-panel.
template <class T>
void run_on_micro_panels(const ThreadTeam& team, const Triangular<T>& t) {
  const Kernels<T>& kernel = kernels<T>();
  const Dim order = t.a.rows;
  Stages<T> stages(team, order, t.upper, t.solves);
  for_pieces(order, kernel.tile_cols, t.runs_forwards(), [&](Dim j, Dim cols) {
    const Dim first_row = t.upper ? 0 : j + cols;
    fill_diagonal(t, j, cols,
                  stages.add(j, first_row, t.a.part(first_row, j, t.upper ? j : order, cols)).diagonal_block);
  });
  T* micro_panel = team.micro_panels<T>();
  for_pieces(t.x.rows, kernel.tile_rows, true, [&](Dim i, Dim rows) {
    const Block<T> x = t.x.part(i, 0, rows, order);
    kernel.pack(x, t.alpha, t.a.conjugated, micro_panel);
    stages.apply_all(micro_panel, rows, t.x.part(i + rows, 0, rows, order));
    kernel.unpack(micro_panel, x);
  });
}

// Runs work(team, part) on each thread's rows.
template <class T>
void split_rows(const ThreadTeam& team, int threads, const Triangular<T>& t, const auto& work) {
  team.split(threads, [&](const TeamMember& member, const ThreadTeam& alone) {
    const auto [first, last] = member.part_of(t.x.rows, kernels<T>().tile_rows);
    if (first == last) return;
    work(alone, Triangular<T>{t.solves, t.alpha, t.a, t.upper, t.unit, t.x.part(first, 0, last - first, t.x.cols)});
  });
}

template <class T>
void run_blocked(const ThreadTeam& team, const Triangular<T>& t) {
  const Dim order = t.a.rows;
  // With one row, the matrix-vector products between small blocks are faster than micro-panels.
  const Dim block = t.x.rows == 1 ? 16 : even_piece(order, kernels<T>().depth, kernels<T>().tile_cols);
  T alpha = t.alpha;
  for_pieces(order, block, t.runs_forwards(), [&](Dim j, Dim size) {
    const Triangular<T> diagonal{t.solves, alpha,  t.a.part(j, j, size, size),
                                 t.upper,  t.unit, t.x.part(0, j, t.x.rows, size)};
    const int threads = team.threads_worth(diagonal.flops());
    const auto do_diagonal = [&] { split_rows(team, threads, diagonal, run_on_micro_panels<T>); };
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

// A left-side equation, transposed, is a right-side one.
FLAG_Error triangular(FLAG_Queue* queue, const FLAG_Triangular_args& args, bool solves) {
  const bool left = args.side == FLAG_LEFT;
  const Dim order = order_of(args);
  return with_team(queue, args.type, args.m, args.n, order, [&]<class T>(const ThreadTeam& team, T) {
    const Block<const T> a = block_of<T>(args.a, order, order);
    const Block<T> b = block_of<T>(args.b, args.m, args.n);
    const bool upper = (args.uplo == FLAG_UPPER_TRIANGULAR) == (args.a.trans == FLAG_NO_TRANSPOSE);
    run(team, Triangular<T>{solves, value_of<T>(args.alpha), left ? a.transposed() : a, upper != left,
                            args.diag == FLAG_UNIT_DIAG, left ? b.transposed() : b});
  });
}

}  // namespace

template <class T>
void run(const ThreadTeam& team, const Triangular<T>& t) {
  // If every thread has enough rows, the threads never need to synchronise.
  const int threads = team.threads_worth(t.flops());
  if (threads > 1 && t.x.rows >= 256 * Dim{threads}) return split_rows(team, threads, t, run_blocked<T>);
  run_blocked(team, t);
}

template void run(const ThreadTeam&, const Triangular<float>&);
template void run(const ThreadTeam&, const Triangular<double>&);
template void run(const ThreadTeam&, const Triangular<Complex<float>>&);
template void run(const ThreadTeam&, const Triangular<Complex<double>>&);

FLAG_Error trsm(FLAG_Queue* queue, const FLAG_Triangular_args* args) { return triangular(queue, *args, true); }
FLAG_Error trmm(FLAG_Queue* queue, const FLAG_Triangular_args* args) { return triangular(queue, *args, false); }

}  // namespace flag::cpu
