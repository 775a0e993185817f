// LU with partial pivoting, and row swaps.
#include <flamegpu/backends/cpu/level3.hpp>

namespace flag::cpu {
namespace {

using namespace elementwise;

constexpr double swaps_per_thread = 3e4;

// Several columns are swapped together, so that the pivots are read once for all of them. The processor cannot predict
// such jumps, so the next columns are prefetched: in order if the swaps will touch most of their cache lines, and
// otherwise only the lines that are needed.
template <class T, Dim Cols, bool Prefetches>
void swap_in_columns(const FLAG_Swap_rows_args& args, T* b, const T* next) {
  constexpr Dim line = cache_line / sizeof(T);
  const auto [type, m, n, count, pivots, pivot_stride, backward, strided, status] = args;
  const Dim down = strided.row_stride;
  const Dim across = strided.col_stride;
  const bool dense = count * line >= m;
  for (Dim done = 0; done < count; ++done) {
    const Dim i = backward ? count - 1 - done : done;
    const Dim other = i + pivots[i * pivot_stride];
    if (other < 0 || other >= m) continue;  // on the host, the library has refused it already
    if (const Dim wanted = dense ? done * line : other; Prefetches && wanted < m) {
      for (Dim j = 0; j < Cols; ++j) __builtin_prefetch(next + wanted * down + j * across, 1, 2);
    }
    if (other == i) continue;
    std::array<T, Cols> kept;
    for (Dim j = 0; j < Cols; ++j) kept[j] = b[other * down + j * across];
    for (Dim j = 0; j < Cols; ++j) b[other * down + j * across] = std::exchange(b[i * down + j * across], kept[j]);
  }
}

template <class T>
void swap_rows_of(const FLAG_Swap_rows_args& args) {
  constexpr Dim together = 4;
  const bool is_small = bytes_of<T>(args.m, args.n) <= 256 * kib;
  in_parallel(threads_for(static_cast<double>(args.count * args.n), swaps_per_thread), [&](const Chunk& chunk) {
    auto [j, last] = chunk.of(args.n, together);
    const auto column = [&](Dim index) { return static_cast<T*>(args.b.data) + index * args.b.col_stride; };
    for (; j + together <= last; j += together) {
      (is_small ? swap_in_columns<T, together, false>
                : swap_in_columns<T, together, true>)(args, column(j), column(std::min(j + together, last - together)));
    }
    for (; j < last; ++j) swap_in_columns<T, 1, false>(args, column(j), column(j));
  });
}

template <class T>
void apply_pivots(const int* pivots, Dim count, const Block<T>& b) {
  swap_rows_of<T>({{}, b.rows, b.cols, count, pivots, 1, false, {b.data, 1, b.col_stride, false}, nullptr});
}

// Recursive, for a matrix of any shape. Gives the first zero pivot, or else the number of pivots.
template <class T>
Dim factor_lu(const ThreadTeam& team, const Block<T>& a, int* pivots) {
  const Dim m = a.rows, n = a.cols, order = std::min(m, n);
  if (n <= m && n <= max_lu_columns) {
    // The threads meet after each column.
    constexpr Dim bytes_per_thread = 96 * kib;
    const auto threads = static_cast<int>(std::clamp<Dim>(bytes_of<T>(m, 1) / bytes_per_thread, 1, team.size));
    return kernels<T>().factor_lu_panel(a, pivots, threads);
  }
  const Dim k = n > m ? m : first_half(n, max_lu_columns);
  const Dim first_zero = factor_lu(team, a.part(0, 0, m, k), pivots);
  apply_pivots(pivots, k, a.part(0, k, m, n));
  const Block<T> a12 = a.part(0, k, k, n);
  run(team, Triangular<T>{true, make<T>(1), a.part(0, 0, k, k), false, true, a12}.on_left());
  if (k == order) return first_zero;
  const Block<T> a21 = a.part(k, 0, m, k), a22 = a.part(k, k, m, n);
  run(team, Product<T>{make<T>(-1), a21, a12, make<T>(1), a22});
  const Dim later_zero = k + factor_lu(team, a22, pivots + k);
  apply_pivots(pivots + k, order - k, a21);
  return first_zero < k ? first_zero : later_zero;
}

}  // namespace

FLAG_Error lu(FLAG_Queue* queue, const FLAG_Lu_args* args) {
  const Dim order = std::min(args->m, args->n);
  return with_team(queue, args->type, args->m, args->n, order, [&]<class T>(const ThreadTeam& team, T) {
    const Dim first_zero = factor_lu(team.for_steps(), block_of<T>(args->a, args->m, args->n), args->pivots);
    if (first_zero < order) *args->status = std::min(*args->status, args->position + first_zero);
  });
}

FLAG_Error swap_rows(FLAG_Queue* /*queue*/, const FLAG_Swap_rows_args* args) {
  with_floating_or_int(args->type, [&]<class T>(T) { swap_rows_of<T>(*args); });
  return FLAG_SUCCESS;
}

FLAG_Error shift_pivots(FLAG_Queue* /*queue*/, const FLAG_Shift_pivots_args* args) {
  for (Dim i = 0; i < args->count; ++i) {
    int& pivot = args->pivots[i * args->pivot_stride];
    pivot = static_cast<int>(pivot + args->sign * (i + 1));
  }
  return FLAG_SUCCESS;
}

}  // namespace flag::cpu
