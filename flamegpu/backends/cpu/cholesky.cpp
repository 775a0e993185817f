// Cholesky: right-looking between blocks, and left-looking within a block, a tile's columns at a time.
#include <flamegpu/backends/cpu/level3.hpp>

namespace flag::cpu {
namespace {

using namespace elementwise;

// These give the number of good pivots. The next one is NaN or not positive.
template <class T>
Dim factor_by_tiles(const Block<T>& a) {
  const Kernels<T>& kernel = kernels<T>();
  const Dim n = a.rows, ld = a.col_stride;
  std::array<Pivot<T>, 8> pivots;
  TriangleTile<T> tile{{.a_ld = ld, .b_step = ld, .b_ld = 1, .c_ld = ld, .alpha = make<T>(1), .b_conjugated = true},
                       pivots.data()};
  for (Dim j = 0; j < n; j += tile.cols) {
    tile.cols = ((n - j - 1) & (kernel.tile_cols - 1)) + 1;
    tile.depth = j;
    tile.a = tile.b = &a(j, 0);
    tile.c = &a(j, j);
    if (const Dim good = kernel.factor_tile(tile); good < tile.cols) return j + good;
    for (Dim i = j + tile.cols; i < n; i += tile.rows) {
      tile.rows = next_tile_rows(n - i, kernel.vector_rows);
      tile.a = &a(i, 0);
      tile.c = &a(i, j);
      kernel.solve_tile(tile);
    }
  }
  return n;
}

template <class T>
Dim factor_block(const ThreadTeam& team, const Block<T>& a) {
  if (a.row_stride == 1 && bytes_of<T>(a.col_stride, a.cols) <= 512 * kib) return factor_by_tiles(a);
  // The copy ends on a cache line, and so do its tiles.
  constexpr Dim line = cache_line / sizeof(T);
  const Block<T> copied = block_in(team.panels<T>() + (-a.rows & (line - 1)), a.rows, a.cols);
  kernels<T>().copy_lower(a, copied);
  const Dim good = factor_by_tiles(copied);
  kernels<T>().copy_lower(copied, a);
  return good;
}

template <class T>
Dim cholesky(const ThreadTeam& team, const Block<T>& a) {
  const Dim n = a.rows;
  // Larger blocks make the updates faster, but leave more of the work to the solves.
  const Dim whole = std::min(diagonal_order<T>(), 16 * kernels<T>().tile_rows);
  const Dim best = n <= whole ? n : std::clamp(n / 5, std::min<Dim>(whole, 192), diagonal_order<T>());
  const Dim block = even_piece(n, best, kernels<T>().tile_rows);
  for (Dim j = 0; j < n; j += block) {
    const Block<T> a11 = a.part(j, j, block, block);
    if (const Dim good = factor_block(team, a11); good < a11.rows) return j + good;
    if (j + block >= n) break;
    const Block<T> a21 = a.part(j + block, j, n, block);
    run<T>(team, Triangular<T>{
                     .solves = true, .alpha = make<T>(1), .a = a11.adjoint(), .upper = true, .unit = false, .x = a21});
    run<T>(team, {make<T>(-1), a21, a21.adjoint(), make<T>(1), a.part(j + block, j + block, n, n), Band::lower()});
  }
  return n;
}

}  // namespace

FLAG_Error chol(FLAG_Queue* queue, const FLAG_Chol_args* args) {
  return with_team(queue, args->type, args->n, args->n, args->n / 6, [&]<class T>(const ThreadTeam& team, T) {
    const Block<T> a = block_of<T>(args->a, args->n, args->n);
    const Dim good = cholesky(team.for_steps(), args->uplo == FLAG_LOWER_TRIANGULAR ? a : a.transposed());
    if (good < args->n) *args->status = std::min(*args->status, args->position + good);
  });
}

}  // namespace flag::cpu
