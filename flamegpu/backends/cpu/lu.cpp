// The narrow panels of LU, and row swaps.
#include <flamegpu/backends/cpu/cpu.hpp>

#include <flamegpu/backends/common/panel.hpp>
#include <flamegpu/backends/cpu/kernels.hpp>

namespace flag::cpu {
namespace {

using namespace elementwise;

constexpr Dim max_lu_columns = 8;
constexpr double swaps_per_thread = 2e4;

// Left-looking, so that each column is written once while those before it are only read.
template <class T>
void factor_lu_panel(const FLAG_Lu_args& args) {
  const Kernels<T>& kernel = kernels<T>();
  const Block<T> a = block_of<T>(args.a, args.m, args.n);
  for (Dim j = 0; j < a.cols; ++j) {
    std::array<T, max_lu_columns> negated;
    for (Dim i = 0; i < j; ++i) {
      T u = a(i, j);
      for (Dim k = 0; k < i; ++k) u = u + a(i, k) * negated[k];
      a(i, j) = u;
      negated[i] = T{} - u;
    }
    const Dim below = a.rows - j - 1;
    T* column = &a(j, j);
    kernel.multiply_vector(a.part(j, 0, a.rows, j), negated.data(), column);

    const Dim offset = kernel.find_pivot(column, below + 1);
    args.pivots[j] = static_cast<int>(offset);
    for (Dim k = 0; k < a.cols; ++k) std::swap(a(j, k), a(j + offset, k));

    const T pivot = *column;
    if (has_safe_reciprocal(pivot)) {
      kernel.scale(column + 1, below, make<T>(1) / pivot);
    } else if (equals(pivot, 0)) {
      *args.status = std::min(*args.status, args.position + j);
    } else {
      for (Dim i = 1; i <= below; ++i) column[i] = quotient(column[i], pivot);
    }
  }
}

// Several columns are swapped together, so that the pivots are read once for all of them. The processor cannot predict
// such jumps, so the next columns are prefetched: in order if the swaps will touch most of their cache lines, and
// otherwise only the lines that are needed.
template <class T, Dim Cols>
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
    if (const Dim wanted = dense ? done * line : other; wanted < m) {
      for (Dim j = 0; j < Cols; ++j) __builtin_prefetch(next + wanted * down + j * across, 1, 2);
    }
    for (Dim j = 0; j < Cols; ++j) std::swap(b[i * down + j * across], b[other * down + j * across]);
  }
}

template <class T>
void swap_rows_of(const FLAG_Swap_rows_args& args) {
  constexpr Dim together = 4;
  in_parallel(threads_for(static_cast<double>(args.count * args.n), swaps_per_thread), [&](const TeamMember& member) {
    auto [j, last] = member.part_of(args.n, together);
    const auto column = [&](Dim index) { return static_cast<T*>(args.b.data) + index * args.b.col_stride; };
    for (; j + together <= last; j += together) {
      swap_in_columns<T, together>(args, column(j), column(std::min(j + together, last - together)));
    }
    for (; j < last; ++j) swap_in_columns<T, 1>(args, column(j), column(j));
  });
}

}  // namespace

FLAG_Error lu(FLAG_Queue* /*queue*/, const FLAG_Lu_args* args) {
  if (args->n > max_lu_columns) return FLAG_DECLINED;
  with_floating(args->type, [&]<class T>(T) { factor_lu_panel<T>(*args); });
  return FLAG_SUCCESS;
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
